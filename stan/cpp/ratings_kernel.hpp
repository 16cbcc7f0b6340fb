// The log likelihood of a run of items and its gradient.
#pragma once

#include "families.hpp"
#include "rating_item.hpp"

namespace mtirt {

// The ratings sorted by item. Indices count from 1, as in Stan; answers count from 0.
struct Ratings {
  int n_items, n_persons;
  const int *person, *answer;
  const int *first_rating, *first_threshold;  // one more entry than there are items
  const int *trait, *key;
  const double* weight;   // of gamma at each threshold; falls by 1 from one to the next
  const double* reached;  // how many answers lie above each threshold
  const int* family;
  const double* cell;  // null without sliders
};

// Values, or gradients in the same layout. `persons` runs over traits, terms, then persons.
struct Parameters {
  double *beta, *alpha, *persons;
};

struct RatingsKernel {
  Ratings data;
  Parameters value, gradient;
  bool moves_thresholds;  // by a stretch or a shift; then the exponentials do not factor
  double largest[kTerms];  // absolute values, over all persons
  int first_item, end_item;
  double* first_trait_gradient;  // of the first item's trait, which other runs may share

  MTIRT_INLINE double operator()() const {
    int most = 0;
    for (int i = first_item; i < end_item; ++i) most = std::max(most, n_thresholds(i));
    LaneBuffer scratch((kBatch + 2) * (most + 1));
    Gathered room;
    LogLikSums sums;
    double others = 0;
    for (int i = first_item; i < end_item; ++i) {
      const Item item = item_of(i);
      if (data.family[i] != 1) {
        const double* const cell = data.cell ? data.cell + 2 * (data.first_rating[i] - 1) : nullptr;
        others += data.family[i] == 2 ? add_graded(item, moves_thresholds, cell)
                                      : add_tree(item, moves_thresholds);
        continue;
      }
      if (!cannot_overflow(item)) {
        add_softmax<0, true>(item, moves_thresholds, scratch.data(), room, sums);
        continue;
      }
      with_known_size(item.steps, [&](auto steps) MTIRT_INLINE_LAMBDA {
        if (moves_thresholds) {
          add_softmax<steps, false>(item, true, scratch.data(), room, sums);
        } else {
          add_factored<steps>(item, scratch.data(), room, sums);
        }
      });
    }
    return total(sums.logits) - sums.normalisers.value() + others;
  }

 private:
  MTIRT_INLINE int n_thresholds(int i) const {
    return data.first_threshold[i + 1] - data.first_threshold[i];
  }

  MTIRT_INLINE Item item_of(int i) const {
    const int s = data.first_threshold[i] - 1, n = data.first_rating[i] - 1;
    const std::ptrdiff_t stride = padded(data.n_persons);
    const std::ptrdiff_t persons = kTerms * stride * (data.trait[i] - 1);
    const bool shared = data.trait[i] == data.trait[first_item];
    return {n_thresholds(i), data.first_rating[i + 1] - 1 - n, stride,
            data.key[i] * value.alpha[i], static_cast<double>(data.key[i]),
            data.person + n, data.answer + n,
            value.beta + s, data.weight + s, data.reached + s, value.persons + persons,
            gradient.beta + s, gradient.alpha + i,
            shared ? first_trait_gradient : gradient.persons + persons};
  }

  MTIRT_INLINE bool cannot_overflow(const Item& item) const {
    double betas = 0;
    for (int s = 0; s < item.steps; ++s) betas += std::abs(item.beta[s]);
    // The weights' absolute values sum to less than (steps + 1)^2 / 4 + steps / 2.
    const double weights = 0.25 * (item.steps + 2) * (item.steps + 2) + 1;
    const double base = std::abs(item.slope) * largest[kTheta] + largest[kLift];
    return item.steps * base + weights * largest[kGamma] + betas * largest[kScale] < 600;
  }
};

}  // namespace mtirt
