from snakemake_runs import snakemake

OWN = {"ratings": "my data.csv", "tasks": {"{a} $b": {"scale": [1, 5]}}, "models": ["PCM"]}
RATINGS = "person,task,item,rating\n007,{a} $b,i,1\nNA,{a} $b,i,5\n"
LABELS = "item,annotator,label\n007,a,no\n007,b,no\nNA,a,yes\nNA,b,maybe\n"


def test_the_default_target_is_the_whole_paper_study(tmp_path):
    run = snakemake(tmp_path, "-n")
    once = (
        "simulate compile describe measure_style table3 fig2 fig3 compare_published decide "
        "explain_decision score workbook check_fit check_priors draw_checks summarise_checks "
        "category_curves draw_evidence judge_scores tabulate_persons write_report"
    )
    per_model = ["fit", "predict", "summarise", "measure"]
    assert run.jobs == dict.fromkeys(once.split(), 1) | dict.fromkeys(per_model, 9)
    assert run.studies == {"paper"}


def test_a_configfile_runs_its_own_studies_and_the_figures_that_they_can_have(tmp_path):
    (tmp_path / "my data.csv").write_text(RATINGS)
    quick = {"simulate": {"design": "quick"}, "models": ["mtGPCM_RSt"]}
    run = snakemake(tmp_path, "-n", config={"studies": {"own": OWN, "調査-1.b": quick}})
    assert run.studies == {"own", "調査-1.b"}
    rules = ["ingest", "simulate", "fit", "fig3", "fig2", "compare_published"]
    assert [run.jobs[rule] for rule in rules] == [1, 1, 2, 1, 0, 0]


def test_a_bad_config_stops_before_any_job(tmp_path):
    study = {"simulate": {"design": "quick"}, "modles": [], "priors": "poled"}
    run = snakemake(tmp_path, "-c1", config={"studies": {"s": study}})
    assert run.code == 1
    assert "Did you mean 'models'?" in run.text
    assert "Did you mean 'pooled'?" in run.text
    assert "Traceback" not in run.text
    assert not (tmp_path / "results").exists()


def test_bad_data_stop_the_run_before_compilation(tmp_path):
    (tmp_path / "my data.csv").write_text(RATINGS + "p,{a} $b,i,9\n")
    run = snakemake(tmp_path, "-c2", config={"studies": {"own": OWN}})
    assert run.code == 1
    for text in (run.text, (tmp_path / "results/own/logs/ingest.log").read_text()):
        assert "my data.csv, row 4: the answer '9'" in text
        assert "Traceback" not in text
    assert "rule compile" not in run.text


def test_a_fault_in_one_study_stops_the_run_before_any_compilation(tmp_path):
    (tmp_path / "my data.csv").write_text("person,item,rating,site\na,i,1,01\nb,i,5,02\n")
    own = {**OWN, "group": "site", "reference_group": "1"}
    studies = {"quick": {"simulate": {"design": "quick"}}, "own": own}
    run = snakemake(tmp_path, "-c4", config={"studies": studies})
    assert run.code == 1
    assert "'1' is not a group in the data. Did you mean '01'?" in run.text
    assert "rule compile" not in run.text


def test_bad_gold_stops_the_run_before_compilation(tmp_path):
    (tmp_path / "l.csv").write_text(LABELS)
    (tmp_path / "g.csv").write_text("item,truth\n007,no\n007,yes\n")
    run = snakemake(
        tmp_path, "-c4", config={"studies": {"s": {"labels": "l.csv", "gold": "g.csv"}}}
    )
    assert run.code == 1
    assert "g.csv" in (tmp_path / "results/s/logs/ingest_gold.log").read_text()
    assert "rule compile" not in run.text and "Traceback" not in run.text


def test_snakemake_finds_no_lint(tmp_path):
    run = snakemake(tmp_path, "--lint")
    assert run.code == 0, run.text
