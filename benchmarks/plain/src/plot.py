from pathlib import Path

import matplotlib.pyplot as plt
import mlflow
import pandas as pd
from common import start_run

Path("plots").mkdir()
pd.read_csv("roc.csv").plot(x="fpr", y="tpr").figure.savefig("plots/roc.png")
curve = pd.read_csv("precision_recall.csv").plot(x="recall", y="precision")
curve.figure.savefig("plots/precision_recall.png")
plt.matshow(pd.read_csv("confusion.csv")).figure.savefig("plots/confusion.png")
bars = pd.read_csv("coefficients.csv").plot.barh(x="term", y="coefficient")
bars.figure.savefig("plots/coefficients.png")
with start_run("plot"):
    mlflow.log_artifacts("plots")
