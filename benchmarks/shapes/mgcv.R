# Rscript mgcv.R TRAIN TEST prints the test log loss and the CPU seconds of mgcv's quickest fit.
# Numbers get a smooth and an indicator of gaps; categories are random effects.
suppressMessages(library(mgcv))
parts <- lapply(commandArgs(TRUE), read.csv)
rows <- do.call(rbind, parts)
train <- seq_len(nrow(parts[[1]]))
terms <- c()
for (name in setdiff(names(rows), "y")) {
  x <- rows[[name]]
  if (is.character(x)) {
    rows[[name]] <- factor(x)
    terms <- c(terms, sprintf("s(%s, bs = 're')", name))
    next
  }
  if (sum(is.na(x[train])) >= 5) {
    rows[[paste0(name, "_gap")]] <- is.na(x) * 1
    terms <- c(terms, paste0(name, "_gap"))
  }
  rows[[name]][is.na(x)] <- median(x[train], na.rm = TRUE)
  k <- min(10, length(unique(rows[[name]][train])) - 1)
  terms <- c(terms, if (k < 3) name else sprintf("s(%s, bs = 'cr', k = %d)", name, k))
}
spent <- system.time(suppressWarnings(model <- bam(
  reformulate(terms, "y"), binomial, rows[train, ],
  discrete = TRUE, drop.unused.levels = FALSE
)))
z <- predict(model, rows[-train, ])
loss <- -mean(plogis(ifelse(rows$y[-train] == 1, z, -z), log.p = TRUE))
cat(sprintf('{"loss": %f, "seconds": %f}', loss, sum(spent[1:2])))
