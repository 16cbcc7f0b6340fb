// The blocks that ratings.stan and textbook.stan share. mtirt/ratings/model.py gives the model.
// An absent term has no rows or no columns.
data {
  int<lower=0, upper=1> slopes, has_midpoint, has_stretch, has_shift, pooled;
  int<lower=1> n_persons, n_items, n_tasks, n_traits, n_thresholds, n_taus;
  int<lower=1> n_styles; // 1 in a multitask model, else one for each task
  int<lower=0> n_ratings, n_correlations;

  // Traits are sorted by task, items by trait, and thresholds and ratings by item.
  array[n_ratings] int<lower=1, upper=n_persons> person;
  array[n_ratings] int<lower=0> answer;
  array[n_items + 1] int<lower=1, upper=n_ratings + 1> first_rating;
  array[n_items + 1] int<lower=1, upper=n_thresholds + 1> first_threshold;
  array[n_traits + 1] int<lower=1, upper=n_items + 1> first_item;
  array[n_styles + 1] int<lower=1, upper=n_traits + 1> first_trait;
  array[n_tasks + 1] int<lower=1, upper=n_taus + 1> first_tau;
  array[n_items] int<lower=1, upper=n_traits> item_trait;
  array[n_items] int<lower=-1, upper=1> item_key;
  array[n_items] int<lower=1, upper=3> family; // see functions/families.stan
  // With sliders: where each answer starts and ends within its category.
  int<lower=0, upper=1> has_sliders;
  vector<lower=0, upper=1>[has_sliders * 2 * n_ratings] cell;
  array[n_traits] int<lower=1, upper=n_tasks> trait_task;
  array[n_traits] int<lower=1, upper=n_styles> trait_style;
  vector[n_thresholds] weight;
  vector[n_thresholds] reached; // how many answers lie above each threshold

  // The likelihood is summed in runs of items, which a chain's threads share.
  int<lower=1> n_runs, threads;
  array[n_runs + 1] int<lower=1, upper=n_items + 1> first_in_run;

  // Fixed SDs, or under pooling the scales of the half-normal priors on learned ones.
  real<lower=0> prior_beta, prior_tau, prior_item_location, prior_item_threshold, prior_lkj;
  real<lower=0> prior_alpha, prior_theta, prior_gamma, prior_scale, prior_shift;
  real<lower=0> prior_group; // a fixed SD

  // 1 for the items and persons that have data, over whom an effect is centred.
  vector[n_items] item_member;
  array[n_traits] vector[n_persons] theta_member;
  array[n_styles] vector[n_persons] gamma_member, style_member;

  // The group and the covariates (see functions/regression.stan). An effect is a trait, or a style
  // column's gamma, log scale or shift, in that order.
  int<lower=0> n_covariates, n_regressors, n_effects;
  array[n_covariates, n_persons] int<lower=1, upper=n_regressors> column;
  array[n_covariates] vector[n_persons] covariate;
  array[n_covariates > 0 ? n_effects : 0] vector[n_regressors] centre, variances;
  array[n_covariates > 0 ? n_effects : 0] matrix[n_regressors, n_regressors] axes, axes_back;

  // Guides (see functions/guided.stan). An effect's score falls by `a_by_b` for each unit of an
  // effect b that is built before it. The guide of the shift is for scale * shift.
  vector[n_items] alpha_information, alpha_score;
  array[n_traits] vector[n_persons] theta_information, theta_score;
  array[n_traits] vector[n_persons] theta_by_scale, theta_by_shift, gamma_by_theta;
  array[n_styles] vector[n_persons] scale_information, scale_score;
  array[n_styles] vector[n_persons] shift_information, shift_score, shift_by_scale;
  array[n_styles] vector[n_persons] gamma_information, gamma_score, gamma_by_scale, gamma_by_shift;

  int<lower=0> n_basis, n_tau_basis;
  vector[n_basis] basis;
  vector[n_thresholds] beta_information, beta_score, location_by_threshold;
  vector[n_tasks] unpooled_sd;
  // tau lies along the columns of its basis. Along each, the guide's variance is tau_error plus
  // the two item variances times their shares.
  vector[n_tau_basis] tau_basis;
  vector[n_taus] tau_guess, tau_error, tau_location_share, tau_threshold_share, tau_variance;

  int<lower=0> n_sds;
  vector<lower=0>[n_sds] knee, sd_limit; // a limit of 0 is none
  // 1 where a style column's shift has no SD of its own, but that of the column's first trait.
  array[has_shift * n_styles] int<lower=0, upper=1> shift_tied;

  // The metric (see functions/whitening.stan).
  int<lower=0> n_parameters, rank;
  vector[n_parameters] spread;
  matrix[n_parameters, rank] directions;
  vector[rank] stretch;
  // A fast fit also takes from each of a person's coordinates multiples of their earlier ones.
  int<lower=0, upper=1> mixed;
  array[mixed * n_effects, n_effects] vector[n_persons - 1] mixing;
  // The sampler's gradient is larger than the true one by this share; see sampling/steps.py.
  real<lower=0> extra_force;
}
transformed data {
  int unpooled = 1 - pooled;
  array[n_traits] int trait_tau = first_tau[trait_task];
  int n_columns = n_traits + n_styles; // the traits, then the gammas
  array[n_columns] vector[n_persons] members = append_array(theta_member, gamma_member);
  array[n_columns] vector[n_persons] informations
      = append_array(theta_information, gamma_information);
  array[n_columns] vector[n_persons] scores = append_array(theta_score, gamma_score);
  array[n_columns] vector[n_persons] by_scale = append_array(theta_by_scale, gamma_by_scale);
  array[n_columns] vector[n_persons] by_shift = append_array(theta_by_shift, gamma_by_shift);
  // What each trait, left free, takes from the shift's guide is one of these over its precision.
  array[3, has_shift * n_traits] vector[n_persons] taken;
  for (t in 1 : has_shift * n_traits) {
    for (j in 1 : n_persons) {
      taken[1, t, j] = theta_by_shift[t, j] * theta_by_shift[t, j];
      taken[2, t, j] = theta_by_shift[t, j] * theta_score[t, j];
      taken[3, t, j] = theta_by_shift[t, j] * theta_by_scale[t, j];
    }
  }
  vector[n_taus] zero_taus = zeros_vector(n_taus);
  vector[n_tasks] zero_tasks = zeros_vector(n_tasks);
  int moves_thresholds = has_stretch || has_shift;
  array[n_styles] int n_correlated; // a style column's traits and gamma
  array[n_styles + 1] int first_correlation = rep_array(1, n_styles + 1);
  for (c in 1 : n_styles) {
    n_correlated[c] = first_trait[c + 1] - first_trait[c] + has_midpoint;
    first_correlation[c + 1] = first_correlation[c] + pooled * choose(n_correlated[c], 2);
  }

  // Where each part of the parameter vector starts, counting from the end of the items' part. First
  // come the persons' effects; then either tau, the SDs, the correlations and the coefficients, or
  // the paper's priors' free directions.
  int n_item_coordinates = n_thresholds + slopes * (n_items - n_traits);
  int n_others = n_parameters - n_item_coordinates;
  int n_free = n_persons - 1;
  int at_theta = 1;
  int at_scale = at_theta + (n_traits + has_midpoint * n_styles) * n_free;
  int at_shift = at_scale + has_stretch * n_styles * n_free;
  int at_tau = at_shift + has_shift * n_styles * n_free;
  int regressed = n_covariates > 0;
  int at_coefficient = at_tau + n_taus + n_sds + n_correlations;
  array[7] int at_sd = cumulative_sum({1, n_tasks, n_tasks, slopes * n_tasks, n_traits,
                                       has_midpoint * n_styles, has_stretch * n_styles});
  array[6] int at_free = cumulative_sum({at_tau, n_traits, slopes * n_traits,
                                         has_midpoint * n_styles, has_stretch * n_styles,
                                         has_shift * n_styles});
}
parameters {
  vector[n_parameters] white;
}
transformed parameters {
  // What the items' parameters are built from; see functions/items.stan.
  vector[rank] along = extra_along(white, directions, stretch);
  vector[n_taus] task_thresholds = zero_taus;
  matrix[8, n_traits] by_trait;

  matrix[n_persons, n_traits] theta;
  matrix[n_persons, has_midpoint * n_styles] gamma;
  matrix[n_persons, has_stretch * n_styles] gamma_scale;
  matrix[n_persons, has_shift * n_styles] gamma_shift;

  // Pooled priors only.
  vector[pooled * n_taus] tau;
  vector[pooled * n_tasks] sd_item_location, sd_item_threshold;
  vector[pooled * slopes * n_tasks] sd_log_alpha;
  vector[pooled * n_traits] sd_theta;
  vector[pooled * has_midpoint * n_styles] sd_gamma;
  vector[pooled * has_stretch * n_styles] sd_log_gamma_scale;
  vector[pooled * has_shift * n_styles] sd_gamma_shift;
  vector[n_correlations] partial;
  array[regressed * n_effects] vector[n_regressors] coefficient;
  // Loops, not vector expressions: each kind of those costs the compiler megabytes.
  {
    vector[n_others] z
        = unwhiten(white, along, spread, directions, n_item_coordinates + 1, n_others);
    vector[n_tasks] location_sd = zero_tasks;
    vector[n_tasks] threshold_sd = unpooled_sd;
    array[n_traits] vector[n_persons] traits;
    array[mixed * n_effects] vector[n_free] unmixed;
    for (e in 1 : mixed * n_effects) {
      vector[n_free] own;
      unmixed[e] = part(z, (e - 1) * n_free + 1, n_free);
      own = less_products(unmixed[e], mixing[e], unmixed, 1, e - 1);
      for (j in 1 : n_free) {
        z[(e - 1) * n_free + j] = own[j];
      }
    }
    if (pooled) {
      vector[n_sds] sds;
      int at = 1;
      // Linear above the knee, where data can tell an SD from zero; a logarithm would put a
      // cliff there.
      for (n in 1 : n_sds) {
        sds[n] = knee[n] * log1p_exp(z[at_tau + n_taus + n - 1]);
        jacobian += -log1p_exp(-z[at_tau + n_taus + n - 1]);
        if (sd_limit[n] > 0) {
          jacobian += -2 * log(cosh(sds[n] / sd_limit[n]));
          sds[n] = sd_limit[n] * tanh(sds[n] / sd_limit[n]);
        }
      }
      sd_item_location = part(sds, at_sd[1], n_tasks);
      sd_item_threshold = part(sds, at_sd[2], n_tasks);
      sd_log_alpha = part(sds, at_sd[3], slopes * n_tasks);
      sd_theta = part(sds, at_sd[4], n_traits);
      sd_gamma = part(sds, at_sd[5], has_midpoint * n_styles);
      sd_log_gamma_scale = part(sds, at_sd[6], has_stretch * n_styles);
      for (c in 1 : has_shift * n_styles) {
        sd_gamma_shift[c] = shift_tied[c] ? sd_theta[first_trait[c]]
                                          : sds[at_sd[7] + c - 1 - sum(shift_tied[1 : c])];
      }
      partial = part(z, at_tau + n_taus + n_sds, n_correlations);
      location_sd = sd_item_location;
      threshold_sd = sd_item_threshold;

      for (k in 1 : n_tasks) {
        for (r in first_tau[k] : first_tau[k + 1] - 1) {
          real error = tau_error[r] + tau_location_share[r] * square(location_sd[k])
                       + tau_threshold_share[r] * square(threshold_sd[k]);
          real trust = tau_variance[r] / (tau_variance[r] + error);
          real size = trust * tau_guess[r] + sqrt(trust * error) * z[at_tau + r - 1];
          jacobian += log(trust * error) / 2;
          for (s in first_tau[k] : first_tau[k + 1] - 1) {
            task_thresholds[s] += tau_basis[at] * size;
            at += 1;
          }
        }
      }
      tau = task_thresholds;
    }

    // Persons, one parameter after another, each given those before it.
    for (c in 1 : n_styles) {
      int size = n_correlated[c];
      int first = first_trait[c];
      array[size, size] real factor;
      array[size] vector[n_persons] innovation;
      vector[n_persons] scale;
      vector[n_persons] lift; // scale * shift
      vector[n_persons] score;
      vector[n_persons] means; // of the regression
      real together = 1;
      if (pooled) {
        factor = correlation_factor(partial, first_correlation[c], size);
      }
      if (pooled && has_shift) {
        together = mean_row_sum(factor, size - has_midpoint);
      }
      for (j in 1 : (has_stretch != has_shift) * n_persons) { // the absent one is neutral
        scale[j] = 1;
        lift[j] = 0;
      }
      if (has_stretch) {
        real sd = pooled ? sd_log_gamma_scale[c] : prior_scale;
        int e = n_traits + has_midpoint * n_styles + c;
        vector[n_persons] information = scale_information[c];
        vector[n_persons] effects;
        score = scale_score[c];
        if (regressed) {
          coefficient[e] = coefficients_jacobian(
              part(z, at_coefficient + (e - 1) * n_regressors, n_regressors), prior_group, sd,
              information, score, style_member[c], column, covariate, centre[e], axes[e],
              axes_back[e], variances[e]);
          means = prior_means(coefficient[e], column, covariate, centre[e]);
          for (j in 1 : n_persons) {
            score[j] -= information[j] * means[j];
          }
        }
        effects = unpack_jacobian(centred_effects(
            part(z, at_scale + (c - 1) * n_free, n_free), sd, information, score, style_member[c],
            pooled));
        for (j in 1 : n_persons) {
          real residual = sd * effects[j];
          scale[j] = exp(regressed ? residual + means[j] : residual);
          gamma_scale[j, c] = scale[j];
        }
      }
      if (has_shift) {
        real sd = pooled ? sd_gamma_shift[c] : prior_shift;
        int e = n_traits + (has_midpoint + has_stretch) * n_styles + c;
        vector[n_persons] information;
        vector[n_persons] effects;
        vector[n_persons] by_own_scale;
        vector[size - has_midpoint] precisions;
        // The traits can do most of the shift's work, the more so the more they correlate, so its
        // guide leaves them free.
        for (r in 1 : size - has_midpoint) {
          precisions[r] = inv_square(pooled ? sd_theta[first + r - 1] : prior_theta) / together;
        }
        information
            = less_fractions(shift_information[c], taken[1], theta_information, precisions, first);
        score = less_fractions(shift_score[c], taken[2], theta_information, precisions, first);
        by_own_scale
            = less_fractions(shift_by_scale[c], taken[3], theta_information, precisions, first);
        for (j in 1 : n_persons) {
          information[j] *= square(scale[j]);
          score[j] = (score[j] - by_own_scale[j] * scale[j]) * scale[j];
        }
        if (regressed) {
          coefficient[e] = coefficients_jacobian(
              part(z, at_coefficient + (e - 1) * n_regressors, n_regressors), prior_group, sd,
              information, score, style_member[c], column, covariate, centre[e], axes[e],
              axes_back[e], variances[e]);
          means = prior_means(coefficient[e], column, covariate, centre[e]);
          for (j in 1 : n_persons) {
            score[j] -= information[j] * means[j];
          }
        }
        effects = unpack_jacobian(centred_effects(
            part(z, at_shift + (c - 1) * n_free, n_free), sd, information, score, style_member[c],
            pooled));
        for (j in 1 : n_persons) {
          real residual = sd * effects[j];
          gamma_shift[j, c] = regressed ? residual + means[j] : residual;
          lift[j] = scale[j] * gamma_shift[j, c];
        }
      }
      for (r in 1 : size) {
        int t = first + r - 1;
        int is_trait = t < first_trait[c + 1];
        int n = is_trait ? t : n_traits + c;
        int correlated = pooled && r > 1;
        real sd = is_trait ? prior_theta : prior_gamma;
        vector[n_persons] expected;
        if (pooled) {
          sd = is_trait ? sd_theta[t] : sd_gamma[c];
        }
        if (correlated) {
          vector[r - 1] weights;
          for (l in 1 : r - 1) {
            weights[l] = sd * factor[r, l];
          }
          expected = centred_sum(innovation, weights, members[n]);
          sd *= factor[r, r];
        }
        score = less_products(scores[n], {informations[n], by_scale[n], by_shift[n]},
                              {expected, scale, lift}, 2 - correlated, 1 + 2 * moves_thresholds);
        if (!is_trait) {
          score = less_products(score, gamma_by_theta, traits, first, t - 1);
        }
        if (regressed) {
          vector[n_persons] information = informations[n];
          coefficient[n] = coefficients_jacobian(
              part(z, at_coefficient + (n - 1) * n_regressors, n_regressors), prior_group, sd,
              information, score, members[n], column, covariate, centre[n], axes[n],
              axes_back[n], variances[n]);
          means = prior_means(coefficient[n], column, covariate, centre[n]);
          for (j in 1 : n_persons) {
            score[j] -= information[j] * means[j];
            expected[j] = correlated ? expected[j] + means[j] : means[j];
          }
        }
        innovation[r] = unpack_jacobian(centred_effects(
            part(z, at_theta + (n - 1) * n_free, n_free), sd, informations[n], score, members[n],
            pooled));
        for (j in 1 : n_persons) {
          real value = correlated || regressed ? fma(sd, innovation[r, j], expected[j])
                                             : sd * innovation[r, j];
          if (is_trait) {
            theta[j, t] = value;
            traits[t, j] = value;
          } else {
            gamma[j, c] = value;
          }
        }
      }
    }

    for (t in 1 : n_traits) {
      by_trait[1, t] = location_sd[trait_task[t]];
      by_trait[2, t] = threshold_sd[trait_task[t]];
      by_trait[3, t] = pooled && slopes ? sd_log_alpha[trait_task[t]] : prior_alpha;
      for (r in 4 : 8) {
        by_trait[r, t] = r == 8;
      }
    }

    // The paper's priors centre nothing. Move along each direction that the likelihood cannot see.
    if (unpooled) {
      for (t in 1 : n_traits) {
        int c = trait_style[t];
        real move = z[at_free[1] + t - 1];
        real log_slope = slopes ? z[at_free[2] + t - 1] : 0;
        real per_slope = exp(-log_slope);
        real moved = move * per_slope;
        for (j in 1 : n_persons) {
          theta[j, t] = fma(theta[j, t], per_slope,
                            has_stretch ? moved * gamma_scale[j, c] : moved);
        }
        by_trait[4, t] = move;
        by_trait[5, t] = log_slope;
        jacobian += -n_persons * log_slope;
        if (has_stretch) {
          jacobian += log(member_sum(gamma_scale, c, theta_member[t]));
        }
      }
      for (c in 1 : n_styles) {
        real log_scale = has_stretch ? z[at_free[4] + c - 1] : 0;
        int n_moved = first_threshold[first_item[first_trait[c + 1]]]
                      - first_threshold[first_item[first_trait[c]]] + has_shift * n_persons;
        real shift = has_shift ? z[at_free[5] + c - 1] : 0;
        real tilt = has_midpoint ? z[at_free[3] + c - 1] : 0;
        real stretch_beta = exp(-log_scale);
        for (t in first_trait[c] : first_trait[c + 1] - 1) {
          by_trait[6, t] = shift;
          by_trait[7, t] = tilt;
          by_trait[8, t] = stretch_beta;
        }
        jacobian += -n_moved * log_scale;
        if (has_midpoint && has_stretch) {
          jacobian += log(member_sum(gamma_scale, c, gamma_member[c]));
        }
        for (j in 1 : has_midpoint * n_persons) {
          gamma[j, c] += has_stretch ? tilt * gamma_scale[j, c] : tilt;
        }
        for (j in 1 : moves_thresholds * n_persons) {
          if (has_stretch) {
            gamma_scale[j, c] /= stretch_beta;
          }
          if (has_shift) {
            gamma_shift[j, c] = (gamma_shift[j, c] + shift) * stretch_beta;
          }
        }
      }
    }
  }
}
model {
  if (pooled) {
    // The effects took their normal priors as they were built.
    tau ~ zero_normal(prior_tau);
    sd_item_location ~ zero_normal(prior_item_location);
    sd_item_threshold ~ zero_normal(prior_item_threshold);
    sd_log_alpha ~ zero_normal(prior_alpha);
    sd_theta ~ zero_normal(prior_theta);
    sd_gamma ~ zero_normal(prior_gamma);
    sd_log_gamma_scale ~ zero_normal(prior_scale);
    for (c in 1 : n_styles) {
      if (has_shift && !shift_tied[c]) {
        target += -square(sd_gamma_shift[c] / prior_shift) / 2;
      }
      partial ~ lkj_partial(first_correlation[c], n_correlated[c], prior_lkj);
    }
  } else {
    // The items take their priors with the likelihood.
    flat(theta) ~ zero_normal(prior_theta);
    flat(gamma) ~ zero_normal(prior_gamma);
    flat(gamma_shift) ~ zero_normal(prior_shift);
    flat(gamma_scale) ~ unit_lognormal_on_log(prior_scale);
  }
  // The profile counts gradient evaluations, those of the warm-up included.
  profile("likelihood") {
    target += ratings_log_density(
        theta, gamma, gamma_scale, gamma_shift, person, answer, first_rating, first_threshold,
        item_trait, item_key, trait_style, weight, reached, family, cell, first_in_run, threads,
        white, along, task_thresholds, by_trait, spread, directions, slopes, pooled, prior_beta,
        prior_alpha, first_item, first_threshold, trait_tau, item_key, weight, basis,
        beta_information, beta_score, location_by_threshold, alpha_information, alpha_score,
        item_member);
  }
  // This remainder is 0, but its derivative by the target is 1.
  if (extra_force > 0) {
    target += extra_force * fmod(target(), 2 ^ -80);
  }
}
generated quantities {
  vector[n_thresholds] beta;
  vector[slopes * n_items] alpha;
  {
    vector[n_thresholds + slopes * n_items + 1] items = item_parameters(
        white, along, task_thresholds, by_trait, spread, directions, slopes, pooled, prior_beta,
        prior_alpha, first_item, first_threshold, trait_tau, item_key, weight, basis,
        beta_information, beta_score, location_by_threshold, alpha_information, alpha_score,
        item_member);
    for (i in 1 : n_items) {
      int s = first_threshold[i];
      int steps = first_threshold[i + 1] - s;
      vector[steps] own = family_thresholds(part(items, s, steps), family[i]);
      for (r in 1 : steps) {
        beta[s + r - 1] = own[r];
      }
    }
    alpha = part(items, n_thresholds + 1, slopes * n_items);
  }
  // Below the diagonal, row by row, for each style column's traits and gamma.
  vector[n_correlations] correlation;
  for (c in 1 : pooled * n_styles) {
    int size = n_correlated[c];
    int at = first_correlation[c];
    array[size, size] real factor = correlation_factor(partial, at, size);
    for (r in 2 : size) {
      for (l in 1 : r - 1) {
        correlation[at] = dot_product(factor[r], factor[l]);
        at += 1;
      }
    }
  }
}
