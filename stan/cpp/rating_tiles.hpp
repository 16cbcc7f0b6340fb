// One item's ratings, four at a time.
#pragma once

#include <algorithm>

#include "lanes.hpp"

namespace mtirt {

// A trait's persons lie in four arrays, one after another. Without a scale, the values in its place
// are exp(-gamma). The lift is scale * shift.
enum Term { kTheta, kGamma, kScale, kLift, kTerms };

// Values and gradients, from the item's first rating and threshold on.
struct Item {
  int steps, n_ratings;
  std::ptrdiff_t n_persons;
  double slope, key;
  const int *person, *answer;
  const double *beta, *weight, *reached, *persons;
  double *by_beta, *by_alpha, *by_persons;
};

// The item's last ratings, filled up to four with its last person and the answer -1.
struct Padded {
  int start, person[kLanes], answer[kLanes];

  MTIRT_INLINE explicit Padded(const Item& item) : start(item.n_ratings / kLanes * kLanes) {
    for (int l = 0; start < item.n_ratings && l < kLanes; ++l) {
      const int n = std::min(start + l, item.n_ratings - 1);
      person[l] = item.person[n], answer[l] = n == start + l ? item.answer[n] : -1;
    }
  }
};

// In a complete design a tile's persons are neighbours, whose terms are read and written at once.
class Tile {
 public:
  MTIRT_INLINE Tile(const Item& item, const Padded& end, int n)
      : who_(n < end.start ? item.person + n : end.person),
        said_(n < end.start ? item.answer + n : end.answer),
        first_(who_[0]),
        neighbours_(((who_[1] - first_ - 1) | (who_[2] - first_ - 2) | (who_[3] - first_ - 3)) == 0) {}

  MTIRT_INLINE Lanes answer() const { return load(said_); }

  MTIRT_INLINE Lanes read(const Item& item, Term term) const {
    const double* const from = item.persons + term * item.n_persons;
    if (__builtin_expect(neighbours_, 1)) return load(from + first_ - 1);
    return Lanes{from[first_ - 1], from[who_[1] - 1], from[who_[2] - 1], from[who_[3] - 1]};
  }

  MTIRT_INLINE void add(const Item& item, Term term, const Lanes& x) const {
    double* const to = item.by_persons + term * item.n_persons;
    if (__builtin_expect(neighbours_, 1)) return add_to(to + first_ - 1, x);
    MTIRT_UNROLL for (int l = 0; l < kLanes; ++l) to[who_[l] - 1] += x[l];
  }

 private:
  const int *who_, *said_;
  std::ptrdiff_t first_;
  bool neighbours_;
};

struct LogLikSums {
  Lanes logits = {0, 0, 0, 0};
  LogSum normalisers;
};

// Short separate passes over a batch keep several tiles in flight; one long pass would stall.
constexpr int kBatch = 16;

MTIRT_INLINE int tiles_in_batch(const Item& item, int start) {
  return std::min(kBatch, (item.n_ratings - start + kLanes - 1) / kLanes);
}

}  // namespace mtirt
