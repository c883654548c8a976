"""A plain Newton's method in extended precision, which shares no code with the solver.

It ignores how little a step gains, and goes on for as long as steps move any row's probabilities.
"""

import numpy as np

from benchmarks.exactness.problems import Dirty

Long = np.longdouble
STEPS = 150


class Reference:
    """A model is flat: the slopes, row after row, and then the intercepts."""

    def __init__(self, problem: Dirty, C: float, coef: np.ndarray, intercept: np.ndarray) -> None:
        self.problem, self.X, self.weight = problem, problem.X.astype(Long), problem.weight
        self.k, self.slopes = len(coef), coef.size
        is_slope = np.arange(coef.size + len(intercept)) < coef.size
        self.l1 = is_slope * problem.l1_ratio / C
        self.l2 = is_slope * (1 - problem.l1_ratio) / C
        self.lower, self.upper = np.full((2, len(is_slope)), [[-np.inf], [np.inf]])
        if problem.bounds:
            self.lower[is_slope], self.upper[is_slope] = np.tile(problem.bounds, self.k)
        self.model = np.append(coef, intercept).astype(Long)
        self.centre(np.median(problem.X, axis=0))

    def centre(self, on: np.ndarray) -> None:
        self.X = self.X - on
        self.model[self.slopes :] += self.model[: self.slopes].reshape(self.k, -1) @ on

    def scores(self, model: np.ndarray) -> np.ndarray:
        z = self.X @ model[: self.slopes].reshape(self.k, -1).T + model[self.slopes :]
        offset = self.problem.offset
        return z if offset is None else z + offset.reshape(len(z), -1)

    def logs(self, model: np.ndarray) -> np.ndarray:
        """Of each row's probability of each class."""
        z = self.scores(model)
        if self.k > 1:
            z = z - z.max(axis=1, keepdims=True)
            rest = np.sort(np.exp(z), axis=1)[:, :-1].sum(axis=1, keepdims=True)
            return z - np.log1p(rest)
        logs = np.zeros((len(z), z.shape[1] + 1), Long)
        logs[:, 1:] -= np.logaddexp(0, -z)
        logs[:, :-1] -= np.logaddexp(0, z)
        logs[:, 1:-1] += np.log(-np.expm1(np.diff(model[self.slopes :])))
        return logs

    def value(self, model: np.ndarray, logs: np.ndarray) -> Long:
        own = logs[np.arange(len(logs)), self.problem.y]
        return -self.weight @ own + self.l1 @ np.abs(model) + self.l2 @ model**2 / 2

    def derivatives(self, logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The loss's gradient and Hessian, once the columns are centred where the curvature is."""
        y, p = self.problem.y, np.exp(logs)
        n, classes = p.shape
        if self.k > 1:
            others = p @ (1 - np.eye(classes))
            first = np.where(np.eye(classes, dtype=bool)[y], -others, p)
            second = -p[:, :, None] * p[:, None, :]
            second[:, range(classes), range(classes)] = p * others
        else:
            z, gaps = self.scores(self.model), -np.diff(self.model[self.slopes :])
            over, under = np.exp(-np.logaddexp(0, -z)), np.exp(-np.logaddexp(0, z))
            is_below, is_above = np.eye(classes)[y, 1:], np.eye(classes)[y, :-1]
            pull, across = np.r_[0, 1 / np.expm1(gaps), 0][y, None], is_below - is_above
            first = is_above * over - is_below * under - pull * across
            second = (pull * (1 + pull) * across)[:, :, None] * across[:, None, :]
            second += ((is_below + is_above) * over * under)[:, :, None] * np.eye(classes - 1)
        first, second = first * self.weight[:, None], second * self.weight[:, None, None]
        heft = np.einsum("iaa->i", second) + Long(1e-300)
        self.centre(heft @ self.X / heft.sum())
        # How each row's scores follow the model: (n, scores, model).
        scores = first.shape[1]
        reads = np.eye(scores) if self.k > 1 else np.ones((scores, 1))
        slopes = (reads[None, :, :, None] * self.X[:, None, None, :]).reshape(n, scores, -1)
        follow = np.concatenate([slopes, np.tile(np.eye(scores), (n, 1, 1))], axis=2)
        flat = follow.reshape(n * scores, -1)
        return first.ravel() @ flat, flat.T @ (second @ follow).reshape(flat.shape)

    @np.errstate(invalid="ignore", divide="ignore", over="ignore")
    def optimise(self) -> tuple[float, float]:
        """How far the first model was: in the objective, relatively, and in any probability."""
        logs = first_logs = self.logs(self.model)
        value = first = self.value(self.model, logs)
        for _ in range(STEPS):
            gradient, hessian = self.derivatives(logs)
            x, slope = self.model, gradient + self.l2 * self.model
            side = np.sign(np.where(x == 0, -slope, x))
            slope = slope + self.l1 * side
            low = np.where((self.l1 > 0) & (side >= 0), np.maximum(self.lower, 0), self.lower)
            high = np.where((self.l1 > 0) & (side <= 0), np.minimum(self.upper, 0), self.upper)
            free = np.where(slope > 0, x > low, x < high)
            while True:
                step = np.zeros_like(x)
                step[free] = _solve((hessian + np.diag(self.l2))[free][:, free], -slope[free])
                end = np.where(step > 0, high, low)
                if not (stuck := (step != 0) & (end == x)).any():
                    break
                free &= ~stuck
            reach = np.where(step != 0, (end - x) / step, np.inf)
            length = min(1, reach.min())
            for _ in range(60):
                model = np.where(reach <= length, end, x + length * step)
                new_logs = self.logs(model)
                if (new := self.value(model, new_logs)) <= value * (1 + 1e-16):
                    break
                length /= 4
            else:
                break
            moved = np.abs(np.maximum(new_logs, -60) - np.maximum(logs, -60)).max()
            self.model, logs, value = model, new_logs, new
            if moved < 1e-4 and reach.min() > length:
                break
        return float(first / value - 1), float(np.abs(np.exp(logs) - np.exp(first_logs)).max())


def _solve(matrix: np.ndarray, target: np.ndarray) -> np.ndarray:
    """By elimination, since LAPACK has no extended precision."""
    rows = np.column_stack([matrix + np.diag(matrix.diagonal() * 1e-17 + 1e-200), target])
    for i in range(len(rows)):
        pivot = rows[i] / rows[i, i]
        rows -= rows[:, i, None] * pivot
        rows[i] = pivot
    return rows[:, -1]
