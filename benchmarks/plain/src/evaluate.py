import json
from pathlib import Path

import joblib
import mlflow
import pandas as pd
from common import start_run
from sklearn import metrics

X = pd.read_csv("data/test_scaled.csv")
y = X.pop("diagnosis")
probability = joblib.load("model.joblib").predict_proba(X)[:, 1]
scores = {
    "roc_auc": metrics.roc_auc_score(y, probability),
    "average_precision": metrics.average_precision_score(y, probability),
    "log_loss": metrics.log_loss(y, probability),
    "brier": metrics.brier_score_loss(y, probability),
    "accuracy": metrics.accuracy_score(y, probability > 0.5),
    "f1": metrics.f1_score(y, probability > 0.5),
}
Path("metrics.json").write_text(json.dumps(scores))
fpr, tpr, _ = metrics.roc_curve(y, probability)
pd.DataFrame({"fpr": fpr, "tpr": tpr}).to_csv("roc.csv", index=False)
precision, recall, _ = metrics.precision_recall_curve(y, probability)
pd.DataFrame({"recall": recall, "precision": precision}).to_csv("precision_recall.csv", index=False)
pd.DataFrame(metrics.confusion_matrix(y, probability > 0.5)).to_csv("confusion.csv", index=False)
with start_run("evaluate"):
    mlflow.log_metrics(scores)
    mlflow.log_artifact("roc.csv")
