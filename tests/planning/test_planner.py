import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mtirt.ratings.data.simulate import simulate_design
from mtirt.ratings.fit.posterior import Posterior
from mtirt.simulation.planner import (
    MEASURES,
    MODEL,
    planned_design,
    planner_figure,
    planner_text,
    precision,
    questionnaire_lengths,
    summarise_grid,
)

DESIGN = {"main_items": 20, "categories": 5, "style_sd": 0.5, "task_style_sd": 0.0}


@settings(derandomize=True, max_examples=40)
@given(st.integers(0, 300))
def test_questionnaires_hold_all_items_and_about_ten_each(items):
    lengths = questionnaire_lengths(items)
    assert sum(lengths) == items
    assert all(min(items, 7) <= length <= 14 for length in lengths)


def test_the_main_task_is_the_same_beside_any_questionnaires():
    alone, beside = (simulate_design(planned_design(9, n, **DESIGN), 4) for n in (0, 25))
    pd.testing.assert_frame_equal(alone.true_ratings, beside.true_ratings.head(9 * 20))
    assert len(beside.dataset.traits) == 4


def true_posterior(simulation, gamma_of):
    persons, items = simulation.true_persons, simulation.true_items

    def twice(table, query):
        return np.repeat(table.query(query)["value"].to_numpy()[:, None], 2, axis=1)

    theta = twice(persons, "parameter == 'theta'").reshape(2, -1, 2).swapaxes(0, 1)
    beta, alpha = (twice(items, f"parameter == '{name}'") for name in ("beta", "alpha"))
    gamma = gamma_of(twice(persons, "task == ''"))[:, None]
    return Posterior(MODEL, "pooled", "centred", 1, beta, theta, alpha, gamma)


def test_precision_of_known_posteriors():
    simulation = simulate_design(planned_design(40, 10, **DESIGN), 1)
    main = simulation.true_ratings.query("task == 'main'")
    exact = precision(simulation, true_posterior(simulation, lambda gamma: gamma))
    assert exact["gamma_rmse"] == 0
    assert exact["raw_rmse"] ** 2 == pytest.approx(((main.rating - main.style_free) ** 2).mean())
    assert exact["corrected_rmse"] < 0.8 * exact["raw_rmse"]

    vague = precision(simulation, true_posterior(simulation, lambda g: g / 2 + [-0.25, 0.25]))
    expected = [0.25, 0.125**0.5, 0.0625 / (0.0625 + 0.125), 1]
    assert [vague[name] for name in MEASURES[:4]] == pytest.approx(expected)

    timid = precision(simulation, true_posterior(simulation, lambda gamma: gamma * 1e-9))
    assert timid["corrected_rmse"] == pytest.approx(exact["raw_rmse"])


@pytest.fixture
def grid():
    curves = {20: [0.4, 0.21, 0.2], 40: [0.4, 0.3, 0.2], 60: [0.2, 0.2, 0.25]}
    rows = [
        {"persons": persons, "items": items, "replication": n}
        | dict.fromkeys(MEASURES, error + 0.02 * (n - 1.5))
        | {"raw_rmse": 0.35, "converged": (persons, items, n) != (40, 10, 2)}
        for persons, errors in curves.items()
        for items, error in zip((0, 10, 30), errors, strict=True)
        for n in (1, 2)
    ]
    return summarise_grid(pd.DataFrame(rows[::-1]))


def test_changes_are_paired_by_replication(grid):
    row = grid.set_index(["persons", "items"]).loc[20, 30]
    names = ["gamma_rmse", "gamma_rmse_se", "gamma_rmse_change", "gamma_rmse_change_se"]
    assert row[names].tolist() == pytest.approx([0.2, 0.01, -0.2, 0])


def test_the_advice_follows_each_curve(grid):
    levels, falls, flat = (x for x in planner_text(grid, DESIGN).splitlines() if x[:2] == "- ")
    assert "stop paying at about 10" in levels
    assert "With 0 items, correcting is no better" in levels
    assert "still pay up to 30" in falls
    assert "adding items does not pay" in flat
    assert ["not converge" in line for line in (levels, falls, flat)] == [False, True, False]


def test_the_figure_marks_simulation_and_unconverged_fits(grid):
    figure = planner_figure(grid)
    assert figure.texts[0].get_text() == "Simulated data · Fit not converged"
    for panel in figure.axes:
        assert panel.collections[-1].get_offsets().tolist() == [[10, pytest.approx(0.3)]]
