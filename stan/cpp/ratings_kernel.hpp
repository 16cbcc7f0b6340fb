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
    std::vector<double> scratch((kBatch + 2) * kLanes * (most + 1));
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
  static constexpr int kBatch = 16;

  struct Tile {
    Lanes theta, scale;
    Mask answer, live;
    int row[kLanes];
  };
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
  // Short separate passes over a batch keep several tiles in flight; one long pass would stall.
  template <bool Factored>
  MTIRT_INLINE void add_item(int i, const double* rows, double* scratch, Sums& outer) const {
    const int steps = n_thresholds(i), first = data_.first_threshold[i] - 1;
    const double *beta = value_.beta + first, *weight = data_.weight + first;
    const double slope = data_.key[i] * value_.alpha[i];
    const int *const who = data_.person, *const said = data_.answer;
    double* const row_gradients = gradient_.persons + offset(i);
    Lanes* const beta_gradient = reinterpret_cast<Lanes*>(scratch);
    double* const exp_minus_beta = scratch + kLanes * steps;
    Lanes* const masses = beta_gradient + 2 * steps;  // unnormalised, by tile and category
    for (int s = 0; s < steps; ++s) {
      beta_gradient[s] = all(0);
      if (Factored) exp_minus_beta[s] = -beta[s];
    }
    for (int s = 0; Factored && s < steps; s += kLanes) {
      store(exp_minus_beta + s, exp_bounded(load(exp_minus_beta + s)));  // spare lanes are not read
    }
    Sums sums = outer;
    Lanes slope_gradient = all(0);
    Tile tiles[kBatch];

    const int end = data_.first_rating[i + 1] - 1;
    for (int start = data_.first_rating[i] - 1; start < end; start += kLanes * kBatch) {
      const int n_tiles = std::min(kBatch, (end - start + kLanes - 1) / kLanes);
      for (int t = 0, n = start; t < n_tiles; ++t, n += kLanes) {
        Tile& tile = tiles[t];
        // Lanes past the end repeat the last rating and are masked out.
        const bool full = n + kLanes <= end;
        const int n1 = full ? n + 1 : std::min(n + 1, end - 1);
        const int n2 = full ? n + 2 : std::min(n + 2, end - 1), n3 = full ? n + 3 : end - 1;
        tile.live = Mask{0, 1, 2, 3} < Mask{end - n, end - n, end - n, end - n};
        tile.answer = tile.live & Mask{said[n], said[n1], said[n2], said[n3]};
        tile.row[0] = kLanes * (who[n] - 1), tile.row[1] = kLanes * (who[n1] - 1);
        tile.row[2] = kLanes * (who[n2] - 1), tile.row[3] = kLanes * (who[n3] - 1);
        Lanes theta = load(rows + tile.row[0]), gamma = load(rows + tile.row[1]),
              scale = load(rows + tile.row[2]), lift = load(rows + tile.row[3]);
        transpose(theta, gamma, scale, lift);
        const Lanes base = Factored ? slope * theta : slope * theta + lift;
        tile.theta = theta, tile.scale = scale;
        Lanes* const mass = masses + t * (steps + 1);
        Lanes logit = all(0), peak = all(0), observed = all(0);
        for (int s = 0; s < steps; ++s) {
          const Lanes step = base + weight[s] * gamma - (Factored ? all(beta[s]) : scale * beta[s]);
          observed += where(tile.answer > Mask{s, s, s, s}, step);
          if (!Factored) {
            mass[s + 1] = logit += step;
            peak = larger(peak, logit);
          }
        }
        if (Factored) {
          mass[0] = base + weight[0] * gamma;
          sums.logits += observed;
        } else {
          mass[0] = larger(-peak, all(-700));
          for (int s = 1; s <= steps; ++s) mass[s] = larger(mass[s] - peak, all(-700));
          sums.logits += observed - where(tile.live, peak);
        }
      }

      const int stride = Factored ? steps + 1 : 1;
      for (int m = 0; m < n_tiles * (steps + 1); m += stride) masses[m] = exp_bounded(masses[m]);

      for (int t = 0; t < n_tiles; ++t) {
        Lanes* const mass = masses + t * (steps + 1);
        Lanes normaliser = Factored ? all(1) : mass[0], odds = mass[0], running = all(1);
        for (int s = 0; s < steps; ++s) {
          if (Factored) {
            mass[s + 1] = running *= odds * exp_minus_beta[s];
            odds *= tiles[t].scale;
          }
          normaliser += mass[s + 1];
        }
        sums.normalisers.add_log_of(tiles[t].live != 0 ? normaliser : all(1));
        mass[0] = where(tiles[t].live, 1.0 / normaliser);
      }

      // The derivative by a step's log odds is [answer reaches it] - P(answer reaches it).
      for (int t = 0; t < n_tiles; ++t) {
        const Tile& tile = tiles[t];
        const Lanes* const mass = masses + t * (steps + 1);
        const Lanes inverse = mass[0], scale = tile.scale;
        const Mask answer = tile.answer;
        Lanes tail = all(0), by_base = all(0), by_gamma = all(0), by_scale = all(0);
        for (int s = steps - 1; s >= 0; --s) {
          tail += mass[s + 1];
          const Lanes residual = where(answer > Mask{s, s, s, s}, all(1)) - tail * inverse;
          by_base += residual;
          by_gamma += weight[s] * residual;
          if (!Factored) by_scale -= beta[s] * residual;
          beta_gradient[s] += Factored ? residual : scale * residual;
        }
        slope_gradient += by_base * tile.theta;
        Lanes by_theta = slope * by_base;
        transpose(by_theta, by_gamma, by_scale, by_base);
        add_to(row_gradients + tile.row[0], by_theta);
        add_to(row_gradients + tile.row[1], by_gamma);
        add_to(row_gradients + tile.row[2], by_scale);
        add_to(row_gradients + tile.row[3], by_base);
      }
    }

    outer = sums;
    gradient_.alpha[i] = data_.key[i] * total(slope_gradient);
    for (int s = 0; s < steps; ++s) gradient_.beta[first + s] = -total(beta_gradient[s]);
  }

  const Ratings data_;
  const Parameters value_, gradient_;
  const bool has_scale_;
};

}  // namespace mtirt
