import pytest

import mtirt
from mtirt.ratings.decide.recommendation import Recommendation

pytestmark = pytest.mark.filterwarnings("error::mtirt.UnreliableResultWarning")


@pytest.fixture
def study(tmp_path):
    for folder in ("data", "checks"):
        (tmp_path / folder).mkdir()
    (tmp_path / "data/codebook.json").write_text("{}")
    return mtirt.open_study(tmp_path)


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("group_contrasts", ["scale", "group", "reference"]),
        ("scale_correlations", ["scale", "other_scale"]),
        ("checks/person_fit", ["person", "run_task"]),
        ("checks/prior_sensitivity", ["of", "versus", "group", "reference"]),
    ],
)
def test_names_stay_text(study, name, columns):
    rows = [columns, ["007"] * len(columns), ["1.0"] * len(columns)]
    (study.path / f"{name}.csv").write_text("\n".join(map(",".join, rows)))
    for table in (study.table(name), getattr(study, name.removeprefix("checks/"))):
        assert table.to_numpy().tolist() == rows[1:]


def test_a_recommendation_warns_only_if_its_fit_did_not_converge(study):
    file = study.path / "recommendation.json"
    Recommendation(None, "PCM", "not tested", False, "One task.", True, True).write(file)
    assert study.recommendation["model"] is None
    Recommendation(None, "PCM", "not tested", False, "One task.", False, True).write(file)
    with pytest.warns(mtirt.UnreliableResultWarning, match="PCM did not converge"):
        assert study.recommendation["reason"] == "One task."


@pytest.mark.parametrize(
    ("name", "key"), [("cross_validation", "folds"), ("group_contrasts", "group")]
)
def test_an_optional_table_names_the_setting_that_it_needs(study, name, key):
    with pytest.raises(mtirt.InputError, match=f"`{key}`"):
        getattr(study, name)
