from pathlib import Path

from planned_studies import ICE_CREAM, QUICK, settings_of, write

from mtirt.pipeline.outcome import findings, leftover_warnings, studies_with


def test_a_file_belongs_to_its_study_and_not_to_one_whose_name_starts_alike(tmp_path):
    settings = settings_of(results=str(tmp_path), studies={"a": QUICK, "ab": ICE_CREAM})
    found = studies_with([tmp_path / "ab/items.csv", tmp_path / "planner/planner.md"], settings)
    assert found == {tmp_path / "ab": settings.label_studies["ab"]}


def test_findings_are_told_only_from_a_report_that_is_up_to_date(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folders = [Path(name) for name in ("new", "stale", "bare")]
    new, _, bare = (write(folder / "report.html") for folder in folders)
    for folder in folders[:2]:
        write(folder / "summary.txt", f"{folder} <b>気</b>\n100%s\n")
    assert list(findings(folders, current={new, bare})) == [
        f"\nStudy new\n  new <b>気</b>\n  100%s\n  Report: {tmp_path}/new/report.html",
        f"\nStudy bare\n  Report: {tmp_path}/bare/report.html",
    ]


def test_what_an_earlier_config_left_is_named_study_by_study(tmp_path):
    labels = {"labels": str(write(tmp_path / "l.csv")), "models": ["additive"]}
    studies = {"r": QUICK | {"models": ["mtGPCM_RSt"]}, "l": labels, "clean": QUICK}
    left = [["r/PCM", "r/figures/fig2.png"], ["l/binary_irt", "l/gold_scores.csv"]]
    for name in (*left[0], *left[1], "r/mtGPCM_RSt", "r/figures/fig3.png", "l/dawid_skene"):
        write(tmp_path / name)
    warnings = leftover_warnings(settings_of(results=str(tmp_path), studies=studies))
    named = [text.replace(f"{tmp_path}/", "").partition(": ")[2].split(", ") for text in warnings]
    assert named == left
