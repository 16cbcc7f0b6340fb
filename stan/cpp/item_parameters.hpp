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
    const double log_density = thresholds.build(beta);
    double squares = 0, pulls = 0;
    for (int i = 0; i < thresholds.n_items; ++i) {
      const double unmoved = slopes ? std::exp(t.sd_slope * slopes->effects[i]) : 1;
      if (slopes) {
        alpha[i] = unmoved * slope;
        pulls += alpha_pull(i) * alpha_pull(i);
      }
      const double move = key[i] * t.move * unmoved + t.shift;
      for (int s = i * steps; beta_precision && s < (i + 1) * steps; ++s) {
        beta[s] = (beta[s] + move + weight[s] * t.tilt) * t.stretch;
        squares += beta[s] * beta[s];
      }
    }
    const double unpooled_prior =
        -beta_precision * squares / 2 - (alpha_precision ? pulls / (2 * alpha_precision) : 0);
    return log_density + unpooled_prior + (slopes ? slopes->log_density : 0);
  }

  // Overwrites by_beta and by_alpha.
  TraitTerms reverse(double* __restrict by_beta, double* __restrict by_alpha, double by_density,
                     double* by_z, double* by_tau) const {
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
    const auto by_sds =
        thresholds.reverse(by_beta, by_density, by_z + at_threshold, by_tau + at_tau);
    by.sd_location = by_sds.location, by.sd_threshold = by_sds.threshold;
    return by;
  }
};

// All items. The `data` arguments belong to the model, which outlives the reverse pass.
template <typename White, typename T, typename Terms>
class Items {
 public:
  Vector result;  // the thresholds, any slopes, and the log density

  template <typename Data, typename Matrix>
  Items(const White& white, const T& along, const T& tau, const Terms& by_trait, const Data& spread,
        const Matrix& directions, int slopes, int pooled, double prior_beta, double prior_alpha,
        const std::vector<int>& first_item, const std::vector<int>& first_threshold,
        const std::vector<int>& trait_tau, const std::vector<int>& item_key, const Data& weight,
        const Data& basis, const Data& beta_information, const Data& beta_score,
        const Data& location_by_threshold, const Data& alpha_information, const Data& alpha_score,
        const Data& item_member, std::ostream*)
      : result(weight.size() + slopes * item_key.size() + 1),
        n_traits_(trait_tau.size()),
        n_thresholds_(weight.size()),
        z_(white, along, spread, directions, 0, result.size() - 1 - slopes * n_traits_),
        tau_(tau),
        terms_(by_trait),
        traits_(in_arena<TraitItems>(n_traits_)) {
    const double beta_precision = pooled ? 0 : 1 / (prior_beta * prior_beta);
    const double alpha_precision = pooled ? 0 : 1 / (prior_alpha * prior_alpha);
    const double *next_basis = basis.data(), *const z = z_.value.data();
    double log_density = 0;
    for (int t = 0; t < n_traits_; ++t) {
      const int i = first_item[t] - 1, n = first_item[t + 1] - 1 - i;
      const int s = first_threshold[i] - 1, steps = first_threshold[i + 1] - 1 - s;
      const int at_slope_z = n_thresholds_ + i - t, at_tau = trait_tau[t] - 1;
      const TraitTerms* const own = reinterpret_cast<const TraitTerms*>(terms_.value.data()) + t;
      const Centred* centred = nullptr;
      if (slopes) {
        centred = ::new (in_arena<Centred>(1))
            Centred(n, z + at_slope_z, own->sd_slope, alpha_information.data() + i,
                    alpha_score.data() + i, item_member.data() + i, pooled);
      }
      traits_[t] = {{n, steps, pooled, own->sd_location, own->sd_threshold, z + s,
                     tau_.value.data() + at_tau, next_basis, beta_information.data() + s,
                     beta_score.data() + s, location_by_threshold.data() + s},
                    own, item_key.data() + i, weight.data() + s, beta_precision, alpha_precision,
                    result.data() + s, result.data() + n_thresholds_ + slopes * i, centred,
                    s, slopes * i, at_slope_z, at_tau};
      next_basis += std::ptrdiff_t{n} * steps * (steps - 1);
      log_density += traits_[t].build();
    }
    result[result.size() - 1] = log_density;
  }

  // Overwrites the derivatives by the result.
  void pass_back(double* by) {
    double* const by_z = in_arena<double>(z_.value.size());
    for (int t = 0; t < n_traits_; ++t) {
      const TraitItems& own = traits_[t];
      reinterpret_cast<TraitTerms*>(terms_.gradient.data())[t] =
          own.reverse(by + own.at_threshold, by + n_thresholds_ + own.at_item,
                      by[result.size() - 1], by_z, tau_.gradient.data());
    }
    z_.pass_back(by_z), tau_.pass_back(), terms_.pass_back();
  }

 private:
  int n_traits_, n_thresholds_;
  Unwhitened<White, T> z_;
  Argument<T> tau_;
  Argument<Terms> terms_;
  TraitItems* traits_;
};

}  // namespace mtirt

// For generated quantities, so it has no gradient.
template <typename... Arguments>
Eigen::VectorXd item_parameters(const Arguments&... arguments) {
  const mtirt::ArenaLoan<double> loan;
  return mtirt::Items(arguments...).result;
}
