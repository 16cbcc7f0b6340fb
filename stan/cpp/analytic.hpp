// Hands a function with a hand-written gradient to Stan's reverse-mode differentiation.
#pragma once

#include <stan/math.hpp>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace mtirt {

#ifdef __GLIBC__
// Otherwise every trajectory returns its vectors to the system and faults them in again.
inline const bool kKeepsFreedMemory =
    mallopt(M_TRIM_THRESHOLD, 1 << 28) && mallopt(M_MMAP_THRESHOLD, 1 << 24);
#endif

// Arguments are copied to Stan's arena, so that they outlive the forward pass.
template <typename T>
auto keep(const T& x) {
  return stan::arena_t<stan::plain_type_t<T>>(x);
}

template <typename T>
auto values(const T& x) {
  return keep(stan::math::value_of(x));
}

inline stan::arena_t<Eigen::MatrixXd> zeros(Eigen::Index rows, Eigen::Index columns = 1) {
  return Eigen::MatrixXd::Zero(rows, columns);
}

using Vector = stan::arena_t<Eigen::VectorXd>;
template <typename... Arguments>
using VectorFrom = Eigen::Matrix<stan::return_type_t<Arguments...>, Eigen::Dynamic, 1>;

// Adds `factor * gradient` to the adjoints of x, if it has any.
template <typename T>
void add_gradient(const T& x, const double* gradient, double factor = 1) {
  if constexpr (stan::is_var<stan::scalar_type_t<T>>::value) {
    for (Eigen::Index n = 0; n < x.size(); ++n) x.data()[n].vi_->adj_ += factor * gradient[n];
  }
}

// A sum of logarithms of positive numbers that seldom calls log.
class LogProduct {
 public:
  void multiply(double x) {
    product_ *= x;
    if (product_ < 1e-100) {
      flushed_ += std::log(product_);
      product_ = 1;
    }
  }
  double value() const { return flushed_ + std::log(product_); }

 private:
  double product_ = 1, flushed_ = 0;
};

}  // namespace mtirt
