// item_parameters of functions/items.stan, with its gradient. Items have most of the parameters, so
// none of the steps between the sampler's coordinates and the result is left to Stan's autodiff.
#pragma once

#include "centred.hpp"
#include "thresholds.hpp"
#include "unwhiten.hpp"

namespace mtirt {

// A column of `by_trait`, or its gradient.
struct TraitTerms {
  double sd_location, sd_threshold, sd_slope, move, log_slope, shift, tilt, stretch;
};

// The items of one trait. Arrays start at its first item.
struct TraitItems {
  Thresholds thresholds;
  const TraitTerms* terms;
  const int* key;
  const double* weight;
  double beta_precision, alpha_precision;
  double *beta, *alpha;
  const Centred* slopes;  // null in a model without them
  int at_threshold, at_item, at_slope_z, at_tau;

  // The distance of log alpha from its prior mean, in the unpooled prior's variances.
  double alpha_pull(int i) const {
    const double log_alpha = terms->sd_slope * slopes->effects[i] + terms->log_slope;
    return alpha_precision ? alpha_precision * log_alpha + 0.5 : 0;
  }

  double build() {
    const int steps = thresholds.n_steps;
    const TraitTerms t = *terms;
    const double slope = std::exp(t.log_slope);
    double log_density = thresholds.build(beta), squares = 0;
    for (int i = 0; i < thresholds.n_items; ++i) {
      const double unmoved = slopes ? std::exp(t.sd_slope * slopes->effects[i]) : 1;
      if (slopes) {
        alpha[i] = unmoved * slope;
        if (alpha_precision) log_density -= alpha_pull(i) * alpha_pull(i) / (2 * alpha_precision);
      }
      const double move = key[i] * t.move * unmoved + t.shift;
      for (int s = i * steps; beta_precision && s < (i + 1) * steps; ++s) {
        beta[s] = (beta[s] + move + weight[s] * t.tilt) * t.stretch;
        squares += beta[s] * beta[s];
      }
    }
    return log_density - beta_precision * squares / 2 + (slopes ? slopes->log_density : 0);
  }

  // Overwrites by_beta and by_alpha.
  TraitTerms reverse(double* by_beta, double* by_alpha, double by_density, double* by_z,
                     double* by_tau) const {
    const int steps = thresholds.n_steps;
    const TraitTerms t = *terms;
    const double per_slope = std::exp(-t.log_slope);
    TraitTerms by{};
    for (int i = 0; i < thresholds.n_items; ++i) {
      double by_move = 0;
      for (int s = i * steps; beta_precision && s < (i + 1) * steps; ++s) {
        const double by_moved = by_beta[s] - by_density * beta_precision * beta[s];
        by.stretch += by_moved * beta[s];
        by_move += by_beta[s] = by_moved * t.stretch;
        by.tilt += by_beta[s] * weight[s];
      }
      const double by_trait_move = by_move * key[i] * (slopes ? alpha[i] * per_slope : 1);
      by.shift += by_move;
      by.move += by_trait_move;
      if (slopes) {
        const double by_log_alpha = by_alpha[i] * alpha[i] - by_density * alpha_pull(i);
        const double by_log_unmoved = by_log_alpha + by_trait_move * t.move;
        by.log_slope += by_log_alpha;
        by.sd_slope += by_log_unmoved * slopes->effects[i];
        by_alpha[i] = by_log_unmoved * t.sd_slope;
      }
    }
    by.stretch /= t.stretch;
    if (slopes) {
      by.sd_slope += slopes->reverse(by_alpha, by_density, by_z + at_slope_z, nullptr, nullptr);
    }
    const auto by_sds = thresholds.reverse(by_beta, by_density, by_z + at_threshold, by_tau + at_tau);
    by.sd_location = by_sds.location, by.sd_threshold = by_sds.threshold;
    return by;
  }
};

}  // namespace mtirt

// The `data` arguments belong to the model, which outlives the reverse pass.
template <typename White, typename T, typename Terms, typename Data, typename Matrix>
mtirt::VectorFrom<White> item_parameters(
    const White& white, const T& along, const Data& spread, const Matrix& directions, const T& tau_in,
    const Terms& by_trait, int slopes, int pooled, double prior_beta, double prior_alpha,
    const std::vector<int>& first_item, const std::vector<int>& first_threshold,
    const std::vector<int>& trait_tau, const std::vector<int>& item_key, const Data& weight,
    const Data& basis, const Data& beta_information, const Data& beta_score,
    const Data& location_by_threshold, const Data& alpha_information, const Data& alpha_score,
    const Data& item_member, std::ostream*) {
  using namespace mtirt;
  const int n_traits = trait_tau.size(), n_items = item_key.size(), n_thresholds = weight.size();
  const int n_results = n_thresholds + slopes * n_items;
  Unwhitened z(white, along, spread, directions, 0, n_results - slopes * n_traits);
  Argument<T> tau(tau_in);
  Argument<Terms> terms(by_trait);
  Vector result(n_results + 1);
  result[n_results] = 0;

  TraitItems* const traits = in_arena<TraitItems>(n_traits);
  const double* next_basis = basis.data();
  for (int t = 0; t < n_traits; ++t) {
    const int i = first_item[t] - 1, n = first_item[t + 1] - 1 - i;
    const int s = first_threshold[i] - 1, steps = first_threshold[i + 1] - 1 - s;
    const int at_slope_z = n_thresholds + i - t, at_tau = trait_tau[t] - 1;
    const TraitTerms* const own = reinterpret_cast<const TraitTerms*>(terms.value.data()) + t;
    const Centred* const centred =
        !slopes ? nullptr
                : ::new (in_arena<Centred>(1))
                      Centred(n, z.value.data() + at_slope_z, own->sd_slope, alpha_information.data() + i,
                              alpha_score.data() + i, item_member.data() + i, pooled);
    traits[t] = {{n, steps, pooled, own->sd_location, own->sd_threshold, z.value.data() + s,
                  tau.value.data() + at_tau, next_basis, beta_information.data() + s,
                  beta_score.data() + s, location_by_threshold.data() + s},
                 own, item_key.data() + i, weight.data() + s,
                 pooled ? 0 : 1 / (prior_beta * prior_beta), pooled ? 0 : 1 / (prior_alpha * prior_alpha),
                 result.data() + s, result.data() + n_thresholds + slopes * i, centred,
                 s, slopes * i, at_slope_z, at_tau};
    next_basis += std::ptrdiff_t{n} * steps * (steps - 1);
    result[n_results] += traits[t].build();
  }

  return result_of<stan::scalar_type_t<White>>(result, [=](double* by) mutable {
    double* const by_z = in_arena<double>(z.value.size());
    for (int t = 0; t < n_traits; ++t) {
      reinterpret_cast<TraitTerms*>(terms.gradient.data())[t] =
          traits[t].reverse(by + traits[t].at_threshold, by + n_thresholds + traits[t].at_item,
                            by[n_results], by_z, tau.gradient.data());
    }
    z.pass_back(by_z), tau.pass_back(), terms.pass_back();
  });
}
