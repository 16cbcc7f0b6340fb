"""Every file that a plain run builds is in the manual. Finished runs' tests check the columns."""

from pathlib import PurePath

import pytest

from manual.documented_outputs import LABEL_PAGES, RATING_PAGES, named_in, undocumented
from mtirt.pipeline.settings import resolve_settings
from mtirt.pipeline.studies import targets

GROUPED = {"ratings": __file__, "tasks": {"mood": {"scale": [1, 5]}}, "group": "site", "folds": 2}


@pytest.mark.parametrize(
    ("study", "pages"),
    [
        ({"simulate": {"design": "paper"}}, RATING_PAGES),
        (GROUPED, RATING_PAGES),
        ({"simulate": {"design": "ice_cream"}}, LABEL_PAGES),
    ],
)
def test_every_target_is_named(study, pages):
    settings = resolve_settings({"studies": {"s": study}})
    names = {PurePath(f).name for f in targets((settings.studies | settings.label_studies)["s"])}
    is_named = named_in(pages)
    assert "report.html" in names
    assert [name for name in names if not is_named(name)] == []


def test_a_new_file_or_column_would_be_noticed(tmp_path):
    (tmp_path / "corrected.csv").write_text("person,corrected_low,novelty\n")
    (tmp_path / "novelty.pdf").touch()
    assert undocumented(tmp_path, RATING_PAGES) == ["corrected.csv: novelty", "novelty.pdf"]
