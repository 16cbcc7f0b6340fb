"""A posterior that does not fit ends in the system's error, wherever the room ends."""

import subprocess
import sys

import numpy as np
import xarray as xr

from mtirt.core.files import unfailing_file
from mtirt.locations import WORKFLOW

# A limit on a file's size fails writes as a full disk does, and needs no mount.
WRITES_UNDER_LIMITS = """
import errno, gc, resource, sys
from pathlib import Path
sys.path.insert(0, sys.argv[1])
import numpy as np, xarray as xr
from mtirt.core.files import unfailing_file

draws = xr.Dataset({name: (("draw", "person"), np.ones((100, 50))) for name in "abc"})
most = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
for limit in range(0, 120_000, 9_000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, most))
    try:
        with unfailing_file(Path("posterior.nc")) as file:
            xr.DataTree.from_dict({"posterior": draws}).to_netcdf(file, engine="h5netcdf")
    except OSError as error:
        print(errno.errorcode[error.errno])
    gc.collect()
"""


def test_each_failed_write_raises_the_systems_error_and_nothing_else(tmp_path):
    command = [sys.executable, "-B", "-c", WRITES_UNDER_LIMITS, WORKFLOW]
    done = subprocess.run(command, cwd=tmp_path, text=True, capture_output=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.split() == ["EFBIG"] * 14


def test_with_room_the_file_holds_what_was_written(tmp_path):
    draws = xr.Dataset({"a": ("person", np.arange(3.0))}, {"person": ["007", "NA", "気"]})
    tree = xr.DataTree.from_dict({"posterior": draws})
    with unfailing_file(tmp_path / "posterior.nc") as file:
        tree.to_netcdf(file, engine="h5netcdf")
    with xr.open_datatree(tmp_path / "posterior.nc", engine="h5netcdf") as read:
        xr.testing.assert_identical(read, tree)
