# glmnet's side of the protocol described in contender.py: Rscript glmnet.R FOLDER
start_up <- system.time(suppressMessages(library(glmnet)))[["elapsed"]]
suppressMessages(library(doParallel))
registerDoParallel(cores = 2)
glmnet.control(fdev = 0, devmax = 1)  # or it ends the path early

folder <- commandArgs(TRUE)[1]
at <- function(name) file.path(folder, name)
numbers <- function(name) readBin(at(name), "double", file.size(at(name)) / 8)
integers <- function(name) readBin(at(name), "integer", file.size(at(name)) / 4)
megabytes <- function(field) {
  as.numeric(gsub("\\D", "", grep(field, readLines("/proc/self/status"), value = TRUE))) / 1024
}

job <- jsonlite::read_json(at("job.json"))
y <- integers("y")
Cs <- numbers("Cs")
X <- if (file.exists(at("indptr"))) {
  sparseMatrix(integers("indices"), p = integers("indptr"), x = numbers("X"),
               dims = c(job$n, job$p), index1 = FALSE)
} else matrix(numbers("X"), job$n)
family <- "binomial"

run <- function(X, y, kind, tighten, ...) {
  control <- list(thresh = 1e-7 / tighten, maxit = 1e7)
  if (kind == "cv") {
    cv.glmnet(X, y, family = family, alpha = job$l1_ratio, standardize = FALSE, ...,
              control = control, foldid = (seq_along(y) - 1) %% 5 + 1,
              parallel = TRUE)$glmnet.fit
  } else {
    glmnet(X, y, family = family, alpha = job$l1_ratio, standardize = FALSE, ...,
           control = control)
  }
}
invisible(suppressWarnings(run(X[1:200, 1:10], seq_len(200) %% 2, "path", 1, lambda = c(0.1, 0.05))))
if (max(y) > 1) family <- "multinomial"

requests <- file("stdin", "r")
while (length(line <- readLines(requests, 1))) {
  invisible(gc())
  cat("5", file = "/proc/self/clear_refs")
  before <- megabytes("VmRSS")
  cat("started\n")
  start <- Sys.time()
  fit <- run(X, y, job$kind, as.numeric(line), lambda = 1 / (job$n * Cs))
  seconds <- as.numeric(Sys.time() - start, units = "secs")
  extra <- megabytes("VmHWM") - before
  by_class <- if (family == "binomial") list(coef(fit)) else coef(fit)
  intercept_last <- lapply(by_class, function(b) as.matrix(b)[c(2:nrow(b), 1), ])
  writeBin(as.vector(do.call(rbind, intercept_last)), at("fitted"))
  writeBin(Cs[seq_along(fit$lambda)], at("fitted_Cs"))
  cat(seconds, extra, start_up, "\n")
}
