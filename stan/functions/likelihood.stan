// The likelihood as a textbook would write it: one call for each rating.
real ratings_log_lik(vector free, vector alpha, matrix theta, matrix gamma, matrix scale,
                     matrix shift, data array[] int person, data array[] int answer,
                     data array[] int first_rating, data array[] int first_threshold,
                     data array[] int item_trait, data array[] int item_key,
                     data array[] int trait_style, data vector weight, data array[] int family,
                     data vector cell) {
  real total = 0;
  for (i in 1 : size(item_trait)) {
    int t = item_trait[i];
    int c = trait_style[t];
    int steps = first_threshold[i + 1] - first_threshold[i];
    vector[steps] thresholds = family_thresholds(part(free, first_threshold[i], steps), family[i]);
    for (n in first_rating[i] : first_rating[i + 1] - 1) {
      int j = person[n];
      real trait = item_key[i] * (rows(alpha) > 0 ? alpha[i] * theta[j, t] : theta[j, t]);
      if (family[i] == 1) { // partial credit
        vector[steps] predictor;
        if (cols(scale) > 0) {
          predictor = trait - scale[j, c] * (thresholds - (cols(shift) > 0 ? shift[j, c] : 0));
        } else {
          predictor = (cols(shift) > 0 ? trait + shift[j, c] : trait) - thresholds;
        }
        if (cols(gamma) > 0) {
          predictor += segment(weight, first_threshold[i], steps) * gamma[j, c];
        }
        total += categorical_logit_lpmf(answer[n] + 1 | cumulative_sum(append_row(0, predictor)));
      } else {
        real own_scale = cols(scale) > 0 ? scale[j, c] : 1;
        real own_gamma = cols(gamma) > 0 ? gamma[j, c] : 0;
        real level = trait + own_scale * (cols(shift) > 0 ? shift[j, c] : 0);
        if (family[i] == 2) {
          total += graded_lpmf(answer[n] | level, thresholds, own_scale, own_gamma,
                               segment(weight, first_threshold[i], steps),
                               rows(cell) ? cell[2 * n - 1] : 0, rows(cell) ? cell[2 * n] : 1);
        } else {
          total += tree_lpmf(answer[n] | level, thresholds, own_scale, own_gamma);
        }
      }
    }
  }
  return total;
}
