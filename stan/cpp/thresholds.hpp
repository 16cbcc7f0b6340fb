// item_thresholds of functions/guided.stan, with its gradient.
#pragma once

#include <numeric>

#include "analytic.hpp"

namespace mtirt {

// One guided effect, sd * standardised, with what its reverse pass needs.
struct Guided {
  double shrink, score, standardised;

  static Guided from(double z, double sd, double information, double score) {
    const double shrink = 1 / std::sqrt(1 + information * sd * sd);
    return {shrink, score, shrink * (z + sd * shrink * score)};
  }

  struct Gradient {
    double z, sd, score;
  };
  Gradient reverse(double sd, double information, double by_effect, double by_density,
                   int with_prior) const {
    const double by_standardised = sd * by_effect - with_prior * by_density * standardised;
    const double squared = shrink * shrink;
    const double by_log_shrink = by_standardised * (standardised + sd * squared * score) + by_density;
    return {shrink * by_standardised,
            standardised * by_effect + squared * (by_standardised * score - by_log_shrink * information * sd),
            sd * squared * by_standardised};
  }
};

inline double dot(const double* a, const double* b, int n) {
  return std::inner_product(a, a + n, b, 0.0);
}

inline void add_scaled(double* to, const double* x, double factor, int n) {
  for (int s = 0; s < n; ++s) to[s] += factor * x[s];
}

}  // namespace mtirt

// The `data` arguments belong to the model, which outlives the reverse pass.
template <typename Z, typename Tau, typename Location, typename Threshold, typename Data>
mtirt::VectorFrom<Z, Tau, Location, Threshold> item_thresholds(
    const Z& z_in, const Tau& tau_in, const Location& location_in, const Threshold& threshold_in,
    const std::vector<int>& first_threshold_in, const std::vector<int>& item_task_in,
    const std::vector<int>& first_tau_in, const Data& basis_in, const Data& information_in,
    const Data& score_in, const Data& location_by_threshold_in, int with_prior, std::ostream*) {
  using namespace mtirt;
  using Result = VectorFrom<Z, Tau, Location, Threshold>;
  const auto z_kept = keep(z_in);
  const auto tau_kept = keep(tau_in);
  const auto location_kept = keep(location_in);
  const auto threshold_kept = keep(threshold_in);
  const Vector z = values(z_kept), tau = values(tau_kept);
  const Vector sd_location = values(location_kept), sd_threshold = values(threshold_kept);
  const int *first_threshold = first_threshold_in.data(), *item_task = item_task_in.data(),
            *first_tau = first_tau_in.data();
  const double *basis = basis_in.data(), *information = information_in.data(),
               *score = score_in.data(), *location_by_threshold = location_by_threshold_in.data();
  const int n = z.size(), n_items = item_task_in.size(), n_tasks = sd_location.size();

  Vector sd_joint(n_tasks), result(n + 1);
  for (int k = 0; k < n_tasks; ++k) {
    const int steps = first_tau[k + 1] - first_tau[k];
    sd_joint[k] = std::hypot(sd_location[k], sd_threshold[k] / std::sqrt(steps));
  }
  Guided* const effects = stan::math::ChainableStack::instance_->memalloc_.alloc_array<Guided>(n);
  const double* direction = basis;
  for (int i = 0; i < n_items; ++i) {
    const int k = item_task[i] - 1, a = first_threshold[i] - 1;
    const int steps = first_threshold[i + 1] - first_threshold[i];
    const double* mean = tau.data() + first_tau[k] - 1;
    double* built = result.data() + a;
    std::copy_n(mean, steps, built);
    for (int r = a + 1; r < a + steps; ++r, direction += steps) {
      const double left = score[r] - information[r] * dot(direction, mean, steps);
      effects[r] = Guided::from(z[r], sd_threshold[k], information[r], left);
      add_scaled(built, direction, sd_threshold[k] * effects[r].standardised, steps);
    }
    const double left = score[a] - dot(location_by_threshold + a, built, steps);
    effects[a] = Guided::from(z[a], sd_joint[k], information[a], left);
    for (int s = 0; s < steps; ++s) built[s] += sd_joint[k] * effects[a].standardised;
  }
  LogProduct shrinks;
  double squares = 0;
  for (int r = 0; r < n; ++r) {
    shrinks.multiply(effects[r].shrink);
    squares += effects[r].standardised * effects[r].standardised;
  }
  result[n] = shrinks.value() - with_prior * squares / 2;

  if constexpr (!stan::is_var<typename Result::Scalar>::value) {
    return result;
  } else {
    const stan::arena_t<Result> output = result;
    stan::math::reverse_pass_callback([=] {
      using Eigen::VectorXd;
      VectorXd by_beta = output.adj(), by_z(n), by_tau = VectorXd::Zero(tau.size());
      VectorXd by_joint = VectorXd::Zero(n_tasks), by_threshold = VectorXd::Zero(n_tasks);
      const double by_density = by_beta[n];
      const double* direction = basis;
      for (int i = 0; i < n_items; ++i) {
        const int k = item_task[i] - 1, a = first_threshold[i] - 1;
        const int steps = first_threshold[i + 1] - first_threshold[i];
        double *by_built = by_beta.data() + a, *by_mean = by_tau.data() + first_tau[k] - 1;
        const double by_location = std::accumulate(by_built, by_built + steps, 0.0);
        auto by = effects[a].reverse(sd_joint[k], information[a], by_location, by_density, with_prior);
        by_z[a] = by.z;
        by_joint[k] += by.sd;
        add_scaled(by_built, location_by_threshold + a, -by.score, steps);
        add_scaled(by_mean, by_built, 1, steps);
        for (int r = a + 1; r < a + steps; ++r, direction += steps) {
          by = effects[r].reverse(sd_threshold[k], information[r], dot(direction, by_built, steps),
                                  by_density, with_prior);
          by_z[r] = by.z;
          by_threshold[k] += by.sd;
          add_scaled(by_mean, direction, -information[r] * by.score, steps);
        }
      }
      VectorXd by_sd_location(n_tasks);
      for (int k = 0; k < n_tasks; ++k) {
        const double per_sd = by_joint[k] / sd_joint[k];
        by_sd_location[k] = per_sd * sd_location[k];
        by_threshold[k] += per_sd * sd_threshold[k] / (first_tau[k + 1] - first_tau[k]);
      }
      add_gradient(z_kept, by_z.data());
      add_gradient(tau_kept, by_tau.data());
      add_gradient(location_kept, by_sd_location.data());
      add_gradient(threshold_kept, by_threshold.data());
    });
    return output;
  }
}
