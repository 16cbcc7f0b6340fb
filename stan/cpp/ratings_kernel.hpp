// The log likelihood of all ratings and its gradient, four ratings at a time.
#pragma once

#include <algorithm>
#include <limits>
#include <vector>

#include "lanes.hpp"

namespace mtirt {

// The ratings sorted by item. Indices count from 1, as in Stan; answers count from 0.
struct Ratings {
  int n_items, n_persons, n_traits;
  const int *person, *answer;
  const int *first_rating, *first_threshold;  // one more entry than there are items
  const int *trait, *key;
  const double* weight;  // of gamma at each threshold; falls by 1 from one to the next
};

// Values, or gradients in the same layout. `persons` has a row of four for each trait and person:
// theta, gamma, scale, and scale * shift.
struct Parameters {
  double *beta, *alpha, *persons;
};

class RatingsKernel {
 public:
  RatingsKernel(const Ratings& data, const Parameters& value, const Parameters& gradient,
                bool has_scale)
      : data_(data), value_(value), gradient_(gradient), has_scale_(has_scale) {}

  MTIRT_INLINE double operator()() const {
    int most = 0;
    for (int i = 0; i < data_.n_items; ++i) most = std::max(most, n_thresholds(i));
    std::vector<double> scratch(3 * kLanes * (most + 1));
    std::vector<double> factored_rows(has_scale_ ? 0 : kLanes * data_.n_persons);
    Sums sums;
    Reach reach;
    for (int i = 0, trait = 0; i < data_.n_items; ++i) {
      if (data_.trait[i] != trait) {
        trait = data_.trait[i];
        if (!has_scale_) reach = factor_rows(value_.persons + offset(i), factored_rows.data());
      }
      if (!has_scale_ && cannot_overflow(i, reach)) {
        add_item<true>(i, factored_rows.data(), scratch.data(), sums);
      } else {
        add_item<false>(i, value_.persons + offset(i), scratch.data(), sums);
      }
    }
    return total(sums.logits) - sums.normalisers.value();
  }

 private:
  struct Sums {
    Lanes logits = {0, 0, 0, 0};
    LogSum normalisers;
  };
  struct Reach {
    double theta = 0, gamma = 0;
  };

  int n_thresholds(int i) const { return data_.first_threshold[i + 1] - data_.first_threshold[i]; }
  std::ptrdiff_t offset(int i) const {
    return std::ptrdiff_t{kLanes} * data_.n_persons * (data_.trait[i] - 1);
  }

  // Without a scale, its place in the row holds exp(-gamma).
  MTIRT_INLINE Reach factor_rows(const double* rows, double* factored) const {
    Reach reach;
    for (int j = 0; j < data_.n_persons; ++j, rows += kLanes, factored += kLanes) {
      store(factored, Lanes{rows[0], rows[1], rows[1] == 0 ? 1 : std::exp(-rows[1]), 0});
      reach.theta = std::max(reach.theta, std::abs(rows[0]));
      reach.gamma = std::max(reach.gamma, std::abs(rows[1]));
    }
    return reach;
  }

  MTIRT_INLINE bool cannot_overflow(int i, const Reach& reach) const {
    double bound = n_thresholds(i) * value_.alpha[i] * reach.theta + reach.gamma;
    for (int s = data_.first_threshold[i] - 1; s < data_.first_threshold[i + 1] - 1; ++s) {
      bound += std::abs(value_.beta[s]) + std::abs(data_.weight[s]) * reach.gamma;
    }
    return bound < 600;
  }

  // Factored: the odds of each step are a product, which costs one exp a rating.
  // Otherwise: a softmax less its largest logit, which holds for any finite parameters.
  template <bool Factored>
  MTIRT_INLINE void add_item(int i, const double* rows, double* scratch, Sums& outer) const {
    const int steps = n_thresholds(i), first = data_.first_threshold[i] - 1;
    const double *beta = value_.beta + first, *weight = data_.weight + first;
    const double slope = data_.key[i] * value_.alpha[i];
    double* const row_gradients = gradient_.persons + offset(i);
    double* const mass = scratch;  // unnormalised probability of categories 1..K-1
    double* const beta_gradient = mass + kLanes * steps;
    double* const exp_minus_beta = beta_gradient + kLanes * steps;
    std::fill_n(beta_gradient, kLanes * steps, 0.0);
    if (Factored) {
      for (int s = 0; s < steps; s += kLanes) {
        Lanes some = all(0);
        for (int l = 0; l < kLanes && s + l < steps; ++l) some[l] = -beta[s + l];
        store(exp_minus_beta + s, exp_bounded(some));
      }
    }
    Sums sums = outer;
    Lanes slope_gradient = all(0);

    const int end = data_.first_rating[i + 1] - 1;
    for (int n = data_.first_rating[i] - 1; n < end; n += kLanes) {
      // Lanes past the end repeat the last rating and are masked out.
      const int n1 = std::min(n + 1, end - 1), n2 = std::min(n + 2, end - 1),
                n3 = std::min(n + 3, end - 1);
      const Mask live = Lanes{0, 1, 2, 3} < all(end - n);
      const int *who = data_.person, *said = data_.answer;
      const int at0 = kLanes * (who[n] - 1), at1 = kLanes * (who[n1] - 1),
                at2 = kLanes * (who[n2] - 1), at3 = kLanes * (who[n3] - 1);
      const Mask answer = live & Mask{said[n], said[n1], said[n2], said[n3]};
      Lanes theta = load(rows + at0), gamma = load(rows + at1), scale = load(rows + at2),
            shift = load(rows + at3);
      transpose(theta, gamma, scale, shift);
      const Lanes base = Factored ? slope * theta : slope * theta + shift;

      Lanes normaliser = all(1), peak = all(0);
      if (Factored) {
        Lanes odds = exp_bounded(base + weight[0] * gamma), running = all(1);
        for (int s = 0; s < steps; ++s) {
          running *= odds * exp_minus_beta[s];
          odds *= scale;
          normaliser += running;
          store(mass + kLanes * s, running);
        }
      } else {
        Lanes logit = all(0);
        for (int s = 0; s < steps; ++s) {
          logit += base - scale * beta[s] + weight[s] * gamma;
          peak = larger(peak, logit);
          store(mass + kLanes * s, logit);
        }
        normaliser = exp_bounded(larger(-peak, all(-700)));
        for (int s = 0; s < steps; ++s) {
          const Lanes share = exp_bounded(larger(load(mass + kLanes * s) - peak, all(-700)));
          normaliser += share;
          store(mass + kLanes * s, share);
        }
        sums.logits -= where(live, peak);
      }
      sums.normalisers.add_log_of(live ? normaliser : all(1));

      // The derivative by a step's log odds is [answer reaches it] - P(answer reaches it).
      const Lanes inverse = where(live, 1.0 / normaliser);
      Lanes tail = all(0), by_base = all(0), by_gamma = all(0), by_scale = all(0);
      for (int s = steps - 1; s >= 0; --s) {
        const Mask reached = answer > Mask{s, s, s, s};
        const Lanes cost = Factored ? all(beta[s]) : scale * beta[s];
        sums.logits += where(reached, base - cost + weight[s] * gamma);
        tail += load(mass + kLanes * s);
        const Lanes residual = where(reached, all(1)) - tail * inverse;
        by_base += residual;
        by_gamma += weight[s] * residual;
        if (!Factored) by_scale -= beta[s] * residual;
        add_to(beta_gradient + kLanes * s, Factored ? residual : scale * residual);
      }
      slope_gradient += by_base * theta;
      Lanes by_theta = slope * by_base;
      transpose(by_theta, by_gamma, by_scale, by_base);
      add_to(row_gradients + at0, by_theta);
      add_to(row_gradients + at1, by_gamma);
      add_to(row_gradients + at2, by_scale);
      add_to(row_gradients + at3, by_base);
    }

    outer = sums;
    gradient_.alpha[i] = data_.key[i] * total(slope_gradient);
    for (int s = 0; s < steps; ++s) {
      gradient_.beta[first + s] = -total(load(beta_gradient + kLanes * s));
    }
  }

  const Ratings data_;
  const Parameters value_, gradient_;
  const bool has_scale_;
};

}  // namespace mtirt
