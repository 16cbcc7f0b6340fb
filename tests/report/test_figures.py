import pandas as pd
import pytest
from figure_faults import layout_faults, words
from made_up_study import AWKWARD_TASKS, make_study
from planned_studies import do

from mtirt.io.tables import read_own_csv
from mtirt.pipeline import rating_jobs as jobs
from mtirt.ratings.paper.figures import fig2, fig3
from mtirt.ratings.paper.statistics import read_statistics
from mtirt.ratings.report.group_figures import group_figure
from mtirt.render.figures import print_style

# Missing glyphs and a collapsed layout are only warnings.
pytestmark = pytest.mark.filterwarnings("error::UserWarning")
PAIR = ["GPCM_RSt", "mtGPCM_RSt"]


def draw(folder, tasks, **options):
    make_study(folder, tasks, PAIR, **options)
    statistics = read_statistics(folder / "style_statistics.csv")
    with print_style():
        figures = fig2(statistics), fig3(statistics, read_own_csv(folder / PAIR[1] / "persons.csv"))
        for figure in figures:
            assert layout_faults(figure) == []
            box, (width, height) = figure.get_tightbbox(), figure.get_size_inches()
            assert min(box.x0, box.y0, width - box.x1, height - box.y1) >= 0, "something is cut off"
    return figures


def test_the_marks_are_the_estimates(tmp_path):
    second, third = draw(tmp_path, ["z", "a"], n_persons=2000, priors="pooled", simulated=False)
    single, multi = (pd.read_csv(tmp_path / model / "persons.csv") for model in PAIR)
    z, a = (single[single["task"] == task].reset_index() for task in "za")
    pairs, with_multitask = second.axes[0].lines
    assert list(pairs.get_xdata()) == pytest.approx([z["mean"].corr(a["mean"])] * 2)
    expected = [task["mean"].corr(multi["mean"]) for task in (z, a)]
    assert list(with_multitask.get_xdata()) == pytest.approx(expected)
    bars = [bar.get_width() for bar in second.axes[1].patches]
    assert bars == pytest.approx([table["sd"].mean() for table in (z, a, multi)])
    assert [tick.get_text() for tick in second.axes[1].get_yticklabels()] == ["z", "a", "Multitask"]
    assert sum(bar.get_height() for bar in third.axes[0].patches) == 2000
    assert "reliability" in words(third)
    assert "Simulated" not in words(second) + words(third)


def test_each_figure_is_stamped_by_the_fits_that_it_shows(tmp_path):
    second, third = draw(tmp_path, AWKWARD_TASKS, unconverged=["GPCM_RSt"], binary=["NA"])
    assert "Simulated data · Fit not converged" in words(second)
    assert "not estimable" in words(second)
    assert "$x_1$" in words(second)
    assert "Simulated" in words(third)
    assert "not converged" not in words(third)
    assert "priors alone" in words(third)


def test_one_task_with_two_categories_still_draws(tmp_path):
    second, third = draw(tmp_path, ["yes or no"], binary=["yes or no"])
    assert "no pair" in words(second)
    assert "prior alone: 20" in words(third)


def test_files_are_reproducible_and_embed_truetype(tmp_path):
    study = make_study(tmp_path, ["a", "b", "c"], PAIR)
    for rule in (jobs.fig2, jobs.fig3):
        first, again = ([path.read_bytes() for path in do(rule(study, tmp_path))] for _ in "12")
        assert again == first
        assert b"/FontFile2" in first[0]
        assert b"CreationDate" not in first[0]


def test_contrasts_of_long_names_that_are_alike_stay_apart():
    groups = ["participants of the first wave", "participants of the last wave"]
    table = pd.DataFrame({"group": groups, "difference": [0.5, None], "low": 0.1, "high": 0.9})
    table = table.assign(measure="scale_score", scale="$x$", reference="<b>", converged=True)
    both = pd.concat(table.assign(version=name, model="PCM_RSt") for name in ("raw", "corrected"))
    with print_style():
        figure = group_figure(both, simulated=False)
        assert layout_faults(figure) == []
    ticks = [tick.get_text() for tick in figure.axes[0].get_yticklabels()]
    assert ticks == ["$x$, Group #1", "$x$, Group #2"]
    assert "not estimable" in words(figure) and "reference: <b>" in words(figure)
