# Score persons under the graded model and the response tree with mirt. families.py runs this.
#
#     Rscript mirt_families.R ANSWERS.csv SCORES.csv
#
# ANSWERS has a column for each item of one scale, with answers 1 to 5.

arguments <- commandArgs(trailingOnly = TRUE)
answers <- as.matrix(read.csv(arguments[1]))
n <- ncol(answers)
graded <- mirt::mirt(answers, 1, itemtype = "graded", verbose = FALSE)

# Each answer is a path: midpoint or not, the direction, and on its side, extreme or not.
choice <- function(yes, no) ifelse(answers %in% yes, 1, ifelse(answers %in% no, 0, NA))
nodes <- matrix(c(choice(4:5, 1:2), choice(3, c(1, 2, 4, 5)), choice(1, 2), choice(5, 4)), ncol = 4 * n)
colnames(nodes) <- paste0("node", seq_len(4 * n))
span <- function(first, last) paste0((first - 1) * n + 1, "-", last * n)
model <- paste(
  paste("theta =", span(1, 1)), paste("midpoint =", span(2, 2)), paste("extreme =", span(3, 4)),
  "COV = theta*midpoint",
  sprintf("CONSTRAIN = (%s, a2), (%s, a3)", span(2, 2), span(3, 4)),
  sep = "\n"
)
tree <- mirt::mirt(nodes, mirt::mirt.model(model), itemtype = "2PL", verbose = FALSE)

scores <- data.frame(graded = mirt::fscores(graded)[, 1], mirt::fscores(tree))
scores$converged <- mirt::extract.mirt(graded, "converged") && mirt::extract.mirt(tree, "converged")
write.csv(scores, arguments[2], row.names = FALSE)
