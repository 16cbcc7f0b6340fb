// The blocks that ratings.stan and textbook.stan share. docs/methods.md gives the model.
// An absent term has no rows or no columns.
data {
  int<lower=0, upper=1> slopes, tutz, jonas, pooled;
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
  array[n_traits] int<lower=1, upper=n_tasks> trait_task;
  array[n_traits] int<lower=1, upper=n_styles> trait_style;
  array[n_thresholds] int<lower=1, upper=n_items> threshold_item;
  vector[n_thresholds] weight;

  // Fixed SDs, or under pooling the scales of the half-normal priors on learned ones.
  real<lower=0> prior_beta, prior_tau, prior_item_location, prior_item_threshold, prior_lkj;
  real<lower=0> prior_alpha, prior_theta, prior_gamma, prior_scale, prior_shift;

  // 1 for the items and persons that have data, over whom an effect is centred.
  vector[n_items] item_member;
  array[n_traits] vector[n_persons] theta_member;
  array[n_styles] vector[n_persons] gamma_member, style_member;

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
  vector<lower=0>[n_sds] knee;

  // The metric (see functions/whitening.stan).
  int<lower=0> n_parameters, rank;
  vector[n_parameters] spread;
  matrix[n_parameters, rank] directions;
  vector[rank] stretch;
}
transformed data {
  int unpooled = 1 - pooled;
  array[n_items] int item_task = trait_task[item_trait];
  array[n_items] int item_style = trait_style[item_trait];
  array[n_thresholds] int threshold_style = item_style[threshold_item];
  array[n_traits + n_styles] vector[n_persons] members = append_array(theta_member, gamma_member);
  vector[n_items] key = to_vector(item_key);
  array[n_styles + 1] int first_correlation = rep_array(1, n_styles + 1);
  for (c in 1 : n_styles) {
    first_correlation[c + 1] = first_correlation[c]
                               + pooled * choose(first_trait[c + 1] - first_trait[c] + tutz, 2);
  }

  // Where each part of the parameter vector starts. After the thresholds come the other effects;
  // then either tau, the SDs and the correlations, or the paper's priors' free directions.
  int n_free = n_persons - 1;
  int at_alpha = n_thresholds + 1;
  int at_theta = at_alpha + slopes * (n_items - n_traits);
  int at_scale = at_theta + (n_traits + tutz * n_styles) * n_free;
  int at_shift = at_scale + jonas * n_styles * n_free;
  int at_tau = at_shift + jonas * n_styles * n_free;
  array[8] int at_sd = cumulative_sum({1, n_tasks, n_tasks, slopes * n_tasks, n_traits,
                                       tutz * n_styles, jonas * n_styles, jonas * n_styles});
  array[6] int at_free = cumulative_sum({at_tau, n_traits, slopes * n_traits, tutz * n_styles,
                                         jonas * n_styles, jonas * n_styles});
}
parameters {
  vector[n_parameters] white;
}
transformed parameters {
  vector[n_thresholds] beta;
  vector[slopes * n_items] alpha;
  matrix[n_persons, n_traits] theta;
  matrix[n_persons, tutz * n_styles] gamma;
  matrix[n_persons, jonas * n_styles] gamma_scale, gamma_shift;

  // Pooled priors only.
  vector[pooled * n_taus] tau;
  vector[pooled * n_tasks] sd_item_location, sd_item_threshold;
  vector[pooled * slopes * n_tasks] sd_log_alpha;
  vector[pooled * n_traits] sd_theta;
  vector[pooled * tutz * n_styles] sd_gamma;
  vector[pooled * jonas * n_styles] sd_log_gamma_scale, sd_gamma_shift;
  vector[n_correlations] partial;
  {
    vector[n_parameters] z = unwhiten(white, spread, directions, stretch);
    if (pooled) {
      // Linear above the knee, where data can tell an SD from zero; a logarithm would put a
      // cliff there.
      vector[n_sds] raw = segment(z, at_tau + n_taus, n_sds);
      vector[n_sds] sds = knee .* log1p_exp(raw);
      jacobian += sum(log_inv_logit(raw));
      sd_item_location = sds[at_sd[1] : at_sd[2] - 1];
      sd_item_threshold = sds[at_sd[2] : at_sd[3] - 1];
      sd_log_alpha = sds[at_sd[3] : at_sd[4] - 1];
      sd_theta = sds[at_sd[4] : at_sd[5] - 1];
      sd_gamma = sds[at_sd[5] : at_sd[6] - 1];
      sd_log_gamma_scale = sds[at_sd[6] : at_sd[7] - 1];
      sd_gamma_shift = sds[at_sd[7] : at_sd[8] - 1];
      partial = tail(z, n_correlations);
    }

    // Items.
    if (pooled) {
      int at = 1;
      for (k in 1 : n_tasks) {
        int a = first_tau[k];
        int b = first_tau[k + 1] - 1;
        int steps = b - a + 1;
        vector[steps] error = tau_error[a : b]
                              + tau_location_share[a : b] * square(sd_item_location[k])
                              + tau_threshold_share[a : b] * square(sd_item_threshold[k]);
        vector[steps] trust = tau_variance[a : b] ./ (tau_variance[a : b] + error);
        vector[steps] width = sqrt(trust .* error);
        tau[a : b] = to_matrix(segment(tau_basis, at, steps * steps), steps, steps)
                     * (trust .* tau_guess[a : b] + width .* segment(z, at_tau + a - 1, steps));
        jacobian += sum(log(width));
        at += steps * steps;
      }
    }
    beta = unpack_jacobian(item_thresholds(
        head(z, n_thresholds), pooled ? tau : rep_vector(0, n_taus),
        pooled ? sd_item_location : rep_vector(0, n_tasks),
        pooled ? sd_item_threshold : unpooled_sd, first_threshold, item_task, first_tau, basis,
        beta_information, beta_score, location_by_threshold, pooled));
    for (t in 1 : slopes * n_traits) {
      int a = first_item[t];
      int b = first_item[t + 1] - 1;
      real sd = pooled ? sd_log_alpha[trait_task[t]] : prior_alpha;
      alpha[a : b] = exp(sd * unpack_jacobian(centred_effects(
          segment(z, at_alpha + a - t, b - a), sd, alpha_information[a : b], alpha_score[a : b],
          item_member[a : b], pooled)));
    }

    // Persons, one parameter after another, each given those before it.
    for (c in 1 : n_styles) {
      int size = first_trait[c + 1] - first_trait[c] + tutz;
      matrix[pooled * size, pooled * size] factor;
      matrix[n_persons, pooled * size] innovation;
      vector[jonas * n_persons] lift; // scale * shift
      if (pooled) {
        factor = correlation_factor(partial[first_correlation[c] : first_correlation[c + 1] - 1], size);
      }
      if (jonas) {
        real scale_sd = pooled ? sd_log_gamma_scale[c] : prior_scale;
        real shift_sd = pooled ? sd_gamma_shift[c] : prior_shift;
        vector[n_persons] scale = exp(scale_sd * unpack_jacobian(centred_effects(
            segment(z, at_scale + (c - 1) * n_free, n_free), scale_sd, scale_information[c],
            scale_score[c], style_member[c], pooled)));
        vector[n_persons] information = shift_information[c];
        vector[n_persons] score = shift_score[c] - shift_by_scale[c] .* scale;
        // The traits can do most of the shift's work, so its guide leaves them free.
        for (t in first_trait[c] : first_trait[c + 1] - 1) {
          real variance = square(pooled ? sd_theta[t] : prior_theta);
          vector[n_persons] taken = theta_by_shift[t] ./ (1 + variance * theta_information[t]) * variance;
          information -= taken .* theta_by_shift[t];
          score -= taken .* (theta_score[t] - theta_by_scale[t] .* scale);
        }
        gamma_scale[ : , c] = scale;
        gamma_shift[ : , c] = shift_sd * unpack_jacobian(centred_effects(
            segment(z, at_shift + (c - 1) * n_free, n_free), shift_sd, information .* square(scale),
            score .* scale, style_member[c], pooled));
        lift = scale .* gamma_shift[ : , c];
      }
      for (r in 1 : size) {
        int t = first_trait[c] + r - 1;
        int is_trait = t < first_trait[c + 1];
        int column = is_trait ? t : n_traits + c;
        vector[n_persons] score = is_trait ? theta_score[t] : gamma_score[c];
        vector[n_persons] information = is_trait ? theta_information[t] : gamma_information[c];
        real sd = is_trait ? prior_theta : prior_gamma;
        vector[n_persons] expected;
        vector[n_persons] effects;
        if (jonas) {
          score -= (is_trait ? theta_by_scale[t] : gamma_by_scale[c]) .* gamma_scale[ : , c]
                   + (is_trait ? theta_by_shift[t] : gamma_by_shift[c]) .* lift;
        }
        if (!is_trait) {
          for (u in first_trait[c] : first_trait[c + 1] - 1) {
            score -= gamma_by_theta[u] .* theta[ : , u];
          }
        }
        if (pooled) {
          sd = is_trait ? sd_theta[t] : sd_gamma[c];
          if (r > 1) {
            expected = centre(innovation[ : , 1 : r - 1] * (sd * factor[r, 1 : r - 1]'),
                              members[column]);
            score -= information .* expected;
            sd *= factor[r, r];
          }
        }
        effects = unpack_jacobian(centred_effects(
            segment(z, at_theta + (column - 1) * n_free, n_free), sd, information, score,
            members[column], pooled));
        if (pooled) {
          innovation[ : , r] = effects;
        }
        effects = pooled && r > 1 ? expected + sd * effects : sd * effects;
        if (is_trait) {
          theta[ : , t] = effects;
        } else {
          gamma[ : , c] = effects;
        }
      }
    }

    // The paper's priors centre nothing. Move along each direction that the likelihood cannot see.
    if (unpooled) {
      vector[n_traits] free_theta = segment(z, at_free[1], n_traits);
      vector[slopes * n_traits] free_alpha = z[at_free[2] : at_free[3] - 1];
      vector[tutz * n_styles] free_gamma = z[at_free[3] : at_free[4] - 1];
      vector[jonas * n_styles] free_scale = z[at_free[4] : at_free[5] - 1];
      vector[jonas * n_styles] free_shift = z[at_free[5] : at_free[6] - 1];
      vector[n_items] item_move = key .* free_theta[item_trait];
      for (t in 1 : n_traits) {
        if (jonas) {
          theta[ : , t] += free_theta[t] * gamma_scale[ : , trait_style[t]];
          jacobian += log(dot_product(theta_member[t], gamma_scale[ : , trait_style[t]]));
        } else {
          theta[ : , t] += free_theta[t];
        }
        if (slopes) {
          theta[ : , t] *= exp(-free_alpha[t]);
        }
      }
      if (slopes) {
        item_move .*= alpha;
        alpha .*= exp(free_alpha)[item_trait];
        jacobian += -n_persons * sum(free_alpha);
      }
      if (jonas) {
        item_move += free_shift[item_style];
      }
      beta = moved_thresholds(beta, item_move, tutz ? free_gamma : rep_vector(0, n_styles),
                              jonas ? exp(-free_scale) : rep_vector(1, n_styles), threshold_item,
                              threshold_style, weight);
      if (tutz) {
        for (c in 1 : n_styles) {
          if (jonas) {
            gamma[ : , c] += free_gamma[c] * gamma_scale[ : , c];
            jacobian += log(dot_product(gamma_member[c], gamma_scale[ : , c]));
          } else {
            gamma[ : , c] += free_gamma[c];
          }
        }
      }
      if (jonas) {
        for (c in 1 : n_styles) {
          int n_moved = first_threshold[first_item[first_trait[c + 1]]]
                        - first_threshold[first_item[first_trait[c]]] + n_persons;
          gamma_scale[ : , c] *= exp(free_scale[c]);
          gamma_shift[ : , c] = (gamma_shift[ : , c] + free_shift[c]) * exp(-free_scale[c]);
          jacobian += -n_moved * free_scale[c];
        }
      }
    }
  }
}
model {
  if (pooled) {
    // The effects took their normal priors as they were built.
    tau ~ normal(0, prior_tau);
    sd_item_location ~ normal(0, prior_item_location);
    sd_item_threshold ~ normal(0, prior_item_threshold);
    sd_log_alpha ~ normal(0, prior_alpha);
    sd_theta ~ normal(0, prior_theta);
    sd_gamma ~ normal(0, prior_gamma);
    sd_log_gamma_scale ~ normal(0, prior_scale);
    sd_gamma_shift ~ normal(0, prior_shift);
    for (c in 1 : n_styles) {
      partial[first_correlation[c] : first_correlation[c + 1] - 1]
        ~ lkj_partial(first_trait[c + 1] - first_trait[c] + tutz, prior_lkj);
    }
  } else {
    target += -dot_self(beta) / (2 * square(prior_beta));
    to_vector(theta) ~ normal(0, prior_theta);
    to_vector(gamma) ~ normal(0, prior_gamma);
    to_vector(gamma_shift) ~ normal(0, prior_shift);
    log(alpha) ~ log_unit_lognormal(prior_alpha);
    log(to_vector(gamma_scale)) ~ log_unit_lognormal(prior_scale);
  }
  // The profile counts gradient evaluations, those of the warm-up included.
  profile("likelihood") {
    target += ratings_log_lik(beta, alpha, theta, gamma, gamma_scale, gamma_shift, person, answer,
                              first_rating, first_threshold, item_trait, item_key, trait_style,
                              weight);
  }
}
generated quantities {
  // Below the diagonal, row by row, for each style column's traits and gamma.
  vector[n_correlations] correlation;
  for (c in 1 : pooled * n_styles) {
    int size = first_trait[c + 1] - first_trait[c] + tutz;
    int at = first_correlation[c];
    matrix[size, size] block = multiply_lower_tri_self_transpose(
        correlation_factor(partial[at : first_correlation[c + 1] - 1], size));
    for (r in 2 : size) {
      for (l in 1 : r - 1) {
        correlation[at] = block[r, l];
        at += 1;
      }
    }
  }
}
