"""Cross-validation on the page, from the files that its own stage writes."""

import pytest
from planned_studies import do, rating_study, write_data

from mtirt.pipeline import rating_jobs as jobs
from mtirt.ratings.data.dataset import Task
from mtirt.ratings.report.models import cross_validation
from mtirt.ratings.report.results import Results
from mtirt.render.blocks import Code, Notice, Table, plain
from mtirt.render.provenance import StudyFiles
from predict.predict_cases import small_dataset

NAME = "a|b *c* `d` \\e"
LOSSES = {"PCM": 1.5, "GPCM": 1.25, "mtPCM_RSt": 1.0}


def blocks(folder, failed):
    """Every answer has its model's loss and is predicted as 1. `failed` fails in fold 2."""
    dataset = small_dataset([Task(NAME, 1, 5), Task("NA", 1, 5)])
    write_data(dataset, folder)
    answers = dataset.ratings.dropna().assign(row=lambda table: table.index + 1, predicted=1)
    for model, loss in LOSSES.items():
        (own := folder / "cross_validation" / model).mkdir(parents=True)
        for fold in (1, 2):
            path = own / f"fold{fold}.csv"
            converged = (model, fold) != (failed, 2)
            answers[fold - 1 :: 2].assign(log_loss=loss, converged=converged).to_csv(path)
    job = jobs.summarise_folds(rating_study(*LOSSES, folds=2), folder)
    do(job)
    files = {name: folder / name for name in (*job.inputs, *job.outputs)}
    return cross_validation(Results(StudyFiles(files), {"folds": 2}))


def test_losses_are_set_against_the_best_and_tasks_stay_as_typed(tmp_path):
    _, table, more = blocks(tmp_path, None)
    assert plain(table.caption).startswith("2-fold")
    assert [row[0] for row in table.rows] == list(LOSSES)
    assert [row[3] for row in table.rows] == pytest.approx([0.5, 0.25, 0])
    notes, by_task = more.blocks
    assert [row[0] for row in by_task.rows] == [NAME] * 3 + ["NA"] * 3
    assert plain(notes.items[0]).startswith(f"PCM lacks a measure in {NAME}:")


def test_a_model_that_failed_in_a_fold_is_flagged_first_and_is_not_the_best(tmp_path):
    _, notice, table, more = blocks(tmp_path, "mtPCM_RSt")
    assert (type(notice), type(table)) == (Notice, Table)
    assert plain(notice.text).startswith("mtPCM_RSt did not converge")
    assert "in 1 of 2 folds (2)" in (tmp_path / "cross_validation.md").read_text()
    assert Code("sampler: draws") in notice.text
    assert table.rows[2][0] == more.blocks[1].rows[2][1] == "mtPCM_RSt (not converged)"
    assert [row[3] for row in table.rows] == pytest.approx([0.25, 0, -0.25])
