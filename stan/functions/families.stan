// The families of mtirt/ratings/model.py, by their `number` there.

// The log probability of an answer, counted from 0, given the predictor at each threshold.
real family_lpmf(int answer, vector predictor, data int family) {
  if (family == 1) { // partial credit
    return categorical_logit_lpmf(answer + 1 | cumulative_sum(append_row(0, predictor)));
  }
  fatal_error("There is no family ", family, " in families.stan.");
}

// An item's thresholds from as many free numbers, and then the log Jacobian. Adding a constant to
// the free numbers must add it to the thresholds.
vector family_thresholds(vector free, data int family) {
  int steps = rows(free);
  vector[steps + 1] result = append_row(free, 0);
  return result;
}
