"""The build machine picks AVX2, so the kernel for other processors is compiled on its own here."""

import os
import subprocess

import numpy as np

from mtirt.locations import STAN

DRIVER = r"""
#include <cstdio>
#include "ratings_kernel.hpp"
int main() {
  using namespace mtirt;
  const int person[] = {1, 2, 1, 2, 2}, answer[] = {0, 2, 1, 1, 2};
  const int first_rating[] = {1, 6}, first_threshold[] = {1, 3}, one[] = {1};
  const double weight[] = {0.5, -0.5}, reached[] = {4, 2};
  for (bool has_scale : {false, true}) {
    double beta[] = {-0.4, 0.9}, alpha[] = {1.3}, by_beta[2], by_alpha[1];
    double rows[kTerms][padded(2)] = {{0.2, -1.1}, {-0.7, 0.5}, {1, 1}};
    double by_rows[kTerms * padded(2)] = {};
    for (int j : {0, 1}) rows[kScale][j] = has_scale ? 1 : std::exp(-rows[kGamma][j]);
    const Ratings data{1, 2, person, answer, first_rating, first_threshold, one, one, weight,
                       reached, one, nullptr};
    const double value = run_on_best_lanes(RatingsKernel{
        data, {beta, alpha, rows[0]}, {by_beta, by_alpha, by_rows}, has_scale,
        {2, 1, 1, 0}, 0, 1, by_rows});
    std::printf("%.17g %.17g %.17g\n", value, by_beta[0], by_beta[1]);
  }
}
"""


def test_the_kernel_without_avx2_matches_a_softmax(tmp_path):
    (tmp_path / "driver.cpp").write_text(DRIVER)
    flags = ["-std=c++17", "-O1", "-DMTIRT_PORTABLE", "-I", STAN / "cpp"]
    subprocess.run([os.getenv("CXX", "c++"), *flags, "driver.cpp"], cwd=tmp_path, check=True)
    printed = np.loadtxt(subprocess.check_output(tmp_path / "a.out", text=True).splitlines())

    person, answer = np.array([0, 1, 0, 1, 1]), np.array([0, 2, 1, 1, 2])
    steps = 1.3 * np.array([[0.2], [-1.1]]) - [-0.4, 0.9] + np.outer([-0.7, 0.5], [0.5, -0.5])
    mass = np.exp(np.cumulative_sum(steps, axis=1, include_initial=True))[person]
    mass /= mass.sum(axis=1, keepdims=True)
    gradient = [(mass[:, s:].sum(axis=1) - (answer >= s)).sum() for s in (1, 2)]
    expected = [np.log(mass[range(5), answer]).sum(), *gradient]
    np.testing.assert_allclose(printed, [expected, expected], rtol=1e-12)
