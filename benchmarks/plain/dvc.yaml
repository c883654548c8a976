stages:
  prepare:
    cmd: python src/prepare.py
    params: [prepare]
    deps: [src/prepare.py, data/breast_cancer.csv]
    outs: [data/train.csv, data/test.csv]
  scale:
    cmd: python src/scale.py
    deps: [src/scale.py, data/train.csv, data/test.csv]
    outs: [data/train_scaled.csv, data/test_scaled.csv]
  train:
    cmd: python src/train.py
    params: [train]
    deps: [src/train.py, data/train_scaled.csv]
    outs: [model.joblib, coefficients.csv]
  evaluate:
    cmd: python src/evaluate.py
    deps: [src/evaluate.py, model.joblib, data/test_scaled.csv]
    outs: [roc.csv, precision_recall.csv, confusion.csv]
    metrics:
      - metrics.json:
          cache: false
  plot:
    cmd: python src/plot.py
    deps: [src/plot.py, roc.csv, precision_recall.csv, confusion.csv, coefficients.csv]
    outs: [plots]
