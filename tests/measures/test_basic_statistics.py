import math
import warnings

import pandas as pd
import pingouin
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtirt.io.tables import read_own_csv
from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.paper.statistics import basic_statistics

# Shrout & Fleiss (1979), Table 2: six targets by four judges, with an ICC(2,1) of .29.
JUDGED = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
ROWS = [(str(j), str(i), y) for i, row in enumerate(JUDGED) for j, y in enumerate(row)]


def describe(rows, high):
    table = pd.DataFrame(rows, columns=["person", "item", "rating"]).assign(task="t")
    dataset = Dataset(table.astype({"rating": "Int64"}), [Task("t", 1, high)])
    return {s.statistic: s for s in basic_statistics(dataset)}


def test_icc_is_the_published_one_and_ignores_repeats():
    icc = describe([*ROWS, ("0", "0", 1), ("1", "4", 10)], 10)["inter_rater_icc"]
    assert round(icc.value, 2) == 0.29
    table = pd.DataFrame(ROWS, columns=["person", "item", "rating"])
    forms = pingouin.intraclass_corr(table, "item", "person", "rating").set_index("Type")
    assert icc.value == pytest.approx(forms.loc["ICC(A,1)", "ICC"], abs=1e-12)


def test_items_with_equal_means_give_an_icc_and_no_warning():
    square = [(f"p{p}", f"i{i}", 1 + (p + i) % 3) for p in range(3) for i in range(3)]
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        icc = describe(square, 3)["inter_rater_icc"]
    # The mean squares are 0, 0 and 1.5, so the ICC is -1.5 / (2 * 1.5 - 1.5).
    assert icc.value == pytest.approx(-1)


def test_an_incomplete_table_names_its_estimator():
    result = describe(ROWS[1:], 10)
    assert "Henderson's method I, 23 of 24" in result["inter_rater_icc"].note
    assert result["retest_r"].note == "no person answered an item twice"


def test_retest_figures_match_a_worked_example():
    answers = {"a": [1, 1], "b": [2, None, 2], "c": [3, 2, 1], "d": [2], "e": [2, None], "f": [1]}
    rows = [("p", item, y) for item, ys in answers.items() for y in ys]
    value = {name: s.value for name, s in describe(rows, 4).items()}
    assert [value[f"share_{c}"] for c in (1, 2, 3, 4)] == pytest.approx([0.4, 0.5, 0.1, 0])
    # The pairs are (1, 1), (2, 2) and (3, 2), so chance agreement is 14/36.
    assert value["retest_agreement"] == pytest.approx(2 / 3)
    assert value["retest_fleiss_kappa"] == pytest.approx(5 / 11)
    assert value["retest_r"] == pytest.approx(math.sqrt(3) / 2)
    assert value["accuracy_bound"] == pytest.approx(0.3 + 0.7 * (5 / 11 + 6 / 11 * 0.5))


@given(
    st.lists(
        st.tuples(st.sampled_from("pq"), st.sampled_from("ab"), st.sampled_from([1, 2, None])),
        min_size=1,
        max_size=12,
    )
)
def test_any_small_design_gets_every_row(rows):
    result = describe(rows, 2)
    assert len(result) == 7
    if any(rating for *_, rating in rows):
        assert result["share_1"].value + result["share_2"].value == pytest.approx(1)


def test_dropping_cells_of_real_ratings_keeps_the_icc(shared_data):
    table = read_own_csv(shared_data / "ratings" / "emobank.csv").query("task == 'valence'")
    table = table[["person", "item", "rating"]]
    complete = describe(table, 9)["inter_rater_icc"]
    thinned = describe(table.sample(frac=0.8, random_state=0), 9)["inter_rater_icc"]
    assert "two-way ANOVA" in complete.note
    assert "Henderson" in thinned.note
    assert thinned.value == pytest.approx(complete.value, abs=0.03)
