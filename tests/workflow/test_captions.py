"""What `snakemake --report` says about the results. The end-to-end tests make the page itself."""

import re

import pytest
from docutils.core import publish_string
from planned_studies import ICE_CREAM, QUICK, own_labels, own_ratings, study_of

from mtirt.labels import outputs as labels
from mtirt.locations import WORKFLOW
from mtirt.pipeline.studies import shown_name
from mtirt.ratings import outputs as ratings


def test_captions_are_sound_and_have_no_place_for_users_text():
    captions = [output.about for output in (*ratings.OUTPUTS, *labels.OUTPUTS) if output.title]
    for text in (*captions, (WORKFLOW / "report/workflow.rst").read_text(encoding="utf-8")):
        assert text and not re.search(r"\{[{%#]", text), text
        publish_string(text, settings_overrides={"halt_level": 1})


@pytest.mark.parametrize("entry", [QUICK, ICE_CREAM])
def test_simulated_data_are_labelled(entry):
    assert shown_name(study_of(entry)) == "s (simulated data)"


@pytest.mark.parametrize("own", [own_ratings, own_labels])
def test_a_users_data_are_not(tmp_path, own):
    assert shown_name(own(tmp_path)) == "s"
