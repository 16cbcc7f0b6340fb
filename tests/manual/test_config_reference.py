"""config/README.md against the schema and the defaults in the code."""

from dataclasses import asdict

import pytest
import yaml

from manual.manual_pages import code_blocks, code_words, page_text, section, tables
from mtirt.config.settings import Calibration, Planner, Sampler
from mtirt.labels.settings import LabelPriors
from mtirt.locations import WORKFLOW
from mtirt.ratings.settings import PaperPriors, PooledPriors

REFERENCE = page_text("config/README.md")
SCHEMA = yaml.safe_load((WORKFLOW / "schemas/config.schema.yaml").read_text(encoding="utf-8"))
PARTS = {"top": SCHEMA, **SCHEMA["$defs"]}


def key_tables(heading):
    return [table for table in tables(section(REFERENCE, heading)) if table[0][0].startswith("Key")]


def keys(*listed):
    return {key for table in listed for row in table[1:] for key in code_words(row[0])}


def defaults(table, column=1):
    given = [row for row in table[1:] if row[column]]
    return {row[0].strip("`"): yaml.safe_load(row[column].strip("`")) for row in given}


@pytest.mark.parametrize(
    ("part", "listed"),
    [
        ("top", key_tables("Top level")),
        ("study", [*key_tables("A study"), key_tables("Sources")[1]]),
        ("task", key_tables("A task")),
        ("source", key_tables("Sources")),
        ("label_study", key_tables("A label study")[:1]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_table_lists_the_keys_of_the_schema_and_no_others(part, listed):
    # A bare `true` only lets the hint for a mistyped key name a key of the other kind of study.
    assert keys(*listed) == {k for k, rule in PARTS[part]["properties"].items() if rule is not True}


@pytest.mark.parametrize(
    ("settings", "heading", "position", "column"),
    [
        (Sampler, "Sampler", 0, 1),
        (PaperPriors, "Prior scales", 0, 1),
        (PooledPriors, "Prior scales", 0, 2),
        (LabelPriors, "A label study", 1, 1),
        (Planner, "Simulations", 0, 1),
        (Calibration, "Simulations", 1, 1),
    ],
)
def test_the_listed_defaults_are_those_in_force(settings, heading, position, column):
    assert defaults(key_tables(heading)[position], column) == asdict(settings())


def test_the_examples_use_only_keys_of_the_schema():
    known = {*PARTS["study"]["properties"], *PARTS["label_study"]["properties"]}
    configs = [yaml.safe_load(code) for kind, code in code_blocks(REFERENCE) if kind == "yaml"]
    studies = [
        study for config in configs for study in config.get("studies", {"": config}).values()
    ]
    assert len(studies) >= 3
    assert {key for study in studies for key in study} <= known
