// The free thresholds, then the slopes if the model has any, then the log density of their prior and
// Jacobian. They come from the first of the sampler's coordinates.
//
// `by_trait` has a column for each trait. Its rows are the SDs of locations, of threshold
// deviations and of log slopes; then, for the paper's priors alone, the moves that the likelihood
// cannot see: of the trait, the log slopes and the shift, the tilt by gamma, and the stretch by the
// scale.
vector item_parameters(
    vector white, vector along, vector tau, matrix by_trait, data vector spread,
    data matrix directions, data int slopes, data int pooled, data real prior_beta,
    data real prior_alpha, data array[] int first_item, data array[] int first_threshold,
    data array[] int trait_tau, data array[] int item_key, data vector weight, data vector basis,
    data vector beta_information, data vector beta_score, data vector location_by_threshold,
    data vector alpha_information, data vector alpha_score, data vector item_member) {
  int n_thresholds = rows(weight);
  int n_items = size(item_key);
  vector[n_thresholds + slopes * (n_items - size(trait_tau))] z;
  vector[n_thresholds] beta;
  vector[n_items] alpha = ones_vector(n_items);
  real log_density = 0;
  int at_basis = 1;
  z = unwhiten(white, along, spread, directions, 1, rows(z));

  for (t in 1 : size(trait_tau)) {
    int a = first_item[t];
    int n = first_item[t + 1] - a;
    int steps = first_threshold[a + 1] - first_threshold[a];
    if (slopes) {
      vector[n + 1] effects = centred_effects(
          part(z, n_thresholds + 1 + a - t, n - 1), by_trait[3, t], part(alpha_information, a, n),
          part(alpha_score, a, n), part(item_member, a, n), pooled);
      alpha[a : a + n - 1] = exp(by_trait[3, t] * effects[1 : n]);
      log_density += effects[n + 1];
    }
    for (i in a : a + n - 1) {
      int s = first_threshold[i];
      vector[steps + 1] built = item_thresholds(
          part(z, s, steps), part(tau, trait_tau[t], steps), by_trait[1, t], by_trait[2, t],
          basis[at_basis : at_basis + steps * (steps - 1) - 1], part(beta_information, s, steps),
          part(beta_score, s, steps), part(location_by_threshold, s, steps), pooled);
      vector[steps] thresholds = part(built, 1, steps);
      if (!pooled) {
        thresholds += item_key[i] * by_trait[4, t] * alpha[i] + by_trait[6, t];
        thresholds = (thresholds + part(weight, s, steps) * by_trait[7, t]) * by_trait[8, t];
        alpha[i] *= exp(by_trait[5, t]);
      }
      beta[s : s + steps - 1] = thresholds;
      log_density += built[steps + 1];
      at_basis += steps * (steps - 1);
    }
  }
  if (!pooled) {
    log_density += zero_normal_lpdf(beta | prior_beta);
    log_density += unit_lognormal_on_log_lpdf(part(alpha, 1, slopes * n_items) | prior_alpha);
  }
  return append_row(append_row(beta, part(alpha, 1, slopes * n_items)), log_density);
}

// The items' log density plus the log likelihood. The arguments from `white` on are those of
// item_parameters, and `reached`, `first_in_run` and `threads` serve only the tuned twin.
real ratings_log_density(
    matrix theta, matrix gamma, matrix scale, matrix shift, data array[] int person,
    data array[] int answer, data array[] int first_rating, data array[] int first_beta,
    data array[] int item_trait, data array[] int key, data array[] int trait_style,
    data vector gamma_weight, data vector reached, data array[] int family, data vector cell,
    data array[] int first_in_run, data int threads,
    vector white, vector along, vector tau, matrix by_trait, data vector spread,
    data matrix directions, data int slopes, data int pooled, data real prior_beta,
    data real prior_alpha, data array[] int first_item, data array[] int first_threshold,
    data array[] int trait_tau, data array[] int item_key, data vector weight, data vector basis,
    data vector beta_information, data vector beta_score, data vector location_by_threshold,
    data vector alpha_information, data vector alpha_score, data vector item_member) {
  int n = rows(weight);
  vector[n + slopes * size(key) + 1] items = item_parameters(
      white, along, tau, by_trait, spread, directions, slopes, pooled, prior_beta,
      prior_alpha, first_item, first_threshold, trait_tau, item_key, weight, basis,
      beta_information, beta_score, location_by_threshold, alpha_information, alpha_score,
      item_member);
  return items[rows(items)]
         + ratings_log_lik(part(items, 1, n), part(items, n + 1, slopes * size(key)), theta, gamma,
                           scale, shift, person, answer, first_rating, first_beta, item_trait, key,
                           trait_style, gamma_weight, family, cell);
}
