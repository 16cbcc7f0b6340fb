"""The kinds of array that the stages pass around, and sums over their rows."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Indices = NDArray[np.int64]


def summer(unit: NDArray[np.integer], n_units: int) -> "csr_array":
    """Return the [unit, row] matrix that sums rows by their unit."""
    from scipy.sparse import csr_array  # Snakemake imports this module at every start

    size = len(unit)
    return csr_array((np.ones(size), (unit, np.arange(size))), shape=(n_units, size))
