import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from mtirt.render.blocks import Column
from mtirt.render.html import cell_text, sort_ranks

TEXT, NUMBERS, LIKE_NUMBERS = Column("x"), Column("x", 2), Column("x", right=True)


@pytest.mark.parametrize(
    ("cell", "column", "text"),
    [
        (-0.001, NUMBERS, "0.00"),
        (np.int64(1234), NUMBERS, "1,234.00"),
        (np.float32(0.5), NUMBERS, "0.50"),
        (1234, TEXT, "1234"),
        ("007", NUMBERS, "007"),
        ("nan", TEXT, "nan"),
        (math.nan, TEXT, "–"),
        (pd.NA, NUMBERS, "–"),
    ],
)
def test_what_a_cell_shows(cell, column, text):
    assert cell_text(cell, column) == text


@pytest.mark.parametrize(
    ("column", "ascending"),
    [
        (TEXT, ["1a", "a", "B", "é", "f", "p2", "p2x", "P10", "p" + "9" * 5000]),
        (TEXT, ["-2", "-1", "0.25", "0.3", "9", "10", "12345678901234567", "12345678901234568"]),
        (LIKE_NUMBERS, ["-1.5 (0.1)", "−0.2 to 3", "+1.25 (9)", "1.3 (0)", "9%", "1,000%", "n/a"]),
        (LIKE_NUMBERS, ["-5", "< 0.001", "0.001", "0.2", "100", "> 100"]),
        (NUMBERS, [-3, np.float32(0.001), 0.002, np.int64(2), "3", 10.0, "none"]),
    ],
)
def test_order(column, ascending):
    cells = [None, "–", "", math.nan, *reversed(ascending)]
    assert sort_ranks(cells, column) == [0, 0, 0, 0, *range(len(ascending), 0, -1)]


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False) | st.integers(-3, 3), min_size=1))
def test_numbers_rank_by_their_value(values):
    assert sort_ranks(values, NUMBERS) == list(rankdata(values, method="dense"))
