# The peers' side of resampling.py: prints seconds, CPU seconds and the answer.
arguments <- commandArgs(TRUE)
job <- arguments[1]
rows <- read.csv(arguments[2])
times <- as.integer(arguments[3])
formula <- reformulate(setdiff(names(rows), "y"), "y")
suppressMessages(library(if (job == "mice") "mice" else "rms", character.only = TRUE))
set.seed(0)

taken <- system.time(invisible(capture.output(
  if (job == "mice") {
    completed <- complete(mice(rows, m = times, printFlag = FALSE), "all")
    fits <- lapply(completed, function(each) glm(formula, binomial, each))
    answer <- pool(fits)$pooled$estimate[2]
  } else {
    fit <- lrm(formula, rows, x = TRUE, y = TRUE)
    answer <- validate(fit, B = times)["Dxy", "index.corrected"] / 2 + 0.5
    if (job == "both") curve <- calibrate(fit, B = times)
  }
)))
cat(taken[["elapsed"]], taken[["user.self"]] + taken[["sys.self"]], answer, "\n")
