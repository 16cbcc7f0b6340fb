"""Follow docs/tutorial.md and the examples of docs/python.md to the letter."""

import contextlib
import io
import re
import shlex
import subprocess
import sys

import pandas as pd
import pytest

import mtirt
from manual.documented_outputs import LABEL_PAGES, RATING_PAGES, undocumented
from manual.manual_pages import code_blocks, page_text, section, tables
from mtirt.locations import ROOT

SURVEY, NORMS, LABELS = (
    section(page_text("docs/tutorial.md"), heading)
    for heading in ("A survey", "Stimulus norms", "Labels")
)
DATA = ROOT / "docs/tutorial"


def edit(file, diff):
    old, new = (
        "".join(line[1:] for line in diff.splitlines(keepends=True) if line.startswith(sign))
        for sign in "-+"
    )
    text = file.read_text(encoding="utf-8")
    assert text.count(old) == 1, text
    file.write_text(text.replace(old, new), encoding="utf-8")


def shell(code, folder):
    installed = f'mtirt() {{ {shlex.quote(str(ROOT / "run"))} mtirt "$@"; }}\n'
    command = ["bash", "-ec", installed + code]
    done = subprocess.run(command, cwd=folder, text=True, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def follow(text, folder):
    """Return the variables that the text's Python leaves, and all that was printed."""
    if not (folder / "docs").exists():
        (folder / "docs").symlink_to(ROOT / "docs")
    variables, printed = {}, io.StringIO()
    for language, code in code_blocks(text):
        if language == "diff":
            edit(folder / "survey.yaml", code)
        elif language == "sh":
            printed.write(shell(code, folder))
        else:
            with contextlib.chdir(folder), contextlib.redirect_stdout(printed):
                exec(code, variables)
    return variables, printed.getvalue()


def stated_table(text):
    """Return the text's one table, with the numbers of each cell as a list."""
    ((header, *rows),) = tables(text)
    cells = pd.DataFrame(rows, columns=[name.strip("`").lower() for name in header])
    return cells.set_index(cells.columns[0]).map(
        lambda cell: [float(n) for n in re.findall(r"-?\d\.\d+", cell.replace("−", "-"))]
    )


def is_sound(study):
    return study.simulated and all(study.model(name).converged for name in study.models)


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    folder = tmp_path_factory.mktemp("survey")
    _, printed = follow(SURVEY, folder)
    return mtirt.open_study(folder / "results/survey"), printed


def test_the_data_are_what_their_script_simulates(tmp_path):
    subprocess.run([sys.executable, DATA / "simulate.py", tmp_path], check=True)
    made, kept = ({f.name: f.read_bytes() for f in d.glob("*.csv")} for d in (tmp_path, DATA))
    assert made == kept


def test_the_survey_finds_what_the_tutorial_says(survey):
    study, printed = survey
    assert "2,880 answers" in printed
    assert "results/survey/report.html" in printed
    assert is_sound(study)
    assert study.recommendation["verdict"] == "shared"
    assert study.recommendation["model"] == "mtGPCM_RSt"
    assert "mood_estimate" in study.persons


def test_the_surveys_table_is_the_runs(survey):
    contrasts = survey[0].group_contrasts.query("measure == 'scale_score'")
    contrasts = contrasts.set_index(["scale", "version"])[["difference", "low", "high"]]
    stated = stated_table(SURVEY)
    assert len(stated) == 3
    for scale, row in stated.iterrows():
        raw, corrected = (contrasts.loc[scale, version] for version in stated.columns)
        # Raw figures are only rounded; corrected ones have Monte Carlo error too.
        assert raw.tolist() == pytest.approx(row["raw"], abs=0.005)
        assert corrected.tolist() == pytest.approx(row["corrected"], abs=0.03)
        assert corrected["low"] < 0 < corrected["high"]


def test_the_manual_names_every_file_and_column(survey):
    assert undocumented(survey[0].path, RATING_PAGES) == []


def test_the_python_pages_examples_run_on_the_survey(survey):
    study = survey[0]
    left, _ = follow(page_text("docs/python.md"), study.path.parents[1])
    assert left["draws"].dims == ("chain", "draw", "person")
    assert len(left["means"]) == 20
    scores = study.persons["mood_estimate"]
    assert (left["low"] + left["high"]) / 2 == pytest.approx(scores.mean(), abs=0.02)
    assert left["high"] - left["low"] > 2 * 1.96 * scores.sem()


@pytest.mark.long
def test_the_norms_are_what_the_tutorial_says(tmp_path):
    study = follow(NORMS, tmp_path)[0]["study"]
    assert is_sound(study)
    assert set(study.persons.query("weight < 0.1")["person"]) == {"r13", "r14", "r15"}
    norms = study.item_means.merge(pd.read_csv(DATA / "faces_truth.csv"))
    stated = stated_table(NORMS)
    assert len(stated) == 2
    for task, row in stated.iterrows():
        of_task = norms[norms["task"] == task]
        for version, (r,) in row.items():
            assert of_task[version].corr(of_task["truth"]) == pytest.approx(r, abs=0.005)
    assert "held-out raters" in set(study.validity["criterion"])
    assert undocumented(study.path, RATING_PAGES) == []


def test_the_labels_are_what_the_tutorial_says(tmp_path):
    study = follow(LABELS, tmp_path)[0]["study"]
    assert is_sound(study)
    assert study.annotators.query("at_or_below_chance")["annotator"].tolist() == ["w6"]
    accuracy = study.gold_scores.set_index("model")["accuracy"]
    stated = stated_table(LABELS)["accuracy"].str[0]
    # Monte Carlo error can turn a photo or two.
    assert accuracy[stated.index].tolist() == pytest.approx(stated.tolist(), abs=0.015)
    assert accuracy["recommended"] > accuracy["majority_vote"]
    assert undocumented(study.path, LABEL_PAGES) == []
