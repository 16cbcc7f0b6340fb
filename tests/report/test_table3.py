import re
import shutil
import subprocess

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up_study import AWKWARD_TASKS, make_study
from planned_studies import do

from mtirt.core.errors import InputError
from mtirt.io.tables import read_csv
from mtirt.pipeline import rating_jobs as jobs
from mtirt.ratings.model import MODELS
from mtirt.render.markup import escape_latex, escape_markdown

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")


def tabulate(folder, tasks, models, **options):
    do(jobs.table3(make_study(folder, tasks, models, **options), folder))
    return folder


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    return tabulate(folder, AWKWARD_TASKS, list(MODELS), unconverged=["mtGPCM_RSj"])


def test_csv_has_the_fixed_columns_first_and_the_flags_last(study):
    table = read_csv(study / "table3.csv")
    fixed = ["model", "waic", "waic_se", "loo", "loo_se"]
    fixed += [
        f"{t}_{m}" for t in AWKWARD_TASKS for m in ("kappa", "cohen_kappa", "r", "mae", "icc")
    ]
    assert list(table.columns[: len(fixed)]) == fixed
    assert list(table.columns[-2:]) == ["converged", "simulated"]
    assert list(table["model"]) == list(MODELS)
    assert list(table.loc[~table["converged"], "model"]) == ["mtGPCM_RSj"]
    assert "007_r: every prediction is the same" in table.loc[0, "note"]


@pytest.mark.parametrize("suffix", ["md", "tex"])
def test_printed_forms_hold_the_numbers_and_the_warnings(study, suffix):
    text = (study / f"table3.{suffix}").read_text(encoding="utf-8")
    loo = -2 * pd.read_csv(study / "GPCM" / "pointwise.csv")["elpd_loo"].sum()
    rows = pd.read_csv(study / "GPCM" / "ratings.csv", keep_default_na=False).query("task == 'NA'")
    mae = (rows["rating"] - rows["predicted"]).abs().mean()
    gpcm = " ".join(re.findall(r"^(?:\| )?GPCM [|&].*", text, re.MULTILINE))
    assert f"{loo:,.0f}" in gpcm
    assert f"{mae:.3f}" in gpcm
    for warning in ("in-sample", "simulated", "Not converged", "for some ratings in GPCM."):
        assert warning in text


def test_a_sound_fit_of_real_data_has_no_warning(tmp_path):
    tabulate(tmp_path, ["a"], ["PCM_RSt"], simulated=False)
    for suffix in ("md", "tex"):
        text = (tmp_path / f"table3.{suffix}").read_text(encoding="utf-8")
        assert not re.search("simulated|converged|unreliable", text)


def test_tasks_that_would_share_a_column_are_refused(tmp_path):
    with pytest.raises(InputError, match="a_cohen_kappa"):
        tabulate(tmp_path, ["a", "a_cohen"], ["GPCM"])


@needs_latex
@pytest.mark.parametrize("layout", [None, "onecolumn", "twocolumn"])
def test_latex_compiles_and_fits_the_page(study, layout):
    source = "table3.tex"
    if layout:
        source = f"{layout}.tex"
        (study / source).write_text(
            rf"\documentclass[{layout}]{{article}}\usepackage{{booktabs}}"
            r"\begin{document}Before \input{table3} after\typeout{went on}\end{document}"
        )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", source]
    run = subprocess.run(command, cwd=study, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout
    assert "Output written" in run.stdout
    assert ("went on" in run.stdout) == bool(layout)
    assert not re.search("Overfull|Float too large", run.stdout), run.stdout


def test_latex_escapes():
    assert escape_latex("50% a_b é <") == r"50\% a\_b \'{e} \textless{}"


@given(st.text("ab_*|\\`<$[] "))
def test_markdown_escapes_keep_the_text_and_the_table_cell(text):
    escaped = escape_markdown(text)
    assert re.sub(r"\\(.)", r"\1", escaped) == text
    assert not re.search(r"[*|`<$\[]", re.sub(r"\\.", "", escaped))
