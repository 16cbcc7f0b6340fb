"""The user's compiler flags must not change what the kernels compute."""

import os
import subprocess

import pytest

from mtirt.locations import STAN
from mtirt.sampling import compile
from mtirt.sampling.cmdstan import toolchain

DRIVER = r"""
#include <cstdio>
#include "lanes.hpp"
int main(int n, char**) { std::printf("%.17g", mtirt::exp_bounded(mtirt::all(3.1 * n))[0]); }
"""


@pytest.mark.parametrize("flag", ["-ffast-math", "-Ofast", "-ffinite-math-only"])
def test_loose_flags_are_undone_and_else_refused(tmp_path, flag):
    (tmp_path / "driver.cpp").write_text(DRIVER)
    command = [os.getenv("CXX", "c++"), "-std=c++17", "-O2", "-I", STAN / "cpp", "driver.cpp", flag]
    refused = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert refused.returncode and "strict IEEE" in refused.stderr
    subprocess.run([*command, *compile._STRICT_ARITHMETIC.split()], cwd=tmp_path, check=True)
    assert float(subprocess.check_output(tmp_path / "a.out")) == pytest.approx(22.197951281441636)


def test_the_compiler_and_make_local_are_part_of_the_builds_key(tmp_path, monkeypatch):
    (tmp_path / "make").mkdir()
    compiler, keys = tmp_path / "c++", []
    monkeypatch.setenv("CXX", str(compiler))
    for version, local in ((1, ""), (1, ""), (2, ""), (2, "CXXFLAGS += -O0")):
        compiler.write_text(f"#!/bin/sh\necho {version}\n")
        compiler.chmod(0o700)
        (tmp_path / "make/local").write_text(local)
        keys.append(repr(toolchain(tmp_path)))
    assert keys[0] == keys[1] and len(set(keys)) == 3
