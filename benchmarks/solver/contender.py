"""Runs one Python contender, in whichever environment has it: contender.py NAME FOLDER.

For each line on stdin, a factor by which to tighten its default tolerance, it prints "started",
fits, saves the models (m, k, p + 1) and their Cs, and prints the seconds, the extra megabytes, and
the seconds of its imports and compilation. Loading is not timed, and X has the layout it likes.
"""

import json
import re
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from scipy import sparse


def models(coef, intercept):
    intercept = np.reshape(intercept, (len(coef), -1, 1))
    return np.concatenate([np.reshape(coef, (*intercept.shape[:2], -1)), intercept], axis=2)


def five_folds(n):
    fold = np.arange(n) % 5
    return [(np.flatnonzero(fold != i), np.flatnonzero(fold == i)) for i in range(5)]


def logitpath(X, y, Cs, l1_ratio, kind, tighten):
    import logitpath

    if kind == "path":
        path = logitpath.fit_path(X, y, Cs, l1_ratio)
        return Cs, models(path.coef, path.intercept)
    if kind == "cv":
        model = logitpath.LogisticRegressionCV(Cs, "elasticnet", l1_ratio, cv=five_folds(len(y)))
        return Cs, models(model.fit(X, y).coef_path_, model.intercept_path_)
    model = logitpath.LogisticRegression(Cs[0], "elasticnet", l1_ratio).fit(X, y)
    return Cs, models([model.coef_], model.intercept_)


def adelie(X, y, Cs, l1_ratio, kind, tighten, threads=1):
    import adelie

    state = adelie.grpnet(
        adelie.matrix.sparse(X, n_threads=threads) if sparse.issparse(X) else X,
        adelie.glm.binomial(y.astype(float)),
        alpha=l1_ratio,
        lmda_path=1 / (len(y) * Cs),
        tol=1e-7 / tighten,
        irls_tol=1e-7 / tighten,
        early_exit=False,
        n_threads=threads,
        progress_bar=False,
    )
    return Cs, models(state.betas.toarray(), state.intercepts)


def glum(X, y, Cs, l1_ratio, kind, tighten):
    from glum import GeneralizedLinearRegressor

    model = GeneralizedLinearRegressor(
        family="binomial",
        alpha=list(1 / (len(y) * Cs)),
        alpha_search=True,
        l1_ratio=l1_ratio,
        gradient_tol=1e-4 / tighten,
    ).fit(X, y)
    return Cs, models(model.coef_path_, model.intercept_path_)


def skglm(X, y, Cs, l1_ratio, kind, tighten):
    from skglm import SparseLogisticRegression

    model = SparseLogisticRegression(l1_ratio=l1_ratio, tol=1e-4 / tighten, warm_start=True)
    return Cs, warm_path(model, X, y, [{"alpha": 1 / (len(y) * C)} for C in Cs])


def scikit_learn(X, y, Cs, l1_ratio, kind, tighten, solver):
    from sklearn.linear_model import LogisticRegression, LogisticRegressionCV

    settings = {"solver": solver, "tol": 1e-4 / tighten, "max_iter": 10_000}
    if kind != "cv":
        model = LogisticRegression(l1_ratio=l1_ratio, warm_start=True, **settings)
        return Cs, warm_path(model, X, y, [{"C": C} for C in Cs])
    model = LogisticRegressionCV(
        Cs=Cs,
        l1_ratios=[l1_ratio],
        cv=five_folds(len(y)),
        scoring="neg_log_loss",
        n_jobs=2,
        **settings,
    ).fit(X, y)
    return np.ravel(model.C_)[:1], models([model.coef_], model.intercept_)


def warm_path(model, X, y, points):
    fits = (model.set_params(**point).fit(X, y) for point in points)
    return np.concatenate([models([fit.coef_], fit.intercept_) for fit in fits])


def megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def main(name, folder):
    warnings.simplefilter("ignore")
    name, _, variant = name.partition(" ")
    run = globals()[name.replace("-", "_")]
    options = [int(variant) if variant.isdigit() else variant] if variant else []
    job = json.loads((folder / "job.json").read_text())
    X, y, Cs = (
        np.fromfile(folder / "X"),
        np.fromfile(folder / "y", "i4"),
        np.fromfile(folder / "Cs"),
    )
    by_row = name in ("logitpath", "scikit-learn")
    if (folder / "indptr").exists():
        parts = [np.fromfile(folder / part, "i4") for part in ("indices", "indptr")]
        X = sparse.csc_matrix((X, *parts), (job["n"], job["p"]))
        X = X.tocsr() if by_row else X
        corner = X[:200, :20]
    else:
        X = np.asarray(X.reshape(job["p"], job["n"]).T, order="C" if by_row else "F")
        corner = X[:200, :20].copy(order="K")
    start = time.perf_counter()
    run(corner, y[:200], np.array([0.1, 1])[: len(Cs)], job["l1_ratio"], job["kind"], 1, *options)
    start_up = time.perf_counter() - start

    for line in sys.stdin:
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        before = megabytes("VmRSS")
        print("started", flush=True)
        start = time.perf_counter()
        fitted_Cs, fitted = run(X, y, Cs, job["l1_ratio"], job["kind"], float(line), *options)
        seconds, extra = time.perf_counter() - start, megabytes("VmHWM") - before
        fitted_Cs.tofile(folder / "fitted_Cs")
        fitted.astype(float).tofile(folder / "fitted")
        print(seconds, extra, start_up, flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
