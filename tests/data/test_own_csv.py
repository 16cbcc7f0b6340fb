import csv

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from mtirt.io.tables import guarded, read_csv, write_csv


@given(st.lists(st.text("='+-@1a \t|", min_size=1), min_size=1))
def test_any_text_comes_back_and_none_starts_a_formula(tmp_path_factory, texts):
    file = tmp_path_factory.mktemp("csv") / "t.csv"
    table = pd.DataFrame({"=id": texts, "kind": pd.Categorical(texts), "number": -1.5})
    write_csv(table, file)
    with file.open(newline="") as text:
        assert not [c for row in csv.reader(text) for c in row if c.lstrip().startswith(("=", "@"))]
    back = read_csv(file, dtype=str)
    assert back["=id"].tolist() == back["kind"].tolist() == texts


def test_numbers_and_thresholds_stay_as_they_are():
    texts = ["-3", "+1", "-0,5", "-2|-1", "'a", "-1+1", "+cmd", "=1+1"]
    assert list(map(guarded, texts)) == [*texts[:5], "'-1+1", "'+cmd", "'=1+1"]
