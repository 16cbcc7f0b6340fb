// centred_effects of functions/guided.stan, with its gradient.
#pragma once

#include "analytic.hpp"

template <typename Z, typename Sd, typename Information, typename Score, typename Member>
mtirt::VectorFrom<Z, Sd, Information, Score> centred_effects(
    const Z& z_in, const Sd& sd_in, const Information& information_in, const Score& score_in,
    const Member& member_in, int with_prior, std::ostream*) {
  using namespace mtirt;
  using Result = VectorFrom<Z, Sd, Information, Score>;
  const auto z_kept = keep(z_in);
  const auto information_kept = keep(information_in);
  const auto score_kept = keep(score_in);
  const Vector member = member_in, information = values(information_kept),
               score = values(score_kept);
  const int n = member.size();
  const double sd = stan::math::value_of(sd_in);
  Vector z(n), result(n + 1);
  z << values(z_kept), 0;

  const Vector shrink = (1 + information.array() * sd * sd).sqrt().inverse().matrix();
  const Vector pull = sd * shrink.cwiseProduct(score);
  const double size = member.cwiseProduct(shrink).norm();
  const Vector normal = member.cwiseProduct(shrink) / size;
  const double mirror_end = normal[n - 1] + 1;
  const double reflected = normal.dot(z) / mirror_end, projected = normal.dot(pull);
  Vector free = z + pull - normal * (reflected + projected);
  free[n - 1] -= reflected;
  LogProduct shrinks;
  for (int j = 0; j < n; ++j) shrinks.multiply(shrink[j]);
  result.head(n) = shrink.cwiseProduct(free);
  result[n] = shrinks.value() - std::log(size) - with_prior * result.head(n).squaredNorm() / 2;

  if constexpr (!stan::is_var<typename Result::Scalar>::value) {
    return result;
  } else {
    const stan::arena_t<Result> output = result;
    const stan::math::var sd_kept = sd_in;
    stan::math::reverse_pass_callback([=] {
      using Eigen::VectorXd;
      const double by_density = output[n].adj();
      const VectorXd by_effects = output.head(n).adj() - with_prior * by_density * result.head(n);
      const VectorXd by_free = shrink.cwiseProduct(by_effects);
      const double by_projected = -normal.dot(by_free);
      const double by_reflected = (by_projected - by_free[n - 1]) / mirror_end;
      const VectorXd by_z = by_free + by_reflected * normal;
      const VectorXd by_pull = by_free + by_projected * normal;
      VectorXd by_normal = by_projected * pull + by_reflected * z - (reflected + projected) * by_free;
      by_normal[n - 1] -= by_reflected * reflected;
      const double radial = normal.dot(by_normal) + by_density;
      const VectorXd by_shrink = free.cwiseProduct(by_effects) + sd * score.cwiseProduct(by_pull) +
                                 member.cwiseProduct(by_normal - radial * normal) / size;
      // The derivative by information * sd^2.
      const VectorXd by_ratio =
          -0.5 * shrink.array().square() * (shrink.array() * by_shrink.array() + by_density);
      const VectorXd shrunk_pull = shrink.cwiseProduct(by_pull);
      add_gradient(z_kept, by_z.data());
      add_gradient(information_kept, by_ratio.data(), sd * sd);
      add_gradient(score_kept, shrunk_pull.data(), sd);
      sd_kept.vi_->adj_ += shrunk_pull.dot(score) + 2 * sd * by_ratio.dot(information);
    });
    return output;
  }
}
