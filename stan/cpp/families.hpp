// The graded and the tree likelihood of functions/families.stan for one item, with their gradients.
// Each rating needs only a few logistic functions, so plain loops serve.
#pragma once

#include <cmath>
#include <vector>

#include "rating_batch.hpp"

namespace mtirt {

// A sum of log probabilities that takes one logarithm for many of them.
struct LogProduct {
  double sum = 0, product = 1;

  void times(double factor) {
    product *= factor;
    if (product < 1e-100) sum += std::log(product), product = 1;
  }
  // Adds the log of logistic(x), and returns its derivative.
  double add_logistic(double x) {
    const double small = std::exp(-std::abs(x)), large = 1 / (1 + small);
    sum += std::min(x, 0.0);
    times(large);
    return x > 0 ? small * large : large;
  }
  double value() const { return sum + std::log(product); }
};

// `one` is given a rating's number, level, scale and gamma, and sets the derivatives by the three.
template <typename One>
void for_each_rating(const Item& item, bool has_scale, One one) {
  double by_slope = 0;
  for (int n = 0; n < item.n_ratings; ++n) {
    const double* const own = item.persons + item.person[n] - 1;
    double* const by = item.by_persons + item.person[n] - 1;
    const double theta = own[kTheta * item.stride];
    double by_level = 0, by_scale = 0, by_gamma = 0;
    one(n, item.slope * theta + own[kLift * item.stride],
        has_scale ? own[kScale * item.stride] : 1, own[kGamma * item.stride], by_level, by_scale,
        by_gamma);
    by_slope += by_level * theta;
    by[kTheta * item.stride] += item.slope * by_level, by[kLift * item.stride] += by_level;
    by[kScale * item.stride] += by_scale, by[kGamma * item.stride] += by_gamma;
  }
  *item.by_alpha = item.key * by_slope;
}

// `cell` is null, or has the two ends of each answer within its category.
inline double add_graded(const Item& item, bool has_scale, const double* cell) {
  const int steps = item.steps, low = (steps - 1) / 2, high = steps / 2;
  std::vector<double> room(3 * steps);
  double *const beta = room.data(), *const bend = beta + steps, *const by_beta = bend + steps;
  double mean = item.beta[0] / steps;
  for (int s = 1; s < steps; ++s) {
    const double gap = (item.beta[s] - item.beta[s - 1]) / 0.25, small = std::exp(-std::abs(gap));
    beta[s] = beta[s - 1] + 0.001 + 0.25 * (std::max(gap, 0.0) + std::log1p(small));
    bend[s] = (gap > 0 ? 1 : small) / (1 + small);
    mean += (item.beta[s] - beta[s]) / steps;
  }
  for (int s = 0; s < steps; ++s) beta[s] += mean;

  const double middle = (beta[low] + beta[high]) / 2;
  const double reach = steps > 1 ? item.weight[0] - item.weight[1] : 0;
  double by_middle = 0;
  LogProduct total;
  for_each_rating(item, has_scale, [&](int n, double level, double scale, double gamma,
                                       double& by_level, double& by_scale, double& by_gamma) {
    const int answer = item.answer[n], a = std::max(answer - 1, 0), b = std::min(answer, steps - 1);
    const double spread = gamma ? std::exp(reach * gamma) : 1, slope = scale * spread;
    const double from = cell ? cell[2 * n] : 0, to = cell ? cell[2 * n + 1] : 1;
    const double start = beta[a] - middle, width = beta[b] - beta[a];
    const double lower = start + from * width, upper = start + to * width;
    const double centre = level - scale * middle;
    double by_lower = answer > 0 ? total.add_logistic(centre - slope * lower) : 0;
    double by_upper = answer < steps ? -total.add_logistic(slope * upper - centre) : 0;
    if (a != b) {
      const double inside = -std::expm1(-slope * (to - from) * width), pull = 1 / inside - 1;
      total.times(inside);
      by_lower += pull, by_upper -= pull;
    }
    const double by_slope = -by_lower * lower - by_upper * upper;
    const double by_width = -slope * (by_lower * from + by_upper * to);
    by_level = by_lower + by_upper;
    by_scale = by_slope * spread - by_level * middle;
    by_gamma = by_slope * slope * reach;
    by_middle += by_level * (slope - scale);
    by_beta[a] -= slope * by_level + by_width, by_beta[b] += by_width;
  });
  by_beta[low] += by_middle / 2, by_beta[high] += by_middle / 2;

  double by_mean = 0, by_gap = 0;
  for (int s = 0; s < steps; ++s) by_mean += by_beta[s] / steps;
  std::fill_n(item.by_beta, steps, by_mean);
  for (int s = steps - 1; s > 0; --s) {
    by_gap += by_beta[s] - by_mean;
    item.by_beta[s] += by_gap * bend[s], item.by_beta[s - 1] -= by_gap * bend[s];
  }
  return total.value();
}

inline double add_tree(const Item& item, bool has_scale) {
  const int steps = item.steps, low = (steps - 1) / 2, high = steps / 2;
  const double* const beta = item.beta;
  double* const by_beta = item.by_beta;
  std::fill_n(by_beta, steps, 0.0);
  LogProduct total;
  const auto choice = [&](bool yes, double x) {
    return yes ? total.add_logistic(x) : -total.add_logistic(-x);
  };
  for_each_rating(item, has_scale, [&](int n, double level, double scale, double gamma,
                                       double& by_level, double& by_scale, double& by_gamma) {
    const int answer = item.answer[n];
    if (low != high) {
      by_gamma = choice(2 * answer == steps, beta[high] - beta[low] + gamma);
      by_beta[high] += by_gamma, by_beta[low] -= by_gamma;
      if (2 * answer == steps) return;
    }
    const bool up = 2 * answer > steps;
    by_level = choice(up, level - (beta[low] + beta[high]) / 2);
    by_beta[low] -= by_level / 2, by_beta[high] -= by_level / 2;
    const int from_end = up ? steps - answer : answer;
    const double sign = up ? -1 : 1, moderation = has_scale ? std::log(scale) : 0;
    for (int step = std::max(from_end - 1, 0); step < low; ++step) {
      const int s = up ? steps - 1 - step : step;
      const double by_outward = choice(step >= from_end, sign * beta[s] - moderation);
      by_beta[s] += sign * by_outward, by_scale -= by_outward / scale;
    }
  });
  return total.value();
}

}  // namespace mtirt
