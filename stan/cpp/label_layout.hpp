// What the two kernels of the annotator models share.
#pragma once

#include <algorithm>

#include "lanes.hpp"

namespace mtirt {

// The labels sorted by item. Indices count from 1, as in Stan; a known class of 0 means none.
struct Labels {
  int n_classes, n_annotators, n_items;
  const int *first_label, *annotator, *answer, *known;
};

// Values, or gradients in the same layout: annotators, then true classes, then answers.
struct Annotators {
  double *log_prevalence, *base, *slope;
};

// exp(x) for x <= 0. The floor keeps later products clear of slow subnormal numbers.
MTIRT_INLINE Lanes exp_below_peak(const Lanes& x) { return exp_bounded(larger(x, all(-300))); }

// log(x) for normal positive x, with an error below 1e-15.
MTIRT_INLINE Lanes log_positive(const Lanes& x) {
  constexpr std::uint64_t kRootHalf = 0x3FE6A09E667F3BCDull, kOne = 0x3FF0000000000000ull;
  const Bits shifted = (Bits)x + (kOne - kRootHalf);
  const Lanes twos = (Lanes)((shifted >> 52) | 0x4330000000000000ull) - (4503599627370496.0 + 1023);
  const Lanes mantissa = (Lanes)((shifted & 0x000FFFFFFFFFFFFFull) + kRootHalf);
  const Lanes s = (mantissa - 1) / (mantissa + 1), s2 = s * s;
  Lanes series = all(1.0 / 19);
  for (int power = 17; power > 0; power -= 2) series = series * s2 + 1.0 / power;
  return 2 * s * series + M_LN2 * twos;
}

}  // namespace mtirt
