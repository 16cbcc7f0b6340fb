# Fit mtGPCM_RSt with mirt, and score the persons. peer.py writes the input and runs this.
#
#     Rscript mirt_fit.R ANSWERS.csv SCORES.csv
#
# ANSWERS has a column for each item, with answers 1 to 5, named by its trait's letter and a number.
# A slope takes its sign from the data, so no keys are needed.

arguments <- commandArgs(trailingOnly = TRUE)
answers <- read.csv(arguments[1])
trait <- substr(names(answers), 1, 1)
traits <- unique(trait)
style <- length(traits) + 1
every <- paste0("1-", ncol(answers))

# The style's scores are the running sums of the thresholds' weights, with one slope for all items.
scoring <- cbind(matrix(0:4, 5, length(traits)), cumsum(c(0, 2.5 - 1:4)))
items <- vapply(traits, function(name) paste(which(trait == name), collapse = ","), "")
model <- paste(
  paste(traits, "=", items, collapse = "\n"),
  paste("gamma =", every),
  paste("COV =", paste(c(traits, "gamma"), collapse = "*")),
  sprintf("CONSTRAIN = (%s, a%d)", every, style),
  sep = "\n"
)

set.seed(1)
fit <- mirt::mirt(
  answers, mirt::mirt.model(model), itemtype = "gpcm", method = "MHRM", verbose = FALSE,
  gpcm_mats = rep(list(scoring), ncol(answers))
)
scores <- as.data.frame(mirt::fscores(fit, method = "MAP", QMC = TRUE))
scores$converged <- mirt::extract.mirt(fit, "converged")
scores$version <- format(packageVersion("mirt"))
write.csv(scores, arguments[2], row.names = FALSE)
