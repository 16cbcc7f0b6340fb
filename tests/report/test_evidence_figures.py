import numpy as np
import pandas as pd
import pytest
from figure_faults import layout_faults, words
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up_study import AWKWARD_TASKS

from mtirt.ratings.checks.curves import category_curves
from mtirt.ratings.data.dataset import Task
from mtirt.ratings.model import MODELS
from mtirt.ratings.report.figures import (
    MOST_ROWS,
    VERSION_NAMES,
    curves_figure,
    movement_figure,
    validity_figure,
)
from mtirt.render.comparison import comparison_figure
from mtirt.render.figures import figure_names, new_figure, print_style, stand_in_note
from predict.predict_cases import random_posterior, small_dataset

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
FLAGS = {"converged": False, "simulated": True}
STAMP = "Simulated data · Fit not converged"
TASKS = [
    Task(name, low, high)
    for name, (low, high) in zip(
        reversed(AWKWARD_TASKS),
        [(-10, 10), (0, 1), (1, 3), (1, 7), (1, 5), (1, 5), (1, 5)],
        strict=True,
    )
]


@pytest.fixture(autouse=True)
def in_print_style():
    with print_style():
        yield


def comparison(**changes):
    columns = {
        "model": ["stacked", "additive", "dawid_skene", "flattening", "majority_vote"],
        "reference": "additive",
        "elpd_diff": [1.5, 0, -12345, 7, np.nan],
        "se_diff": [2, 0, 100, 3, np.nan],
        "pareto_k_high": [0, 0, 4, 0, np.nan],
        "converged": [True, True, True, False, True],
        "simulated": True,
    }
    return pd.DataFrame(columns | changes)


def test_layout_faults_are_noticed():
    figure = new_figure(1, pd.DataFrame([FLAGS]), [])
    figure.subplots().set_xlabel("x")
    for x, size in (0.5, 5), (0.5, 8), (0.99, 8):
        figure.text(x, 0.6, "words", size=size)
    kinds = [fault.split(":")[0] for fault in layout_faults(figure)]
    assert kinds == ["tiny", "cut off", "overlap", "no y label"]


def test_each_curve_is_the_tables_and_carries_its_own_number():
    dataset = small_dataset(TASKS)
    posterior = random_posterior(dataset, MODELS["mtGPCM_RStj"], spread=0.3)
    curves = category_curves(dataset, posterior).assign(**FLAGS)
    figure = curves_figure(curves, TASKS, True)
    assert layout_faults(figure) == []
    for phrase in (STAMP, "The first 3 of the 6 tasks", "two categories", "$x_1$ 50% {a|b} <c>"):
        assert phrase in words(figure)
    panels = list(curves.groupby(["task", "responder"], sort=False))[:9]
    for axes, ((_, responder), rows) in zip(figure.axes, panels, strict=True):
        assert axes.get_title("left").lower() == responder
        drawn = np.column_stack([line.get_ydata() for line in axes.lines])
        np.testing.assert_array_equal(drawn.ravel(), rows["probability"])
        assert len(axes.texts) >= 2
        probability = rows.set_index(["category", "theta"])["probability"]
        for number in axes.texts:
            theta, height = number.get_position()
            assert probability[int(number.get_text().replace("−", "-")), theta] == height


def test_changes_are_drawn_as_quantiles_for_each_raw_rating():
    change = np.linspace(0, 2, 41)
    parts = [
        pd.DataFrame({"task": task.name, "rating": raw, "corrected": raw + sign * change})
        for task in TASKS
        for raw, sign in ((task.low, 1), (task.high, -1 / 2), (np.nan, 1))
    ]
    figure = movement_figure(pd.concat(parts, ignore_index=True).assign(model="m", **FLAGS), TASKS)
    assert layout_faults(figure) == []
    for phrase in (STAMP, "The first 6 of 7 tasks", "82 answers"):
        assert phrase in words(figure)
    axes = figure.axes[0]
    np.testing.assert_allclose(axes.lines[-1].get_xydata(), [[-10, 1], [10, -0.5]])
    bars = [(bar.get_y(), bar.get_height()) for bar in axes.patches]
    np.testing.assert_allclose(bars, [[0.5, 1], [-0.75, 0.5]])
    np.testing.assert_allclose(axes.collections[0].get_segments()[0], [[-10, 0.05], [-10, 1.95]])


def test_differences_have_two_standard_errors_and_failed_fits_are_marked():
    figure = comparison_figure(comparison(), "item")
    assert layout_faults(figure) == []
    (axes,) = figure.axes
    ends = [list(line.get_segments()[0][:, 0]) for line in axes.collections]
    assert ends == [[-2.5, 5.5], [0, 0], [-12545, -12145], [1, 13]]
    names = [tick.get_text() for tick in axes.get_yticklabels()]
    assert names == ["stacked", "additive", "dawid_skene", "flattening †"]
    for phrase in (STAMP, "−12,345 (100)", "best converged", "left out: majority_vote", "Up to 4"):
        assert phrase in words(figure)


def test_with_nothing_to_show_each_figure_says_so():
    unchanged = pd.DataFrame({"model": ["none"], **FLAGS})
    for figure, phrase in (
        (curves_figure(pd.DataFrame(), TASKS, True), "They need a model"),
        (curves_figure(pd.DataFrame(), [Task("a", 0, 1)], True), "Every task has two categories"),
        (movement_figure(unchanged, TASKS), "No correction was applied"),
        (comparison_figure(comparison()[3:], "item"), "Fewer than two models"),
    ):
        assert phrase in words(figure) and "Simulated data" in words(figure)
        assert not figure.axes and layout_faults(figure) == []


def validity(tasks):
    rows = pd.MultiIndex.from_product([tasks, VERSION_NAMES], names=["task", "version"])
    table = rows.to_frame(index=False).assign(criterion="held-out raters", **FLAGS)
    return table.assign(r=0.5 + table.index / 1000, low=0.2, high=0.8)


@pytest.mark.parametrize("n_tasks", [1, 30])
def test_the_validity_figure_draws_each_r_and_fits(n_tasks):
    table = validity([f"A rather long name of a task, {n}" for n in range(n_tasks)])
    figure = validity_figure(table, True)
    assert layout_faults(figure) == []
    drawn = sorted(x for line in figure.axes[0].lines for x in line.get_xdata())
    assert drawn == list(table["r"].head(5 * MOST_ROWS))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.text("aM_ #1", min_size=1, max_size=45), min_size=1, max_size=6, unique=True),
    st.integers(1, 2),
)
def test_names_fit_and_stay_distinct(names, lines):
    shown = figure_names(names, names, "Task", 12, lines)
    assert len(set(shown.values())) == len(names)
    for label in shown.values():
        assert label.count("\n") < lines and max(map(len, label.split("\n"))) <= 12
    assert bool(stand_in_note(shown)) == any("Task" in label for label in shown.values())
