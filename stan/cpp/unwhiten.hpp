// unwhiten of functions/whitening.stan, with its gradient.
#pragma once

#include "analytic.hpp"
#include "lanes.hpp"

namespace mtirt {

// x += stretch * direction * (direction . x) for each orthonormal direction; its own transpose.
struct Stretch {
  const double *directions, *stretch;
  int rank, n;
  double* x;

  MTIRT_INLINE double operator()() const {
    const int paired = n - n % (2 * kLanes);
    const double* direction = directions;
    for (int r = 0; r < rank; ++r, direction += n) {
      Lanes even = all(0), odd = all(0);
      for (int i = 0; i < paired; i += 2 * kLanes) {
        even += load(direction + i) * load(x + i);
        odd += load(direction + i + kLanes) * load(x + i + kLanes);
      }
      double along = total(even + odd);
      for (int i = paired; i < n; ++i) along += direction[i] * x[i];
      along *= stretch[r];
      for (int i = 0; i < paired; i += kLanes) add_to(x + i, along * load(direction + i));
      for (int i = paired; i < n; ++i) x[i] += along * direction[i];
    }
    return 0;
  }
};

}  // namespace mtirt

// The `data` arguments belong to the model, which outlives the reverse pass.
template <typename White, typename Data, typename Directions>
mtirt::VectorFrom<White> unwhiten(const White& white_in, const Data& spread_in,
                                  const Directions& directions, const Data& stretch, std::ostream*) {
  using namespace mtirt;
  const auto white = keep(white_in);
  const Eigen::Map<const Eigen::VectorXd> spread(spread_in.data(), spread_in.size());
  Vector x = values(white);
  const Stretch in_place{directions.data(), stretch.data(), static_cast<int>(stretch.size()),
                         static_cast<int>(x.size()), x.data()};
  run_on_best_lanes(in_place);
  if constexpr (!stan::is_var<stan::scalar_type_t<White>>::value) {
    return x.cwiseProduct(spread);
  } else {
    const stan::arena_t<VectorFrom<White>> output = x.cwiseProduct(spread);
    stan::math::reverse_pass_callback([=] {
      for (int i = 0; i < in_place.n; ++i) in_place.x[i] = output[i].adj() * spread[i];
      run_on_best_lanes(in_place);
      add_gradient(white, in_place.x);
    });
    return output;
  }
}
