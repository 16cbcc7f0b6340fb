// The families of mtirt/ratings/model.py, by their `number` there.

// The log probability of an answer, counted from 0, given the predictor at each threshold.
real family_lpmf(int answer, vector predictor, data int family) {
  if (family == 1) { // partial credit
    return categorical_logit_lpmf(answer + 1 | cumulative_sum(append_row(0, predictor)));
  }
  if (family == 2) { // graded response
    // The difference of two cumulative probabilities, as a product that stays exact far out.
    if (answer == 0) {
      return -log1p_exp(predictor[1]);
    }
    if (answer == rows(predictor)) {
      return -log1p_exp(-predictor[answer]);
    }
    return log1m_exp(predictor[answer + 1] - predictor[answer]) - log1p_exp(-predictor[answer])
           - log1p_exp(predictor[answer + 1]);
  }
  fatal_error("There is no family ", family, " in families.stan.");
}

// An item's thresholds from as many free numbers, and then the log Jacobian. Adding a constant to
// the free numbers must add it to the thresholds.
vector family_thresholds(vector free, data int family) {
  int steps = rows(free);
  vector[steps + 1] result = append_row(free, 0);
  if (family == 2) { // rising: a wide gap stays, a narrow one is bent above 0.001, the mean stays
    real rise = 0;
    for (s in 2 : steps) {
      real gap = (free[s] - free[s - 1]) / 0.25;
      result[s] = result[s - 1] + 0.001 + 0.25 * log1p_exp(gap);
      result[steps + 1] -= log1p_exp(-gap);
      rise += (result[s] - free[s]) / steps;
    }
    for (s in 1 : steps) {
      result[s] -= rise;
    }
  }
  return result;
}
