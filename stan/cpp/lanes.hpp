// Arithmetic on four doubles at once, in the vector extension that GCC and Clang share.
#pragma once

// exp and log below round by adding a constant and taking it away, and overflow is told by
// infinities. A compiler that may reorder sums or ignore infinities would give wrong numbers.
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || __FINITE_MATH_ONLY__ || \
    __FLT_EVAL_METHOD__ == 2
#error "mtirt needs strict IEEE arithmetic: remove -ffast-math and the like from the flags."
#endif

#include <cmath>
#include <cstdint>
#include <type_traits>
#include <vector>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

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

// These touch no more than n values. The lanes after them are read as zeros.
MTIRT_INLINE Lanes load_first(const double* from, int n) {
  if (__builtin_expect(n >= kLanes, 1)) return load(from);
  return Lanes{from[0], n > 1 ? from[1] : 0, n > 2 ? from[2] : 0, 0};
}
MTIRT_INLINE void store_first(double* to, int n, const Lanes& x) {
  if (__builtin_expect(n >= kLanes, 1)) return store(to, x);
  MTIRT_UNROLL for (int l = 0; l < kLanes - 1; ++l) {
    if (l < n) to[l] = x[l];
  }
}

// std::sqrt may set errno, which keeps the compiler from taking several roots at once.
MTIRT_INLINE Lanes inverse_sqrt(const Lanes& x) {
#ifdef __SSE2__
  const __m128d low = _mm_sqrt_pd(__m128d{x[0], x[1]}), high = _mm_sqrt_pd(__m128d{x[2], x[3]});
  return 1.0 / Lanes{low[0], low[1], high[0], high[1]};
#else
  return 1.0 / Lanes{std::sqrt(x[0]), std::sqrt(x[1]), std::sqrt(x[2]), std::sqrt(x[3])};
#endif
}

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

// Calls `work` with the number of thresholds as a constant if the scale is a common one, so that
// its loops unroll, and with 0 otherwise.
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

// exp(x) for |x| <= 700, with a relative error below 2e-13. The polynomial meets exp at the ten
// Chebyshev nodes of |r| <= log(2) / 2.
MTIRT_INLINE Lanes exp_bounded(const Lanes& x) {
  constexpr double kRounder = 6755399441055744.0;  // 1.5 * 2^52: leaves the integer in the low bits
  constexpr double c[] = {1.0000000000000135,    1.0000000000000013,    0.4999999999943859,
                          0.16666666666615648,   0.04166666704055191,   0.008333333367311603,
                          0.0013888801749656543, 0.0001984119064754424, 2.4884459751751116e-05,
                          2.7632640675430236e-06};
  const Lanes rounded = x * M_LOG2E + kRounder;
  const Lanes r = x - (rounded - kRounder) * M_LN2, r2 = r * r;
  Lanes series = c[8] + r * c[9];
  MTIRT_UNROLL for (int n = 6; n >= 0; n -= 2) series = series * r2 + (c[n] + r * c[n + 1]);
  return (Lanes)((Bits)series + ((Bits)rounded << 52));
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
