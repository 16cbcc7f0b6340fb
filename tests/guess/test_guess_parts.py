import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from mtirt.cli.guess.entries import Entry, Section, yaml_lines
from mtirt.cli.guess.scale import UNORDERED, guess_scale
from mtirt.cli.guess.table import see_answers
from mtirt.cli.guess.wide import crossed_tasks


def guessed(cells):
    seen = see_answers(pd.Series(list(map(str, cells))))
    entries = guess_scale("task", seen, {}, coded=False).entries
    return {entry.key: entry.value for entry in entries if not entry.suggested}


@given(st.text(min_size=1, max_size=30), st.lists(st.text(), min_size=1))
def test_any_text_survives_in_keys_values_and_comments(key, values):
    entries = [Entry(key, values, why="".join(values)), Entry(key, values, suggested=True)]
    text = "\n".join(yaml_lines(Section(entries, user_keys=True)))
    assert yaml.safe_load(text) == {key: values}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([1, 2, 3, 4, 5, -9, 99], {"scale": [1, 5], "missing": [-9, 99]}),
        ([1, 2, 3, 4, 5, 9], {"scale": [1, 5], "missing": [9]}),
        (range(1, 10), {"scale": [1, 9]}),
        (range(-3, 4), {"scale": [-3, 3]}),
        ([1, 2, 4], {"scale": [1, 4]}),
        (["1,0", "2.0", " 3", "None"], {"scale": [1, 3], "missing": ["None"]}),
        ([1, 2, 3] * 30 + [33], {"scale": [1, 3]}),
        ([1, 1.5, 2.5, 3], {"categories": [1, 1.5, 2, 2.5, 3]}),
        ([0, 25, 50, 75, 100], {"categories": [0, 25, 50, 75, 100]}),
        ([*range(3, 96), 999], {"range": [0, 100], "missing": [999]}),
        (["Severe", "None", "Mild"], {"categories": ["None", "Mild", "Severe"]}),
        (
            ["often", "Never", "OFTEN", "N/A"],
            {"categories": ["Never", "often"], "missing": ["N/A"]},
        ),
        (["3 = much", "2", "1 = little"], {"categories": ["1 = little", "2", "3 = much"]}),
        (["Slightly agree", "Somewhat agree", "Disagree"], {"categories": UNORDERED}),
        (["1 year", "2 weeks", "3 days"], {"categories": UNORDERED}),
    ],
)
def test_scale(cells, expected):
    assert guessed(cells) == expected


@pytest.mark.parametrize(
    ("headers", "patterns"),
    [
        ("140-V 140-A 9-V 9-A", ["{item}-V", "{item}-A"]),
        ("joy_img1 joy_img2 fear_img1 fear_img2", ["joy_{item}", "fear_{item}"]),
        ("cat.V cat.A dog.V dog.A owl.V owl.A", ["{item}.V", "{item}.A"]),
        ("mood_1 mood_2 worry_1 worry_2", []),
        ("gad7_q01 gad7_q02 phq9_q01 phq9_q02", []),
    ],
)
def test_headers_with_item_and_task(headers, patterns):
    assert [task.pattern for task in crossed_tasks(headers.split(), {})] == patterns
