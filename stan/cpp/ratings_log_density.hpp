// Stan's view of the ratings kernel. functions/items.stan states the same function plainly.
#pragma once

#include "item_parameters.hpp"
#include "ratings_kernel.hpp"
#include "workers.hpp"

namespace mtirt {

// Runs of items are summed apart and then in order, so the number of threads cannot change a digit.
inline double sum_over_runs(const RatingsKernel& whole, const std::vector<int>& first_in_run,
                            int threads) {
  const int n_runs = first_in_run.size() - 1, n_values = kTerms * padded(whole.data.n_persons);
  double* const shared = in_arena<double>(std::size_t(n_runs) * n_values);
  std::vector<double> log_liks(n_runs);
  Workers::share(threads, n_runs, [&](int run) {
    RatingsKernel kernel = whole;
    kernel.first_item = first_in_run[run] - 1, kernel.end_item = first_in_run[run + 1] - 1;
    kernel.first_trait_gradient = shared + std::size_t(run) * n_values;
    std::fill_n(kernel.first_trait_gradient, n_values, 0.0);
    log_liks[run] = run_on_best_lanes(kernel);
  });
  double log_lik = 0;
  for (int run = 0; run < n_runs; ++run) {
    const std::size_t trait = whole.data.trait[first_in_run[run] - 1] - 1;
    Eigen::Map<Eigen::VectorXd>(whole.gradient.persons + trait * n_values, n_values) +=
        Eigen::Map<Eigen::VectorXd>(shared + std::size_t(run) * n_values, n_values);
    log_lik += log_liks[run];
  }
  return log_lik;
}

}  // namespace mtirt

// The items' parameters pass from their coordinates to the kernel and back as plain numbers.
template <typename Persons, typename Data, typename... ItemArguments>
stan::scalar_type_t<Persons> ratings_log_density(
    const Persons& theta_in, const Persons& gamma_in, const Persons& scale_in,
    const Persons& shift_in, const std::vector<int>& person, const std::vector<int>& answer,
    const std::vector<int>& first_rating, const std::vector<int>& first_threshold,
    const std::vector<int>& item_trait, const std::vector<int>& item_key,
    const std::vector<int>& trait_style, const Data& weight, const Data& reached,
    const std::vector<int>& family, const Data& cell, const std::vector<int>& first_in_run,
    int threads, const ItemArguments&... item_arguments) {
  using namespace mtirt;
  [[maybe_unused]] const ArenaLoan<stan::scalar_type_t<Persons>> loan{};
  Items items(item_arguments...);
  Argument<Persons> theta(theta_in), gamma(gamma_in), scale(scale_in), shift(shift_in);
  const int n_items = item_trait.size(), n_persons = theta_in.rows(), n_traits = theta_in.cols();
  const int n_thresholds = weight.size(), n_values = items.result.size() - 1;
  const bool has_slopes = n_values > n_thresholds;
  const bool has_midpoint = gamma_in.size(), has_stretch = scale_in.size();
  const bool has_shift = shift_in.size(), moves_thresholds = has_stretch || has_shift;
  if (absurd(items.result.head(n_values), theta.value, gamma.value, scale.value, shift.value)) {
    return -HUGE_VAL;
  }

  const Vector lift =
      has_stretch && has_shift ? Vector(scale.value.cwiseProduct(shift.value)) : shift.value;
  const Vector exp_minus_gamma =
      (-gamma.value.head(moves_thresholds ? 0 : gamma_in.size())).array().exp().matrix();
  auto persons = zeros(padded(n_persons), kTerms * n_traits);
  auto by_persons = zeros(persons.rows(), persons.cols());
  const auto style_of = [&](auto& values, int t) {
    return values.segment((trait_style[t] - 1) * n_persons, n_persons);
  };
  for (int t = 0; t < n_traits; ++t) {
    auto own = persons.block(0, kTerms * t, n_persons, kTerms);
    own.col(kTheta) = theta.value.segment(t * n_persons, n_persons);
    if (has_midpoint) own.col(kGamma) = style_of(gamma.value, t);
    if (has_shift) own.col(kLift) = style_of(lift, t);
    if (has_stretch) {
      own.col(kScale) = style_of(scale.value, t);
    } else if (has_midpoint && !moves_thresholds) {
      own.col(kScale) = style_of(exp_minus_gamma, t);
    } else {
      own.col(kScale).setOnes();
    }
  }
  const auto largest = [](const Vector& x, double if_absent) {
    return x.size() ? x.cwiseAbs().maxCoeff() : if_absent;
  };

  Vector ones = Eigen::VectorXd::Ones(has_slopes ? 0 : n_items);
  Vector by_items(n_thresholds + n_items + 1);
  double* const beta = items.result.data();
  const RatingsKernel kernel{
      {n_items, n_persons, person.data(), answer.data(), first_rating.data(),
       first_threshold.data(), item_trait.data(), item_key.data(), weight.data(), reached.data(),
       family.data(), cell.size() ? cell.data() : nullptr},
      {beta, has_slopes ? beta + n_thresholds : ones.data(), persons.data()},
      {by_items.data(), by_items.data() + n_thresholds, by_persons.data()},
      moves_thresholds,
      {largest(theta.value, 0), largest(gamma.value, 0), largest(scale.value, 1),
       largest(lift, 0)}};
  const double log_density = beta[n_values] + sum_over_runs(kernel, first_in_run, threads);

  if constexpr (!stan::is_var<stan::scalar_type_t<Persons>>::value) {
    return log_density;
  } else {
    for (int t = 0; t < n_traits; ++t) {
      const auto by = by_persons.block(0, kTerms * t, n_persons, kTerms);
      theta.gradient.segment(t * n_persons, n_persons) = by.col(kTheta);
      if (has_midpoint) style_of(gamma.gradient, t) += by.col(kGamma);
      if (has_stretch && has_shift) {
        style_of(scale.gradient, t) +=
            by.col(kScale) + style_of(shift.value, t).cwiseProduct(by.col(kLift));
        style_of(shift.gradient, t) += style_of(scale.value, t).cwiseProduct(by.col(kLift));
      } else if (moves_thresholds) {
        style_of((has_stretch ? scale : shift).gradient, t) += by.col(has_stretch ? kScale : kLift);
      }
    }
    return stan::math::make_callback_var(log_density, [=](auto& result) mutable {
      by_items[n_values] = 1;
      by_items *= result.adj();
      items.pass_back(by_items.data());
      for (const auto* each : {&theta, &gamma, &scale, &shift}) each->pass_back(result.adj());
    });
  }
}
