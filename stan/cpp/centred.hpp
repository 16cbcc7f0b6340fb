// centred_effects of functions/guided.stan, with its gradient.
#pragma once

#include "analytic.hpp"

namespace mtirt {

// The arrays belong to the caller, and must last until the reverse pass.
class Centred {
 public:
  double* effects;
  double log_density;

  Centred(int n, const double* z, double sd, const double* information, const double* score,
          const double* member, int with_prior)
      : effects(in_arena<double>(n)), n_(n), with_prior_(with_prior), sd_(sd), z_(z),
        information_(information), score_(score), member_(member), shrink_(in_arena<double>(n)) {
    Eigen::Map<Eigen::ArrayXd>(shrink_, n) =
        (1 + Eigen::Map<const Eigen::ArrayXd>(information, n) * (sd * sd)).sqrt().inverse();
    LogProduct shrinks;
    double squared_size = 0, along_z = 0, along_pull = 0, squares = 0;
    for (int j = 0; j < n; ++j) {
      const double lean = member[j] * shrink_[j];
      shrinks.multiply(shrink_[j]);
      squared_size += lean * lean;
      along_z += lean * z_at(j);
      along_pull += lean * pull(j);
    }
    per_size_ = 1 / std::sqrt(squared_size);
    reflected_ = per_size_ * along_z / (normal(n - 1) + 1);
    projected_ = per_size_ * along_pull;
    for (int j = 0; j < n; ++j) {
      effects[j] = shrink_[j] * free(j);
      squares += effects[j] * effects[j];
    }
    log_density = shrinks.value() + std::log(per_size_) - with_prior * squares / 2;
  }

  // Overwrites by_effects, fills by_z and whichever of the guide's gradients are not null, and
  // returns the derivative by the SD.
  double reverse(double* by_effects, double by_density, double* by_z, double* by_information,
                 double* by_score) const {
    const int last = n_ - 1;
    double by_projected = 0, by_sd = 0;
    for (int j = 0; j < n_; ++j) {
      by_effects[j] -= with_prior_ * by_density * effects[j];
      by_projected -= normal(j) * shrink_[j] * by_effects[j];
    }
    const double mirror_end = normal(last) + 1;
    const double by_reflected = (by_projected - shrink_[last] * by_effects[last]) / mirror_end;
    // The part of the derivative by the normal that lies along it, which its length cancels.
    const double radial = by_projected * (reflected_ + 2 * projected_) + by_reflected * reflected_ + by_density;
    for (int j = 0; j < n_; ++j) {
      const double by_free = shrink_[j] * by_effects[j], by_pull = by_free + by_projected * normal(j);
      const double by_normal = by_projected * pull(j) - (reflected_ + projected_) * by_free +
                               by_reflected * (j < last ? z_[j] : -reflected_);
      const double by_shrink = free(j) * by_effects[j] + sd_ * score_[j] * by_pull +
                               member_[j] * per_size_ * (by_normal - radial * normal(j));
      // The derivative by information * sd^2.
      const double by_ratio = -0.5 * shrink_[j] * shrink_[j] * (shrink_[j] * by_shrink + by_density);
      by_sd += shrink_[j] * by_pull * score_[j] + 2 * sd_ * by_ratio * information_[j];
      if (j < last) by_z[j] = by_free + by_reflected * normal(j);
      if (by_information) by_information[j] = by_ratio * sd_ * sd_;
      if (by_score) by_score[j] = shrink_[j] * by_pull * sd_;
    }
    return by_sd;
  }

 private:
  double z_at(int j) const { return j < n_ - 1 ? z_[j] : 0; }
  double pull(int j) const { return sd_ * shrink_[j] * score_[j]; }
  double normal(int j) const { return member_[j] * shrink_[j] * per_size_; }
  double free(int j) const {
    return (j < n_ - 1 ? z_[j] : -reflected_) + pull(j) - normal(j) * (reflected_ + projected_);
  }

  int n_, with_prior_;
  double sd_, per_size_, reflected_, projected_;
  const double *z_, *information_, *score_, *member_;
  double* shrink_;
};

}  // namespace mtirt

template <typename Z, typename Sd, typename Information, typename Score, typename Member>
mtirt::VectorFrom<Z, Sd, Information, Score> centred_effects(
    const Z& z_in, const Sd& sd, const Information& information_in, const Score& score_in,
    const Member& member_in, int with_prior, std::ostream*) {
  using namespace mtirt;
  Argument<Z> z(z_in);
  Argument<Information> information(information_in);
  Argument<Score> score(score_in);
  const Vector member = member_in;
  const int n = member.size();
  const Centred centred(n, z.value.data(), stan::math::value_of(sd), information.value.data(),
                        score.value.data(), member.data(), with_prior);
  Vector result(n + 1);
  std::copy_n(centred.effects, n, result.data());
  result[n] = centred.log_density;
  return result_of<stan::return_type_t<Z, Sd, Information, Score>>(result, [=](double* by) mutable {
    const double by_sd = centred.reverse(by, by[n], z.gradient.data(), information.gradient.data(),
                                         score.gradient.data());
    if constexpr (stan::is_var<Sd>::value) sd.vi_->adj_ += by_sd;
    z.pass_back(), information.pass_back(), score.pass_back();
  });
}
