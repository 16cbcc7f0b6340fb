import pytest
from click.testing import CliRunner

from mtirt.cli.check import check
from mtirt.config.settings import Calibration, Planner
from mtirt.core.errors import InputError
from mtirt.pipeline.settings import load_settings

OWN = "ratings: a.csv, tasks: {t: {scale: [1, 3]}}"
KEYED = "ratings: a.csv, tasks: {t: {scale: [1, 3], reversed: [i]}}"
ACQUIESCENCE = "models: [mtGPCM_RSa], correct_with: mtGPCM_RSa"


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("person,item,rating,land\np,i,1,010\nq,i,3,No\n")

    def write(study, top=""):
        (tmp_path / "c.yaml").write_text(f"studies: {{s: {{{study}}}}}\n{top}")
        return tmp_path / "c.yaml"

    return write


def load(file):
    return load_settings([file])


def test_given_values_replace_only_their_own_defaults(config):
    study = f"{OWN}, correct_with: mtGPCM_RStj, folds: 3"
    settings = load(config(study, "planner: {items: [0, 5]}\ncalibration: {seed: 2}"))
    assert (settings.planner, settings.calibration) == (Planner(items=[0, 5]), Calibration(seed=2))
    study = settings.studies["s"]
    assert (study.correct_with, study.folds, study.reference_group) == ("mtGPCM_RStj", 3, None)


@pytest.mark.parametrize("study", [KEYED, f"{OWN}, remove_shift: true"])
def test_a_shift_that_will_be_removed_can_correct_alone(config, study):
    assert load(config(f"{study}, {ACQUIESCENCE}")).studies["s"].correct_with == "mtGPCM_RSa"


@pytest.mark.parametrize(
    ("study", "top", "message"),
    [
        (f"{OWN}, correct_with: GPCM", "", "GPCM has no style"),
        (f"{OWN}, correct_with: mtgpcm_rstj", "", "Did you mean 'mtGPCM_RStj'"),
        (f"{OWN}, correct_with: mtGPCM_RSt, models: [PCM]", "", "Add it to `models`"),
        (f"{OWN}, {ACQUIESCENCE}", "", "would change nothing"),
        (f"{KEYED}, {ACQUIESCENCE}, remove_shift: false", "", "would change nothing"),
        (f"{OWN}, correct_with: false", "", "Give auto, none"),
        (f"{OWN}, folds: 1", "", "from 2 to 100"),
        (f"{OWN}, reference_group: x", "", "Name their column in `group`"),
        ("simulate: {design: quick}, reference_group: x", "", "this study is simulated"),
        (OWN, "planner: {person: [9]}", "Did you mean 'persons'"),
        (OWN, "calibration: {models: [GPMC]}", "Did you mean 'GPCM'"),
    ],
)
def test_a_mistake_gets_its_fix(config, study, top, message):
    with pytest.raises(InputError, match=message):
        load(config(study, top))


@pytest.mark.parametrize(("name", "code"), [("010", 0), ("No", 0), ("8", 1)])
def test_the_reference_group_is_looked_up_as_typed(config, name, code):
    file = config(f"{OWN}, columns: {{group: land}}, reference_group: {name}")
    result = CliRunner().invoke(check, [str(file)])
    assert result.exit_code == code, result.output
    assert ("is not a group in the data" in result.output) == bool(code)
