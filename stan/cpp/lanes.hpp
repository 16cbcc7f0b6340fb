// Arithmetic on four doubles at once, in the vector extension that GCC and Clang share.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>
#include <vector>

// Every function here is inlined into its caller, so no vector crosses a call boundary.
#pragma GCC diagnostic ignored "-Wpsabi"
#define MTIRT_INLINE inline __attribute__((always_inline))
#define MTIRT_INLINE_LAMBDA __attribute__((always_inline))
#define MTIRT_UNROLL _Pragma("GCC unroll 8")

namespace mtirt {

constexpr int kLanes = 4;
typedef double Lanes __attribute__((vector_size(32), aligned(8)));
typedef std::int64_t Mask __attribute__((vector_size(32), aligned(8)));
typedef std::uint64_t Bits __attribute__((vector_size(32), aligned(8)));
typedef int Ints __attribute__((vector_size(16), aligned(4)));

MTIRT_INLINE Lanes load(const double* from) { return *reinterpret_cast<const Lanes*>(from); }
MTIRT_INLINE Lanes load(const int* from) {
  return __builtin_convertvector(*reinterpret_cast<const Ints*>(from), Lanes);
}
MTIRT_INLINE void store(double* to, const Lanes& x) { *reinterpret_cast<Lanes*>(to) = x; }
MTIRT_INLINE void add_to(double* to, const Lanes& x) { store(to, load(to) + x); }
MTIRT_INLINE Lanes all(double x) { return Lanes{x, x, x, x}; }
MTIRT_INLINE double total(const Lanes& x) { return (x[0] + x[1]) + (x[2] + x[3]); }
MTIRT_INLINE Lanes where(const Mask& keep, const Lanes& x) { return (Lanes)(keep & (Mask)x); }
MTIRT_INLINE Lanes larger(const Lanes& a, const Lanes& b) { return a > b ? a : b; }

#ifdef __clang__
#define MTIRT_PICK(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define MTIRT_PICK(a, b, ...) __builtin_shuffle(a, b, Mask{__VA_ARGS__})
#endif

MTIRT_INLINE void transpose(Lanes& a, Lanes& b, Lanes& c, Lanes& d) {
  const Lanes ab_even = MTIRT_PICK(a, b, 0, 4, 2, 6), ab_odd = MTIRT_PICK(a, b, 1, 5, 3, 7);
  const Lanes cd_even = MTIRT_PICK(c, d, 0, 4, 2, 6), cd_odd = MTIRT_PICK(c, d, 1, 5, 3, 7);
  a = MTIRT_PICK(ab_even, cd_even, 0, 1, 4, 5);
  b = MTIRT_PICK(ab_odd, cd_odd, 0, 1, 4, 5);
  c = MTIRT_PICK(ab_even, cd_even, 2, 3, 6, 7);
  d = MTIRT_PICK(ab_odd, cd_odd, 2, 3, 6, 7);
}

// Zeroed scratch space. A vector of Lanes would lose their loose alignment.
class LaneBuffer {
 public:
  explicit LaneBuffer(std::size_t size) : doubles_(size * kLanes) {}
  MTIRT_INLINE Lanes* data() { return reinterpret_cast<Lanes*>(doubles_.data()); }
  MTIRT_INLINE Lanes& operator[](std::size_t at) { return data()[at]; }

 private:
  std::vector<double> doubles_;
};

// Calls `work` with the number of thresholds as a constant if the scale is a common one, so that its
// loops unroll, and with 0 otherwise.
template <typename Work>
MTIRT_INLINE void with_known_size(int steps, const Work& work) {
  switch (steps) {
    case 2: return work(std::integral_constant<int, 2>());
    case 3: return work(std::integral_constant<int, 3>());
    case 4: return work(std::integral_constant<int, 4>());
    case 6: return work(std::integral_constant<int, 6>());
    case 8: return work(std::integral_constant<int, 8>());
    default: return work(std::integral_constant<int, 0>());
  }
}

// exp(x) for |x| <= 700, with a relative error below 1e-14.
MTIRT_INLINE Lanes exp_bounded(const Lanes& x) {
  constexpr double kRounder = 6755399441055744.0;  // 1.5 * 2^52: leaves the integer in the low bits
  constexpr double kLog2High = 6.93147180369123816490e-01, kLog2Low = 1.90821492927058770002e-10;
  const Lanes rounded = x * M_LOG2E + kRounder;
  const Lanes twos = rounded - kRounder;
  const Lanes r = (x - twos * kLog2High) - twos * kLog2Low;
  const Lanes r2 = r * r, r4 = r2 * r2;
  const Lanes low = (1.0 + r) + r2 * (1.0 / 2 + r * (1.0 / 6));
  const Lanes middle = (1.0 / 24 + r * (1.0 / 120)) + r2 * (1.0 / 720 + r * (1.0 / 5040));
  const Lanes high =
      (1.0 / 40320 + r * (1.0 / 362880)) + r2 * (1.0 / 3628800 + r * (1.0 / 39916800));
  const Lanes series = low + r4 * (middle + r4 * high);
  return series * (Lanes)(((Bits)rounded + 1023) << 52);
}

// A sum of logarithms, kept as a mantissa and an exponent so that it needs one log at the end.
struct LogSum {
  Lanes mantissa = {1, 1, 1, 1};
  Mask exponent = {0, 0, 0, 0};

  MTIRT_INLINE void add_log_of(const Lanes& x) {
    const Bits product = (Bits)(mantissa * x);
    exponent += (Mask)(product >> 52) - 1023;
    mantissa = (Lanes)((product & 0x000FFFFFFFFFFFFFull) | 0x3FF0000000000000ull);
  }
  MTIRT_INLINE double value() const {
    return std::log(mantissa[0] * mantissa[1] * mantissa[2] * mantissa[3]) +
           M_LN2 * static_cast<double>(exponent[0] + exponent[1] + exponent[2] + exponent[3]);
  }
};

// The instruction set is chosen at run time, so one binary is safe on every node of a cluster.
#if defined(__x86_64__) && !defined(MTIRT_PORTABLE)
template <typename Work>
__attribute__((target("avx2,fma"))) double run_with_avx2(const Work& work) {
  return work();
}
template <typename Work>
double run_on_best_lanes(const Work& work) {
  static const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  return avx2 ? run_with_avx2(work) : work();
}
#else
template <typename Work>
double run_on_best_lanes(const Work& work) {
  return work();
}
#endif

}  // namespace mtirt
