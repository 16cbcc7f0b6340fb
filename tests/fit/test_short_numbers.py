"""Every draw passes through the number format of short_numbers.hpp."""

import os
import subprocess

import numpy as np

from mtirt.locations import STAN

DRIVER = r"""
#include <iostream>
#include <sstream>
#include "short_numbers.hpp"
int main() {
  std::ostringstream out;
  out.precision(7);
  for (std::string word; std::cin >> word;) out << std::stod(word) << "\n";
  std::cout << out.str();
}
"""


def test_numbers_keep_seven_digits_and_counts_stay_integers(tmp_path):
    (tmp_path / "driver.cpp").write_text(DRIVER)
    command = [os.getenv("CXX", "c++"), "-std=c++17", "-I", STAN / "cpp", "driver.cpp"]
    subprocess.run(command, cwd=tmp_path, check=True)
    rng, powers = np.random.default_rng(1), 10.0 ** np.arange(-16, 10)
    edges = np.concatenate([powers, np.nextafter(powers, 0), powers * 0.99999996])
    random = rng.normal(size=5000) * 10 ** rng.uniform(-16, 9, 5000)
    values = np.concatenate([[15, 0, -0.25, np.inf], edges, -edges, random])
    text = " ".join(map(repr, values.tolist()))
    printed = subprocess.check_output(tmp_path / "a.out", input=text, text=True).split()
    assert printed[:3] == ["15", "0", "-2500000e-07"]
    np.testing.assert_allclose(np.array(printed, dtype=float), values, rtol=5.001e-7)
