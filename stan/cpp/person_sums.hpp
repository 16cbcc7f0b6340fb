// The functions of functions/person_sums.stan, with their gradients. Stan's autodiff would keep a
// record for each term of each person, which on a questionnaire costs more than the likelihood.
#pragma once

#include "analytic.hpp"

namespace mtirt {

// Some of an array's vectors as columns, in Stan's arena.
template <typename T>
auto columns(const std::vector<T>& vectors, int first, int n, int rows) {
  stan::arena_t<Eigen::Matrix<stan::scalar_type_t<T>, -1, -1>> kept(rows, n);
  for (int l = 0; l < n; ++l) std::copy_n(vectors[first - 1 + l].data(), rows, &kept(0, l));
  return kept;
}

inline void add_adjoint(const stan::math::var& x, double by) { x.vi_->adj_ += by; }
inline void add_adjoint(double, double) {}

}  // namespace mtirt

template <typename T, typename Weights, typename Member>
mtirt::VectorFrom<T> centred_sum(const std::vector<T>& terms_in, const Weights& weights_in,
                                 const Member& member_in, std::ostream*) {
  using namespace mtirt;
  using stan::math::value_of;
  [[maybe_unused]] const ArenaLoan<stan::scalar_type_t<T>> loan{};
  const int rows = member_in.size(), n = weights_in.size();
  const auto terms = columns(terms_in, 1, n, rows);
  Argument<Weights> weights(weights_in);
  const Vector share = member_in / member_in.sum();
  Vector sum = Eigen::VectorXd::Zero(rows);
  for (int l = 0; l < n; ++l) {
    for (int j = 0; j < rows; ++j) sum[j] += weights.value[l] * value_of(terms(j, l));
  }
  sum.array() -= sum.dot(share);
  return result_of<stan::scalar_type_t<T>>(sum, [=](double* by_result) mutable {
    Eigen::Map<Eigen::VectorXd> by(by_result, rows);
    by -= by.sum() * share;
    for (int l = 0; l < n; ++l) {
      double by_weight = 0;
      for (int j = 0; j < rows; ++j) {
        by_weight += by[j] * value_of(terms(j, l));
        add_adjoint(terms(j, l), by[j] * weights.value[l]);
      }
      weights.gradient[l] = by_weight;
    }
    weights.pass_back();
  });
}

template <typename X, typename Data, typename T>
mtirt::VectorFrom<T> less_products(const X& x_in, const std::vector<Data>& factors_in,
                                   const std::vector<T>& terms_in, int first, int last,
                                   std::ostream*) {
  using namespace mtirt;
  [[maybe_unused]] const ArenaLoan<stan::scalar_type_t<T>> loan{};
  const int rows = x_in.size(), n = std::max(0, last + 1 - first);
  const auto factors = columns(factors_in, first, n, rows);
  const auto terms = columns(terms_in, first, n, rows);
  const stan::arena_t<stan::plain_type_t<X>> x(x_in);
  Vector left = stan::math::value_of(x);
  for (int l = 0; l < n; ++l) {
    for (int j = 0; j < rows; ++j) left[j] -= factors(j, l) * stan::math::value_of(terms(j, l));
  }
  return result_of<stan::scalar_type_t<T>>(left, [=](double* by) {
    add_gradient(x, by);
    for (int l = 0; l < n; ++l) {
      for (int j = 0; j < rows; ++j) add_adjoint(terms(j, l), -factors(j, l) * by[j]);
    }
  });
}

// The arrays belong to the model, which outlives the reverse pass.
template <typename X, typename Data, typename Precisions>
mtirt::VectorFrom<Precisions> less_fractions(const X& x, const std::vector<Data>& above,
                                             const std::vector<Data>& below,
                                             const Precisions& precisions_in, int first,
                                             std::ostream*) {
  using namespace mtirt;
  [[maybe_unused]] const ArenaLoan<stan::scalar_type_t<Precisions>> loan{};
  Argument<Precisions> precisions(precisions_in);
  const Data *const tops = &above[first - 1], *const bottoms = &below[first - 1];
  const int rows = x.size(), n = precisions_in.size();
  Vector left = x;
  for (int l = 0; l < n; ++l) {
    left.array() -= tops[l].array() / (bottoms[l].array() + precisions.value[l]);
  }
  return result_of<stan::scalar_type_t<Precisions>>(left, [=](double* by) mutable {
    for (int l = 0; l < n; ++l) {
      precisions.gradient[l] = (Eigen::Map<Eigen::ArrayXd>(by, rows) * tops[l].array() /
                                (bottoms[l].array() + precisions.value[l]).square()).sum();
    }
    precisions.pass_back();
  });
}
