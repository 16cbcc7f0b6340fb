// Coordinates in which the posterior is close to a standard normal, whatever the learned SDs are.
// These are the plain statements of functions that cpp/ has in tuned form.
//
// A guide is a fixed normal approximation to the likelihood of an effect x:
// score * x - information * x^2 / 2. With the prior it gives an approximate posterior, and the
// sampler's z is the distance from that. Weak data make this the non-centred form and strong data
// the centred one. The Jacobian is exact, so a poor guide costs time, never accuracy.
//
// The first two functions append a log density to their result: the log Jacobian, plus the
// standard normal prior of the standardised effects if `with_prior` is 1.

// Effects in units of `sd` that sum to zero over the rows with member = 1. z has one row fewer.
vector centred_effects(vector z, real sd, vector information, vector score, data vector member,
                       data int with_prior) {
  int n = rows(member);
  vector[n] shrink = inv_sqrt(1 + information * square(sd));
  vector[n] pull = sd * shrink .* score;
  real size = sqrt(dot_self(member .* shrink));
  vector[n] normal = member .* shrink / size;
  // A Householder reflection takes the last axis to the constraint's normal, and barely mixes rows.
  vector[n] mirror = normal + one_hot_vector(n, n);
  vector[n] free = append_row(z, 0) - mirror * dot_product(mirror[1 : n - 1], z) / mirror[n];
  vector[n] effects = shrink .* (free + pull - normal * dot_product(normal, pull));
  return append_row(effects, sum(log(shrink)) - log(size) - with_prior * dot_self(effects) / 2);
}

// An item's thresholds are its task's tau + a location + deviations along the columns of its
// basis, which sum to zero. In z and the guide, each item's location comes before its deviations.
vector item_thresholds(vector z, vector tau, vector sd_location, vector sd_threshold,
                       data array[] int first_threshold, data array[] int item_task,
                       data array[] int first_tau, data vector basis, data vector information,
                       data vector score, data vector location_by_threshold, data int with_prior) {
  vector[rows(z)] beta;
  real log_density = 0;
  int at = 1;
  for (i in 1 : size(item_task)) {
    int k = item_task[i];
    int a = first_threshold[i];
    int steps = first_threshold[i + 1] - a;
    vector[steps] mean_beta = segment(tau, first_tau[k], steps);
    vector[steps] built = mean_beta;
    // The deviations' own mean is indistinguishable from the location, and counts toward it.
    real sd = sqrt(square(sd_location[k]) + square(sd_threshold[k]) / steps);
    real shrink;
    real effect;
    for (r in a + 1 : a + steps - 1) {
      vector[steps] direction = segment(basis, at, steps);
      real left = score[r] - information[r] * dot_product(direction, mean_beta);
      shrink = inv_sqrt(1 + information[r] * square(sd_threshold[k]));
      effect = shrink * (z[r] + sd_threshold[k] * shrink * left);
      built += direction * sd_threshold[k] * effect;
      log_density += log(shrink) - with_prior * square(effect) / 2;
      at += steps;
    }
    shrink = inv_sqrt(1 + information[a] * square(sd));
    effect = shrink * (z[a] + sd * shrink
                       * (score[a] - dot_product(segment(location_by_threshold, a, steps), built)));
    beta[a : a + steps - 1] = built + sd * effect;
    log_density += log(shrink) - with_prior * square(effect) / 2;
  }
  return append_row(beta, log_density);
}

// Thresholds shifted by item, then tilted and stretched by style column.
vector moved_thresholds(vector beta, vector shift, vector tilt, vector stretch,
                        data array[] int threshold_item, data array[] int threshold_style,
                        data vector weight) {
  return (beta + shift[threshold_item] + weight .* tilt[threshold_style])
         .* stretch[threshold_style];
}
