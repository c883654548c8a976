import mlflow
import pandas as pd
from common import PARAMS, start_run
from sklearn.model_selection import train_test_split

params = PARAMS["prepare"]
table = pd.read_csv("data/breast_cancer.csv")
table["diagnosis"] = (table["diagnosis"] == "malignant").astype(int)
train, test = train_test_split(
    table, test_size=params["test_size"], random_state=params["seed"], stratify=table["diagnosis"]
)
train.to_csv("data/train.csv", index=False)
test.to_csv("data/test.csv", index=False)
with start_run("prepare"):
    mlflow.log_params(params)
    mlflow.log_metrics({"rows": len(table), "positive_share": table["diagnosis"].mean()})
