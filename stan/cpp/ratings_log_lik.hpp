// Stan's view of the ratings kernel. functions/likelihood.stan states the same function plainly.
#pragma once

#include "analytic.hpp"
#include "ratings_kernel.hpp"

template <typename Beta, typename Alpha, typename Theta, typename Gamma, typename Scale,
          typename Shift, typename Weight>
stan::return_type_t<Beta, Alpha, Theta, Gamma, Scale, Shift> ratings_log_lik(
    const Beta& beta_in, const Alpha& alpha_in, const Theta& theta_in, const Gamma& gamma_in,
    const Scale& scale_in, const Shift& shift_in, const std::vector<int>& person,
    const std::vector<int>& answer, const std::vector<int>& first_rating,
    const std::vector<int>& first_threshold, const std::vector<int>& item_trait,
    const std::vector<int>& item_key, const std::vector<int>& trait_style, const Weight& weight,
    std::ostream*) {
  using namespace mtirt;
  const auto beta = keep(beta_in), alpha = keep(alpha_in);
  const auto theta = keep(theta_in), gamma = keep(gamma_in);
  const auto scale = keep(scale_in), shift = keep(shift_in);
  const int n_items = item_trait.size(), n_persons = theta.rows(), n_traits = theta.cols();
  const bool has_gamma = gamma.size() > 0, has_scale = scale.size() > 0;

  auto beta_value = values(beta);
  auto alpha_value = alpha.size() ? values(alpha) : keep(Eigen::VectorXd::Ones(n_items));
  const auto theta_value = values(theta), gamma_value = values(gamma);
  const auto scale_value = values(scale), shift_value = values(shift);
  auto rows = zeros(kLanes, n_persons * n_traits);
  for (int t = 0; t < n_traits; ++t) {
    for (int j = 0, c = trait_style[t] - 1; j < n_persons; ++j) {
      rows.col(t * n_persons + j) << theta_value(j, t), has_gamma ? gamma_value(j, c) : 0.0,
          has_scale ? scale_value(j, c) : 1.0,
          has_scale ? scale_value(j, c) * shift_value(j, c) : 0.0;
    }
  }
  // Beyond this the logits themselves could overflow. The sampler treats the point as impossible.
  const double size = rows.cwiseAbs().sum() + beta_value.cwiseAbs().sum() + alpha_value.sum();
  if (!(size < 1e100)) return -std::numeric_limits<double>::infinity();

  auto by_beta = zeros(beta.size()), by_alpha = zeros(n_items), by_rows = zeros(kLanes, rows.cols());
  const Ratings data{n_items,           n_persons,       n_traits,
                     person.data(),     answer.data(),   first_rating.data(),
                     first_threshold.data(), item_trait.data(), item_key.data(),
                     weight.data()};
  const double log_lik = run_on_best_lanes(
      RatingsKernel(data, {beta_value.data(), alpha_value.data(), rows.data()},
                    {by_beta.data(), by_alpha.data(), by_rows.data()}, has_scale));

  if constexpr (std::is_same_v<stan::return_type_t<Beta, Theta>, double>) {
    return log_lik;
  } else {
    auto by_theta = zeros(n_persons, n_traits), by_gamma = zeros(n_persons, gamma.cols());
    auto by_scale = zeros(n_persons, scale.cols()), by_shift = zeros(n_persons, shift.cols());
    for (int t = 0; t < n_traits; ++t) {
      for (int j = 0, c = trait_style[t] - 1; j < n_persons; ++j) {
        const double* by = &by_rows.coeffRef(0, t * n_persons + j);
        by_theta(j, t) = by[0];
        if (has_gamma) by_gamma(j, c) += by[1];
        if (has_scale) {
          by_scale(j, c) += by[2] + shift_value(j, c) * by[3];
          by_shift(j, c) += scale_value(j, c) * by[3];
        }
      }
    }
    return stan::math::make_callback_var(log_lik, [=](auto& result) {
      add_gradient(beta, by_beta.data(), result.adj());
      add_gradient(alpha, by_alpha.data(), result.adj());
      add_gradient(theta, by_theta.data(), result.adj());
      add_gradient(gamma, by_gamma.data(), result.adj());
      add_gradient(scale, by_scale.data(), result.adj());
      add_gradient(shift, by_shift.data(), result.adj());
    });
  }
}
