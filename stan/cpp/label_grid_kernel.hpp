// grid_log_lik of functions/label_likelihood.stan and its gradient, four nodes at a time.
//
// An item is in one of few states, a true class and a node. Each annotator's log probabilities are
// tabulated for all states, so a label costs additions alone.
#pragma once

#include "label_layout.hpp"

namespace mtirt {

struct GridKernel {
  Labels data;
  int n_nodes;
  const double *log_weight, *copies, *factors;
  Annotators value, gradient;
  double* factor_gradient;

  MTIRT_INLINE double operator()() const {
    const std::size_t size = std::size_t(data.n_annotators) * data.n_classes * n_states();
    LaneBuffer logs(size), chances(size), counts(size);
    tabulate(logs.data(), chances.data());
    const double log_lik = add_items(logs.data(), counts.data());
    pull_back(chances.data(), counts.data());
    return log_lik;
  }

 private:
  // Nodes and states are counted in fours. Tables run over annotators, answers, then states.
  MTIRT_INLINE int n_fours() const { return n_nodes / kLanes; }
  MTIRT_INLINE int n_states() const { return data.n_classes * n_fours(); }

  MTIRT_INLINE void tabulate(Lanes* logs, Lanes* chances) const {
    const int K = data.n_classes, fours = n_fours(), states = n_states();
    for (int j = 0; j < data.n_annotators; ++j, logs += K * states, chances += K * states) {
      for (int k = 0, m = 0; k < K; ++k) {
        const double *base = value.base + (j * K + k) * K, *slope = value.slope + (j * K + k) * K;
        for (int q = 0; q < fours; ++q, ++m) {
          Lanes peak = all(-HUGE_VAL), sum = all(0);
          for (int c = 0; c < K; ++c) {
            logs[c * states + m] = base[c] + slope[c] * load(factors + c * n_nodes + q * kLanes);
            peak = larger(peak, logs[c * states + m]);
          }
          for (int c = 0; c < K; ++c) {
            sum += chances[c * states + m] = exp_below_peak(logs[c * states + m] -= peak);
          }
          const Lanes log_sum = log_positive(sum), inverse = 1.0 / sum;
          for (int c = 0; c < K; ++c) {
            logs[c * states + m] -= log_sum;
            chances[c * states + m] *= inverse;
          }
        }
      }
    }
  }

  // Short separate passes over a batch keep several items in flight; one long pass would stall.
  MTIRT_INLINE double add_items(const Lanes* logs, Lanes* counts) const {
    constexpr int kBatch = 8;
    const int K = data.n_classes, fours = n_fours(), states = n_states();
    LaneBuffer prior(states), occupied(states), batch(kBatch * states);
    for (int m = 0; m < states; ++m) {
      prior[m] = value.log_prevalence[m / fours] + load(log_weight + m % fours * kLanes);
    }
    const auto cell = [&](int n) {
      return (std::size_t(data.annotator[n] - 1) * K + data.answer[n] - 1) * states;
    };
    double log_lik = 0;
    for (int start = 0; start < data.n_items; start += kBatch) {
      const int size = std::min(kBatch, data.n_items - start);
      double peaks[kBatch], sums[kBatch] = {1, 1, 1, 1, 1, 1, 1, 1};
      for (int b = 0, i = start; b < size; ++b, ++i) {
        Lanes* const joint = &batch[b * states];
        const Lanes* so_far = prior.data();
        for (int n = data.first_label[i] - 1; n < data.first_label[i + 1] - 1; ++n) {
          const Lanes* const row = logs + cell(n);
          for (int m = 0; m < states; ++m) joint[m] = so_far[m] + row[m];
          so_far = joint;
        }
        Lanes peak = all(-HUGE_VAL);
        for (int k = 0, m = 0; k < K; ++k) {
          const Lanes barred = all(data.known[i] && data.known[i] != k + 1 ? -HUGE_VAL : 0);
          for (int q = 0; q < fours; ++q, ++m) peak = larger(peak, joint[m] = so_far[m] + barred);
        }
        peaks[b] = std::max(std::max(peak[0], peak[1]), std::max(peak[2], peak[3]));
      }
      for (int b = 0; b < size; ++b) {
        Lanes* const joint = &batch[b * states];
        Lanes sum = all(0);
        for (int m = 0; m < states; ++m) sum += joint[m] = exp_below_peak(joint[m] - peaks[b]);
        sums[b] = total(sum);
      }
      double log_sums[kBatch];
      for (int b = 0; b < kBatch; b += kLanes) store(log_sums + b, log_positive(load(sums + b)));
      for (int b = 0, i = start; b < size; ++b, ++i) {
        Lanes* const joint = &batch[b * states];
        const double share = copies[i] / sums[b];
        log_lik += copies[i] * (peaks[b] + log_sums[b]);
        for (int m = 0; m < states; ++m) occupied[m] += joint[m] *= share;
        for (int n = data.first_label[i] - 1; n < data.first_label[i + 1] - 1; ++n) {
          Lanes* const row = counts + cell(n);
          for (int m = 0; m < states; ++m) row[m] += joint[m];
        }
      }
    }
    for (int m = 0; m < states; ++m) gradient.log_prevalence[m / fours] += total(occupied[m]);
    return log_lik;
  }

  // The derivative by a logit is its answer's expected count less its share of all the counts.
  MTIRT_INLINE void pull_back(const Lanes* chances, const Lanes* counts) const {
    const int K = data.n_classes, fours = n_fours(), states = n_states();
    LaneBuffer given(states);
    for (int j = 0; j < data.n_annotators; ++j, chances += K * states, counts += K * states) {
      for (int m = 0; m < states; ++m) {
        given[m] = counts[m];
        for (int c = 1; c < K; ++c) given[m] += counts[c * states + m];
      }
      for (int k = 0; k < K; ++k) {
        for (int c = 0; c < K; ++c) {
          const int entry = (j * K + k) * K + c;
          Lanes by_base = all(0), by_slope = all(0);
          for (int q = 0, m = k * fours; q < fours; ++q, ++m) {
            const Lanes by_logit = counts[c * states + m] - given[m] * chances[c * states + m];
            by_base += by_logit;
            by_slope += by_logit * load(factors + c * n_nodes + q * kLanes);
            add_to(factor_gradient + c * n_nodes + q * kLanes, by_logit * value.slope[entry]);
          }
          gradient.base[entry] = total(by_base);
          gradient.slope[entry] = total(by_slope);
        }
      }
    }
  }
};

}  // namespace mtirt
