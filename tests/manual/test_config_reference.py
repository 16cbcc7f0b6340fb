"""config/README.md against the schema and the defaults in the code."""

import re
from dataclasses import asdict

import pytest
import yaml

from manual.manual_pages import code_blocks, code_words, page_text, prose, section, tables
from mtirt.config.settings import Calibration, Planner, Sampler
from mtirt.labels.model import LABEL_MODELS
from mtirt.labels.settings import LabelPriors
from mtirt.locations import WORKFLOW
from mtirt.ratings.model import MODELS
from mtirt.ratings.settings import PaperPriors, PooledPriors

REFERENCE = page_text("config/README.md")
SCHEMA = yaml.safe_load((WORKFLOW / "schemas/config.schema.yaml").read_text(encoding="utf-8"))
PARTS = {"top": SCHEMA, **SCHEMA["$defs"]}


def key_lists(heading):
    """Return each list of "- `key` (default), `key`: meaning" as its keys and their defaults."""
    found = []
    for entries in re.findall(r"(?:^(?:- |  ).*\n)+", prose(section(REFERENCE, heading)), re.M):
        heads = re.findall(r"- ((?:`\w+`(?: \([^)]*\))?(?:, )?)+)[:.]", " ".join(entries.split()))
        found.append(dict(re.findall(r"`(\w+)`(?: \(([^)]*)\))?", " ".join(heads))))
    return found


def prior_scales(column):
    ((_, *rows),) = tables(section(REFERENCE, "Prior scales"))
    return {row[0].strip("`"): row[column] for row in rows if row[column]}


@pytest.mark.parametrize(
    ("part", "listed"),
    [
        ("top", key_lists("Top level")),
        ("study", [*key_lists("A study"), key_lists("Sources")[1]]),
        ("task", key_lists("A task")),
        ("source", key_lists("Sources")),
        ("label_study", key_lists("A label study")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_list_has_the_keys_of_the_schema_and_no_others(part, listed):
    # A bare `true` only lets the hint for a mistyped key name a key of the other kind of study.
    known = {key for key, rule in PARTS[part]["properties"].items() if rule is not True}
    assert set().union(*listed) == known


@pytest.mark.parametrize(
    ("settings", "listed"),
    [
        (Sampler, *key_lists("Sampler")),
        (PaperPriors, prior_scales(1)),
        (PooledPriors, prior_scales(2)),
        (LabelPriors, *key_lists("Label priors")),
        (Planner, *key_lists("Planner")),
        (Calibration, *key_lists("Calibration")),
    ],
)
def test_the_listed_defaults_are_those_in_force(settings, listed):
    assert {key: yaml.safe_load(value) for key, value in listed.items()} == asdict(settings())


def test_every_model_is_named():
    assert set(MODELS) <= code_words(section(REFERENCE, "A study"))
    assert set(LABEL_MODELS) <= code_words(section(REFERENCE, "A label study"))


def test_the_examples_use_only_keys_of_the_schema():
    known = {*PARTS["study"]["properties"], *PARTS["label_study"]["properties"]}
    configs = [yaml.safe_load(code) for kind, code in code_blocks(REFERENCE) if kind == "yaml"]
    studies = [
        study for config in configs for study in config.get("studies", {"": config}).values()
    ]
    assert len(studies) >= 3
    assert {key for study in studies for key in study} <= known
