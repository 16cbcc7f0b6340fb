"""A model whose sampler is killed must not cost the study its report."""

import pytest
from fault_runs import MODELS, command, frozen_chain, outcome, run, started, write_config

import mtirt


@pytest.mark.long
@pytest.mark.filterwarnings("ignore:.*did not converge")
def test_the_report_is_written_from_the_other_model_and_the_next_run_tries_again(tmp_path):
    write_config(tmp_path)
    arguments = [*command(tmp_path, "mtirt run", [])[:-1], "--forceall"]
    with started(tmp_path, arguments) as process:
        frozen_chain(process).kill()
        failed = outcome(process)
    study = mtirt.open_study(tmp_path / "results/s")
    (good,) = study.models
    (lost,) = set(MODELS) - {good}
    assert failed.code == 1 and "Traceback" not in failed.text
    for said in ("was killed by signal 9", f"logs/fit.{lost}.log", f"{lost} crashed.", "Report: "):
        assert said in failed.text
    # Without --verbose, the terminal has the stages and the fits, and nothing of single jobs.
    lines = failed.text.splitlines()
    assert "s: fitting" in lines and any(f"s/{good}: done" in line for line in lines)
    assert len(lines) < 60 and "jobid" not in failed.text
    assert "jobid" in min(tmp_path.glob(".snakemake/log/*")).read_text()
    assert f"{lost} crashed." in (study.path / "report.html").read_text()
    with pytest.warns(mtirt.UnreliableResultWarning, match=f"made without {lost}"):
        assert study.table3["model"].tolist() == [good]
    assert "UNFINISHED" in repr(study)

    jobs = run(tmp_path, [*arguments[:-1], "-n"]).jobs
    assert (jobs["fit"], jobs["table3"], jobs["write_report"]) == (1, 1, 1)
