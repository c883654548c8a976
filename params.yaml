prepare:
  data: data/breast_cancer.csv
  target: diagnosis
  positive: malignant  # the event; null: by the labels' meaning, or else the rarer
  features: null       # null: every other usable column
  drop: []
  categorical: []      # numbers that are really codes
  reference: {}        # column: level; otherwise the absent, lowest or first one
  columns: {}          # such as {income: {type: number, missing: [-999], label: Income, step: 1000}}
  weight: null         # a column of row weights
  weight_kind: null    # counts: 3 means three cases; sampling: a row stands for others
  trials: null         # a column; the target then counts successes out of it
  offset: null         # a column that is added to the log odds as it is
  group: null          # a column; rows of one group stay on one side of every split
  time: null           # a column; test on later rows than were trained on
  test_from: null      # with time: the first date of the test rows, such as "2024-07-01"
  test_size: 0.2       # 0: fit on all rows, and evaluate out of fold
  folds: 5
  seed: 0
  engine: auto         # memory, dask
  # How to read the file. null: worked out from the file.
  encoding: null       # utf-8, gbk, cp1252, ...
  separator: null      # ",", ";", tab, space, ...
  decimal: null        # "." or ","
  header: null         # the number of the row that holds the names; 0: there is none
  skip_rows: 0         # rows between the header and the data
  sheet: null          # a workbook's sheet, by name or number
  date_format: null    # such as "%d/%m/%Y"
  missing: []          # more values that mean "not known"; quote a date, as in ["1900-01-01"]
scale:
  method: standard     # none
  shape: linear        # of every number; smooth: learnt curves; bins: learnt bands; spline
  terms: {}            # age: {shape: spline, knots: 4}; debt: {shape: bins, cuts: [20, 35], trend: up}
  pairs: []            # interactions: [[smoke, race]]; auto: found from the data
train:
  C: 1.0               # larger is a WEAKER penalty; auto: chosen by cross-validation
  penalty: l2          # l1, elasticnet, none, firth
  l1_ratio: 0.5        # read by elasticnet only; auto
  select: min          # for auto; 1se: the strongest penalty within one standard error
  class_weight: null   # balanced
  unpenalized: []
  ordered: false       # true: proportional odds, in the order of the target's levels
  gaps: auto           # indicator under a penalty, else complete rows; impute
  imputations: 20      # read by impute only
  choose: null         # lasso, backward: choose columns, then fit them under `penalty`
  max_columns: null    # read with choose only
  solver: auto         # lbfgs, saga (scikit-learn's); gd (gradient descent)
  learning_rate: null  # read by gd only; null: a safe step
  tol: null            # read by gd only
  max_iter: null       # read by gd, lbfgs and saga
evaluate:
  threshold: auto      # 0.5, or a rare class's share; 0.3, youden, f1, or "5:1": a miss costs five false alarms
  subgroups: []        # columns to break the scores down by
  bootstrap: 0         # draws that repeat the whole procedure, to correct for optimism; 200 is usual
plot:
  language: auto       # en, zh; auto: that of the columns' names
track:
  experiment: logitpath  # the MLflow experiment that holds the runs
