import numpy as np
import pandas as pd
import pingouin
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtirt.ratings.icc import icc21, why_no_icc


def cells(n_targets, n_raters):
    return np.divmod(np.arange(n_targets * n_raters), n_raters)


def test_shrout_and_fleiss(shared_data):
    table = pd.read_csv(shared_data / "reference" / "shrout_fleiss.csv", index_col=0).to_numpy()
    assert icc21(*cells(*table.shape), table.ravel()) == pytest.approx(0.29, abs=0.005)
    # The other two published forms pin down which of pingouin's rows is ICC(2,1).
    target, rater = cells(*table.shape)
    long = pd.DataFrame({"t": target, "r": rater, "y": table.ravel()})
    forms = pingouin.intraclass_corr(long, "t", "r", "y").set_index("Type")["ICC"].round(2)
    assert forms[["ICC(1,1)", "ICC(A,1)", "ICC(C,1)"]].tolist() == [0.17, 0.29, 0.71]


@given(st.integers(3, 9), st.integers(2, 6), st.integers(0, 1000))
def test_complete_tables_match_pingouin(n_targets, n_raters, seed):
    rng = np.random.default_rng(seed)
    target, rater = cells(n_targets, n_raters)
    values = rng.normal(size=(len(target), 2)) + rng.normal(size=(n_targets, 1))[target]
    table = pd.DataFrame({"t": target, "r": rater, "y": values[:, 1]})
    peer = pingouin.intraclass_corr(table, "t", "r", "y").set_index("Type").loc["ICC(A,1)", "ICC"]
    order = rng.permutation(len(target))
    ours = icc21(7 * target[order], rater[order] + 3, values[order] + 1e4)
    assert ours[1] == pytest.approx(peer, abs=1e-8)


@pytest.mark.parametrize("design", ["sparse", "disjoint", "uneven"])
def test_incomplete_tables_recover_simulated_truth(design):
    rng = np.random.default_rng(1)
    target, rater = cells(200, 100)
    keep = {
        "sparse": rng.random(len(target)) < 0.05,
        "disjoint": (target < 80) == (rater < 30),
        "uneven": rng.random(len(target)) < 0.3 * (rater / 100) ** 2,
    }[design]
    target, rater = target[keep], rater[keep]
    values = (
        rng.normal(0, 2**0.5, (200, 300))[target]
        + rng.normal(0, 1.5**0.5, (100, 300))[rater]
        + rng.normal(0, 1, (len(target), 300))
    )
    assert icc21(target, rater, values).mean() == pytest.approx(2 / 4.5, abs=0.01)


def test_equal_values_have_no_icc():
    assert np.isnan(icc21(*cells(7, 3), np.full(21, 0.1)))


@pytest.mark.parametrize(
    ("target", "rater", "reason"),
    [
        ([], [], "two items were rated"),
        ([0, 0], [0, 1], "two items were rated"),
        ([0, 1], [0, 0], "two persons gave"),
        ([0, 0, 1, 1, 1], [0, 1, 0, 1, 1], "more than once"),
        ([0, 1, 2, 3], [0, 0, 1, 1], "more than one person"),
        ([0, 0, 1, 1], [0, 1, 2, 3], "more than one item"),
    ],
)
def test_unsupported_designs_give_a_reason(target, rater, reason):
    assert reason in why_no_icc(target, rater)
    with pytest.raises(ValueError, match=reason):
        icc21(target, rater, np.arange(len(target)))
