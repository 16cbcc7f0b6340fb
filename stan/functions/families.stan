// The families of mtirt/ratings/families.py, by their `number` there.

// An item's thresholds from as many free numbers, which the priors are on.
vector family_thresholds(vector free, data int family) {
  int steps = rows(free);
  vector[steps] result = free;
  if (family == 2) { // rising: a wide gap stays, a narrow one is bent above 0.001, the mean stays
    real rise = 0;
    for (s in 2 : steps) {
      result[s] = result[s - 1] + 0.001 + 0.25 * log1p_exp((free[s] - free[s - 1]) / 0.25);
      rise += (result[s] - free[s]) / steps;
    }
    for (s in 1 : steps) {
      result[s] -= rise;
    }
  }
  return result;
}

// An answer counts from 0. On a slider it covers only the part `from` to `to` of its category.
real graded_lpmf(int answer, real level, vector beta, real scale, real gamma, data vector weight,
                 data real from, data real to) {
  int steps = rows(beta);
  real middle = (beta[(steps + 1) %/% 2] + beta[steps %/% 2 + 1]) / 2;
  real spread = steps > 1 ? exp((weight[1] - weight[2]) * gamma) : 1;
  vector[steps] above = level - scale * (middle + spread * (beta - middle));
  real gap;
  if (answer == 0) {
    return -log1p_exp(above[1]);
  }
  if (answer == steps) {
    return -log1p_exp(-above[steps]);
  }
  // The difference of two cumulative probabilities, as a product that stays exact far out.
  gap = above[answer] - above[answer + 1];
  return log1m_exp((from - to) * gap) - log1p_exp(from * gap - above[answer])
         - log1p_exp(above[answer] - to * gap);
}

// Midpoint or not, then the direction, then at each category whether to go further out.
real tree_lpmf(int answer, real level, vector beta, real scale, real gamma) {
  int steps = rows(beta);
  int side = (steps + 1) %/% 2; // categories on each side
  int high = 2 * answer > steps;
  int from_end = high ? steps - answer : answer;
  real total = 0;
  if (steps % 2 == 0) {
    total += bernoulli_logit_lpmf(2 * answer == steps | beta[side + 1] - beta[side] + gamma);
    if (2 * answer == steps) {
      return total;
    }
  }
  total += bernoulli_logit_lpmf(high | level - (beta[side] + beta[steps + 1 - side]) / 2);
  for (s in max(1, from_end) : side - 1) {
    real outward = (high ? -beta[steps + 1 - s] : beta[s]) - log(scale);
    total += bernoulli_logit_lpmf(s > from_end | outward);
  }
  return total;
}
