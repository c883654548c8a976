import joblib
import mlflow.sklearn
import pandas as pd
from common import PARAMS, start_run
from sklearn.linear_model import LogisticRegression

params = PARAMS["train"]
X = pd.read_csv("data/train_scaled.csv")
y = X.pop("diagnosis")
l1_ratio = {"l1": 1, "l2": 0}.get(params["penalty"], params["l1_ratio"])
solver = {0: "lbfgs", 1: "liblinear"}.get(l1_ratio, "saga")
model = LogisticRegression(C=float(params["C"]), l1_ratio=l1_ratio, solver=solver, max_iter=10_000)
model.fit(X, y)
joblib.dump(model, "model.joblib")
pd.DataFrame({"term": X.columns, "coefficient": model.coef_[0]}).to_csv("coefficients.csv")
with start_run("train"):
    mlflow.log_params(params)
    mlflow.log_metric("nonzero", (model.coef_ != 0).sum())
    mlflow.log_artifact("coefficients.csv")
    # Stated requirements spare MLflow the five seconds that it takes to infer them.
    mlflow.sklearn.log_model(model, name="model", pip_requirements=["scikit-learn"])
