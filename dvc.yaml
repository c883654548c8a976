# `check` hashes the code that each stage imports into data/code/, so that a stage re-runs when
# that code or a library's version changes. Each stage logs to its folder under reports/, and
# `track` delivers those folders as one MLflow run.
stages:
  check:
    cmd: python -m stages.check
    always_changed: true
    outs:
      - data/code
    meta:
      template: 2  # tells `logitpath upgrade` which release these files are of
  prepare:
    cmd: python -m stages.prepare
    params: [prepare]
    deps:
      - ${prepare.data}
      - stages/prepare.py
      - data/code/prepare
    outs:
      - data/prepared
      - reports/prepare
  scale:
    cmd: python -m stages.scale
    params: [scale]
    deps:
      - stages/scale.py
      - data/code/scale
      - data/prepared
    outs:
      - data/scaled
      - reports/scale
  train:
    cmd: python -m stages.train
    params: [scale, train]
    deps:
      - stages/train.py
      - data/code/train
      - data/prepared
      - data/scaled
    outs:
      - data/fitted
      - reports/train
  evaluate:
    cmd: python -m stages.evaluate
    params: [scale, train, evaluate]
    deps:
      - stages/evaluate.py
      - data/code/evaluate
      - data/prepared
      - data/scaled
      - data/fitted
      - reports/train
    outs:
      - reports/evaluate
      - reports/coefficients.csv
      - reports/model.json
    metrics:
      - reports/metrics.json
  plot:
    cmd: python -m stages.plot
    params: [plot]
    deps:
      - stages/plot.py
      - data/code/plot
      - reports/prepare
      - reports/scale
      - reports/train
      - reports/evaluate
    outs:
      - reports/plot
      - reports/report.html
  track:
    cmd: python -m stages.track
    always_changed: true
    deps:
      - reports/report.html

plots:
  - ROC:
      x: fpr
      y:
        reports/evaluate/roc.csv: tpr
      x_label: False positive rate
      y_label: True positive rate
  - Precision and recall:
      x: recall
      y:
        reports/evaluate/precision_recall.csv: precision
  - Calibration:
      x: predicted
      y:
        reports/evaluate/calibration.csv: observed
