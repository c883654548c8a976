"""The benchmark's problems. Every contender gets the same columns and the same Cs."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import logsumexp
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.preprocessing import OneHotEncoder, scale

Random = np.random.Generator


@dataclass(frozen=True)
class Job:
    key: str
    kind: str  # path, cv or fit
    l1_ratio: float
    make: Callable[[Random, float], tuple[Any, np.ndarray]]  # given the share of rows to make
    note: str = ""
    span: float = 1e4  # of the grid of Cs; glmnet's default is 1e4, or 1e2 for wide data

    def title(self, X: Any) -> str:
        work = {"path": "50 Cs", "cv": "5 folds × 50 Cs", "fit": "one fit"}[self.kind]
        penalty = {0: "l2", 1: "lasso"}.get(self.l1_ratio, "elastic net")
        return f"{work}, {X.shape[0]:,} × {X.shape[1]:,}{self.note}, {penalty}"

    def grid(self, X: Any, y: np.ndarray) -> np.ndarray:
        if self.kind == "fit":
            return np.ones(1)
        events = np.eye(y.max() + 1)[y]
        lasso_C = 1 / np.abs(X.T @ (events - events.mean(axis=0))).max()
        return np.geomspace(lasso_C * max(self.l1_ratio, 0.01), lasso_C * self.span, 50)

    def save(self, folder: Path, X: Any, y: np.ndarray, Cs: np.ndarray) -> None:
        """As raw arrays, which R and any NumPy can read."""
        if sparse.issparse(X):
            X = X.tocsc()
            X.data.tofile(folder / "X")
            X.indices.astype(np.int32).tofile(folder / "indices")
            X.indptr.astype(np.int32).tofile(folder / "indptr")
        else:
            np.ascontiguousarray(X.T).tofile(folder / "X")
        y.astype(np.int32).tofile(folder / "y")
        Cs.tofile(folder / "Cs")
        facts = {"kind": self.kind, "l1_ratio": self.l1_ratio, "n": len(y), "p": X.shape[1]}
        (folder / "job.json").write_text(json.dumps(facts))

    def objective(self, X: Any, y: np.ndarray, C: float, model: np.ndarray) -> float:
        """Of a model (k, p + 1) with the intercept last. Independent of the solver's code."""
        w = model[:, :-1]
        used = np.flatnonzero(w.any(axis=0))
        z = (X[:, used] @ w[:, used].T if 10 * len(used) < X.shape[1] else X @ w.T) + model[:, -1]
        if len(model) == 1:
            loss = np.logaddexp(0, z[:, 0] * (1 - 2 * y)).sum()
        else:
            loss = (logsumexp(z, axis=1) - z[np.arange(len(y)), y]).sum()
        return C * loss + self.l1_ratio * np.abs(w).sum() + (1 - self.l1_ratio) / 2 * (w * w).sum()


def labels(random: Random, X: Any, informative: int, classes: int = 2) -> np.ndarray:
    """Drawn from a model that uses some of the columns, with scores of spread 2."""
    w = np.zeros((X.shape[1], classes))
    w[random.choice(len(w), informative, replace=False)] = random.normal(
        size=(informative, classes)
    )
    z = X @ w
    z *= 2 / (z[:, 1] - z[:, 0]).std()
    return (z - z.mean(axis=0) + random.gumbel(size=z.shape)).argmax(axis=1)


def correlated(n: int, p: int, random: Random, share: float, classes: int = 2) -> tuple[Any, Any]:
    """Neighbouring columns correlate at 0.6, and all of them at about 0.2."""
    X = random.normal(size=(p, max(200, int(n * share))))
    for j in range(1, p):
        X[j] = 0.5 * X[j - 1] + 0.75**0.5 * X[j]
    X += 0.5 * random.normal(size=X.shape[1])
    X /= 1.25**0.5
    return X.T, labels(random, X.T, min(p // 3, 30), classes)


def one_hot(n: int, factors: int, random: Random, share: float) -> tuple[Any, Any]:
    """Related factors, with eleven levels of unequal frequency and one as the reference."""
    n = int(n * share)
    hidden = random.normal(size=(n, factors)) + 0.6 * random.normal(size=(n, 1))
    levels = np.digitize(hidden, np.linspace(-2.2, 2.6, 10))
    X = (levels[:, :, None] == np.delete(np.arange(11), 5)).reshape(n, -1).astype(float)
    return X, labels(random, X, 60)


def scattered(n: int, p: int, random: Random, share: float) -> tuple[Any, Any]:
    shape = int(n * share), int(p * share)
    X = sparse.random_array(
        shape, density=0.002 / share, rng=random, data_sampler=random.standard_normal, format="csr"
    )
    return X, labels(random, X, shape[1] // 20)


def shipped(load: Callable[..., Any], random: Random, share: float) -> tuple[Any, Any]:
    X, y = load(return_X_y=True)
    return scale(X[:, X.std(axis=0) > 0]), y


def adult(path: Path, random: Random, share: float) -> tuple[Any, Any]:
    table = np.array([line.split(",") for line in path.read_text().splitlines() if line])
    table, numbers = table[: int(len(table) * share)], [0, 2, 4, 10, 11, 12]
    encoder = OneHotEncoder(drop="first", sparse_output=False, min_frequency=20)
    levels = encoder.fit_transform(np.delete(table[:, :-1], numbers, axis=1))
    X = np.column_stack([table[:, numbers].astype(float), levels])
    return scale(X), (table[:, -1] == " >50K").astype(int)


def words(n: int, p: int, length: int, random: Random, share: float) -> tuple[Any, Any]:
    """Counts of words whose frequencies follow Zipf's law. A twentieth of them matter."""
    n, frequency = max(200, int(n * share)), 1 / np.arange(1, p + 1)
    word = random.choice(p, n * length, p=frequency / frequency.sum()).astype(np.int32)
    row = np.arange(n, dtype=np.int32).repeat(length)
    X = sparse.csr_array((np.ones(n * length), (row, word)), shape=(n, p))
    return X, labels(random, X, p // 20)


def about(make: Callable[..., Any], *sizes: int, **fixed: Any) -> Callable[[Random, float], Any]:
    """Each size is drawn afresh, within a quarter either way, so that nothing is tuned to one."""

    def made(random: Random, share: float) -> Any:
        drawn = np.round(sizes * 1.25 ** random.uniform(-1, 1, len(sizes))).astype(int)
        return make(*drawn.tolist(), random, share, **fixed)

    return made


def jobs(tables: Path) -> list[Job]:
    made = [
        Job("tall", "path", 0.5, about(correlated, 200_000, 100)),
        Job("one-hot", "path", 1, about(one_hot, 100_000, 20), " one-hot"),
        Job("small", "path", 1, about(correlated, 5_000, 50)),
        Job("tiny", "path", 1, about(correlated, 300, 15)),
        Job("wide", "path", 1, about(correlated, 500, 10_000), span=1e2),
        Job("widest", "path", 1, about(correlated, 2_000, 30_000), span=1e2),
        Job("words", "path", 1, about(words, 3_000, 8_000, 40), " words", 1e2),
        Job("corpus", "path", 1, about(words, 60_000, 40_000, 60), " words", 1e2),
        Job("sparse", "path", 1, about(scattered, 30_000, 12_000), " sparse", 1e2),
        Job(
            "classes",
            "path",
            0.5,
            about(correlated, 8_000, 40, classes=20),
            ", 20 classes",
        ),
        Job("cv-lasso", "cv", 1, about(correlated, 30_000, 100)),
        Job("cv-l2", "cv", 0, about(correlated, 30_000, 100)),
        Job("cancer", "fit", 0, partial(shipped, load_breast_cancer), " breast cancer"),
        Job("large", "fit", 0, about(correlated, 400_000, 100)),
        Job("digits", "path", 0.5, partial(shipped, load_digits), " digits, ten classes", span=1e3),
    ]
    if (tables / "adult.data").exists():
        made.append(Job("adult", "path", 1, partial(adult, tables / "adult.data"), " census"))
    return made
