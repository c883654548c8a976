import mlflow
import pandas as pd
from common import start_run
from sklearn.preprocessing import StandardScaler

train, test = pd.read_csv("data/train.csv"), pd.read_csv("data/test.csv")
features = train.columns.drop("diagnosis")
scaler = StandardScaler().fit(train[features])
for name, table in (("train", train), ("test", test)):
    table[features] = scaler.transform(table[features])
    table.to_csv(f"data/{name}_scaled.csv", index=False)
with start_run("scale"):
    mlflow.log_dict({"mean": list(scaler.mean_), "scale": list(scaler.scale_)}, "scaling.json")
