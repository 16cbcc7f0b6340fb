# Fit mtPCM_RSt with TAM, by marginal maximum likelihood. tam.py writes the input and runs this.
#
#     Rscript tam_fit.R ANSWERS.csv GAMMA.csv NODES
#
# ANSWERS has whole numbers: person, item, column (an item's repeat has its own) and trait, all
# from 1; category, from 0; and n_categories. GAMMA gets each person's posterior mean.

arguments <- commandArgs(trailingOnly = TRUE)
answers <- read.csv(arguments[1])
n_persons <- max(answers$person)
style <- max(answers$trait) + 1

# An unused category's estimate is infinite, and TAM would chase it. Leaving the category out is
# that limit; the others keep their scores. An item with one category left says nothing.
used <- lapply(split(answers$category, answers$item), function(seen) sort(unique(seen)))
answers <- answers[lengths(used)[answers$item] > 1, ]
first_step <- cumsum(c(0, lengths(used) - 1))
columns <- answers[!duplicated(answers$column), ]

responses <- matrix(NA, n_persons, nrow(columns), dimnames = list(NULL, paste0("c", columns$column)))
steps <- array(NA_real_, c(nrow(columns), max(lengths(used)), max(first_step)))
loadings <- array(0, c(nrow(columns), max(lengths(used)), style))
for (at in seq_len(nrow(columns))) {
  column <- columns[at, ]
  categories <- used[[column$item]]
  kept <- seq_along(categories)
  own <- answers[answers$column == column$column, ]
  responses[own$person, at] <- match(own$category, categories) - 1
  steps[at, kept, ] <- 0
  steps[at, kept, first_step[column$item] + head(kept, -1)] <- -outer(kept, head(kept, -1), ">")
  weights <- cumsum(c(0, column$n_categories / 2 - seq_len(column$n_categories - 1)))
  loadings[at, kept, column$trait] <- categories - categories[1]
  loadings[at, kept, style] <- weights[categories + 1] - weights[categories[1] + 1]
}

set.seed(1)
fit <- TAM::tam.mml(
  responses, A = steps, B = loadings, beta.fixed = cbind(1, seq_len(style), 0), item.elim = FALSE,
  control = list(snodes = as.integer(arguments[3]), QMC = TRUE, conv = 0.001, convD = 0.01)
)
result <- data.frame(
  gamma = fit$person[[paste0("EAP.Dim", style)]],
  converged = fit$iter < fit$control$maxiter && is.finite(fit$deviance)
)
write.csv(result, arguments[2], row.names = FALSE)
