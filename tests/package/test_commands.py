from pathlib import Path

import click
import pytest
import snakemake.cli

from guess.made_up_exports import mtirt
from mtirt import __version__
from mtirt.cli.main import main
from mtirt.locations import EXAMPLES, WORKFLOW
from mtirt.pipeline.settings import load_settings

pytestmark = pytest.mark.usefixtures("in_tmp_path")

STUDY = "  {name}:\n    ratings: {name}.csv\n    tasks: {{mood: {{scale: [1, 5]}}}}\n"
HEADER = "person,task,item,rating\n"
GOOD = HEADER + "".join(
    f"p{p},mood,i{i},{1 + (p + i * p) % 5}\n" for p in range(9) for i in range(4)
)


def write_studies(config, folder=Path(), **files):
    Path(config).parent.mkdir(parents=True, exist_ok=True)
    Path(config).write_text("studies:\n" + "".join(STUDY.format(name=name) for name in files))
    for name, text in files.items():
        (folder / f"{name}.csv").write_text(text)


def test_version_and_help():
    assert mtirt("--version").output == f"mtirt {__version__}\n"
    commands = [main.get_command(click.Context(main), name) for name in ("init", "check", "run")]
    assert all(f"  {command.name} " in mtirt("--help").output for command in commands)


@pytest.mark.parametrize(
    ("config", "arguments"),
    [("config/config.yaml", []), ("a.yaml", ["a.yaml"]), ("a.yaml", ["--configfile", "a.yaml"])],
)
def test_check_finds_the_config_and_writes_nothing(config, arguments):
    write_studies(config, films=GOOD)
    before = set(Path().rglob("*"))
    result = mtirt("check", *arguments)
    assert result.exit_code == 0, result.output
    assert "Study films" in result.output and "mood" in result.output
    assert set(Path().rglob("*")) == before


def test_check_starts_paths_at_the_directory():
    write_studies("there/config/config.yaml", Path("there"), films=GOOD)
    assert "Study films" in mtirt("check", "-d", "there").output
    assert mtirt("check", "there/config/config.yaml", "-d", "there").exit_code == 0
    assert mtirt("check", "there/config/config.yaml").exit_code == 1


def test_check_says_where_the_report_will_be():
    write_studies("there/config/config.yaml", Path("there"), films=GOOD)
    assert mtirt("check", "-d", "there").output.endswith(" there/results/films/report.html.\n")
    write_studies("a.yaml", films=GOOD, songs=GOOD)
    Path("b.yaml").write_text("results: out\n")
    assert mtirt("check", "a.yaml", "b.yaml").output.endswith(" out/<study>/report.html.\n")


@pytest.mark.parametrize("pattern", ["worry", "Worry", "wor*"])
def test_a_task_of_the_config_is_excluded_by_any_name_that_matches_its_rows(pattern):
    Path("r.csv").write_text(GOOD + GOOD.removeprefix(HEADER).replace("mood", "worry"))
    Path("a.yaml").write_text(
        f"studies:\n  s:\n    ratings: r.csv\n    exclude: {{tasks: ['{pattern}']}}\n"
        "    tasks: {mood: {scale: [1, 5]}, worry: {scale: [1, 5], main: true}}\n"
    )
    result = mtirt("check", "a.yaml")
    assert result.exit_code == 0, result.output
    assert "9 persons, 1 task, 4 items, 36 answers" in result.output
    assert load_settings([Path("a.yaml")]).studies["s"].main_tasks == ["mood"]


def test_check_reads_a_label_study_and_its_gold():
    Path("l.csv").write_text("item,annotator,label\n1,a,no\n1,b,007\n2,a,yes\n")
    Path("g.csv").write_text("item,truth\n1,no\n")
    Path("a.yaml").write_text(
        "studies:\n  s: {labels: l.csv, gold: g.csv, classes: [no, yes, 007]}\n"
    )
    result = mtirt("check", "a.yaml", "--example", "ice_cream")
    assert result.exit_code == 0, result.output
    assert "'no' 1, 'yes' 1, '007' 1" in result.output
    assert "Warning: Items with one label" in result.output
    assert result.output.count("binary_irt is left out") == 2

    Path("g.csv").write_text("item,truth\n1,no\n1,yes\n")
    result = mtirt("check", "a.yaml")
    assert result.exit_code == 1 and "g.csv" in result.stderr


def test_check_lists_the_problems_of_every_study():
    write_studies("a.yaml", high=GOOD + "x,mood,i1,99\n", fine=GOOD, empty="")
    result = mtirt("check", "a.yaml")
    assert result.exit_code == 1
    assert "99" in result.stderr and "empty.csv" in result.stderr
    assert "fine.csv" not in result.stderr and "Study fine" in result.stdout


@pytest.mark.parametrize(
    "content", [None, b"", b"studies: [", b"- 1", b"\xff\xfe\x00", b"a,b\n1,2"]
)
def test_check_names_a_config_that_it_cannot_read(content):
    if content is not None:
        Path("a.yaml").write_bytes(content)
    result = mtirt("check", "a.yaml")
    assert result.exit_code == 1 and "a.yaml" in result.stderr


def test_check_says_when_it_falls_back_on_the_default_study():
    assert "There is no config/config.yaml" in mtirt("check").stderr
    assert "Study quick" in mtirt("check", "--example", "quick").stdout


@pytest.fixture
def handed_on(monkeypatch):
    """Return Snakemake's own reading of what `mtirt run` gives it, and what was printed."""

    def run(*arguments):
        seen = []

        def record(argv):
            seen.append(snakemake.cli.parse_args(argv)[1])
            raise SystemExit(7)

        monkeypatch.setattr(snakemake.cli, "main", record)
        result = mtirt("run", *arguments)
        assert result.exit_code == 7, result.output
        assert Path(seen[0].snakefile) == WORKFLOW / "Snakefile"
        return seen[0], result.stderr

    write_studies("a.yaml", films=GOOD)
    return run


def test_run_passes_flags_and_targets_on(handed_on):
    given, said = handed_on("-np", "-c1", "-d", "x y", "--configfile", "a.yaml", "--", "t.md")
    assert (given.dryrun, given.printshellcmds, given.cores) == (True, True, 1)
    assert (str(given.directory), list(given.targets)) == ("x y", ["t.md"])
    assert (list(map(str, given.configfile)), said) == (["a.yaml"], "")


def test_run_takes_all_cores_unless_told(handed_on):
    assert handed_on()[0].cores == handed_on("--cores", "all")[0].cores >= 1
    assert handed_on("-j", "1")[0].cores is None


def test_run_takes_a_bare_config_after_an_example(handed_on):
    given, _ = handed_on("a.yaml", "t.md", "--example", "quick")
    assert list(map(Path, given.configfile)) == [EXAMPLES / "quick.yaml", Path("a.yaml")]
    assert list(given.targets) == ["t.md"]


def test_run_says_when_it_falls_back_on_the_default_study(handed_on):
    write_studies("there/config/config.yaml")
    assert "simulated" in handed_on()[1]
    assert handed_on("--directory", "there")[1] == ""


@pytest.mark.parametrize("command", ["check", "run"])
def test_broken_yaml_is_named_by_its_line(command):
    Path("config").mkdir()
    Path("config/config.yaml").write_text("studies:\n  a: *.csv\n")
    result = mtirt(command)
    assert result.exit_code == 1 and "config/config.yaml, line 2" in result.stderr


def test_run_names_a_missing_config():
    result = mtirt("run", "--configfile", "gone.yaml")
    assert result.exit_code == 1 and "gone.yaml: no such config" in result.stderr
