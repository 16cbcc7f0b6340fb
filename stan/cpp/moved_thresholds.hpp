// moved_thresholds of functions/guided.stan, with its gradient.
#pragma once

#include "analytic.hpp"

// The `data` arguments belong to the model, which outlives the reverse pass.
template <typename Beta, typename Shift, typename Tilt, typename Stretch, typename Weight>
mtirt::VectorFrom<Beta, Shift, Tilt, Stretch> moved_thresholds(
    const Beta& beta_in, const Shift& shift_in, const Tilt& tilt_in, const Stretch& stretch_in,
    const std::vector<int>& threshold_item, const std::vector<int>& threshold_style,
    const Weight& weight_in, std::ostream*) {
  using namespace mtirt;
  using Result = VectorFrom<Beta, Shift, Tilt, Stretch>;
  const auto beta = keep(beta_in);
  const auto shift = keep(shift_in);
  const auto tilt = keep(tilt_in);
  const auto stretch = keep(stretch_in);
  const Vector shifts = values(shift), tilts = values(tilt), stretches = values(stretch);
  const int *item = threshold_item.data(), *style = threshold_style.data(), n = beta.size();
  const double* weight = weight_in.data();
  Vector result = values(beta);
  for (int s = 0; s < n; ++s) {
    result[s] = (result[s] + shifts[item[s] - 1] + weight[s] * tilts[style[s] - 1]) *
                stretches[style[s] - 1];
  }

  if constexpr (!stan::is_var<typename Result::Scalar>::value) {
    return result;
  } else {
    const stan::arena_t<Result> output = result;
    stan::math::reverse_pass_callback([=] {
      auto by_beta = zeros(n), by_shift = zeros(shifts.size());
      auto by_tilt = zeros(tilts.size()), by_stretch = zeros(stretches.size());
      for (int s = 0; s < n; ++s) {
        const int c = style[s] - 1;
        by_beta(s) = output[s].adj() * stretches[c];
        by_shift(item[s] - 1) += by_beta(s);
        by_tilt(c) += by_beta(s) * weight[s];
        by_stretch(c) += output[s].adj() * result[s];
      }
      by_stretch.array() /= stretches.array();
      add_gradient(beta, by_beta.data());
      add_gradient(shift, by_shift.data());
      add_gradient(tilt, by_tilt.data());
      add_gradient(stretch, by_stretch.data());
    });
    return output;
  }
}
