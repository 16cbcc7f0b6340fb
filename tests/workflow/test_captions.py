"""What `snakemake --report` says about the results. The end-to-end tests make the page itself."""

import re

import pytest
from docutils.core import publish_string
from planned_studies import ICE_CREAM, QUICK, own_labels, own_ratings, study_of

from mtirt.locations import WORKFLOW
from mtirt.pipeline import exhibits

CAPTIONS = {file.stem: file for file in (WORKFLOW / "report").iterdir()}


def test_every_title_has_a_caption_and_every_caption_a_title():
    assert set(CAPTIONS) == {*exhibits.TITLES, "workflow"}


def test_captions_are_sound_and_have_no_place_for_users_text():
    for name, file in CAPTIONS.items():
        text = file.read_text(encoding="utf-8")
        assert not re.search(r"\{[{%#]", text), name
        publish_string(text, settings_overrides={"halt_level": 1})


@pytest.mark.parametrize("entry", [QUICK, ICE_CREAM])
def test_simulated_data_are_labelled(entry):
    assert exhibits.labels(study_of(entry), "report")["Study"] == "s (simulated data)"


@pytest.mark.parametrize("own", [own_ratings, own_labels])
def test_a_users_data_are_not(tmp_path, own):
    assert exhibits.labels(own(tmp_path), "report")["Study"] == "s"
