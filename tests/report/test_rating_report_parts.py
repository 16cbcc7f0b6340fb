"""The pieces that the sections of a rating report are built from."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from mtirt.ratings.paper.published import compare, comparison_markdown
from mtirt.ratings.report import results as own_markdown
from mtirt.ratings.report.changes import rank_agreement
from mtirt.ratings.report.models import published_comparison
from mtirt.ratings.report.results import Results, table_of
from mtirt.render.blocks import Code, Column, Strong, plain
from mtirt.render.markup import escape_markdown, markdown_table
from mtirt.render.provenance import StudyFiles, with_settings_marked
from mtirt.render.wording import percent

TYPED = st.text("ab_*`\\|<>#- 気", max_size=10)


@given(TYPED, TYPED)
def test_escaped_text_comes_back_as_typed(first, second):
    assert plain(own_markdown.inline(escape_markdown(first))) == first
    table = own_markdown.table(markdown_table(["a", "b"], [[first, second]]), "")
    assert table.rows == [[first, second]]
    assert [column.right for column in table.columns] == [False, True]


def test_code_spans_are_literal():
    spans = own_markdown.inline(r"**`PCM` failed.** See `**a\b` and `` `c` ``.")
    assert spans == [Strong("PCM failed."), " See ", Code(r"**a\b"), " and ", Code("`c`"), "."]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=8))
def test_rank_agreement_is_spearmans_rho_within_a_task(pairs):
    own = pd.DataFrame(pairs, columns=["raw", "corrected"])
    other = pd.DataFrame({"raw": [1.5, 2.5], "corrected": [None, 0.5], "task": "other"})
    rho = rank_agreement(pd.concat([own.assign(task="own"), other], ignore_index=True), "task")
    assert pd.isna(rho["other"])
    if len(own) < 3 or own.nunique().min() == 1:
        assert pd.isna(rho["own"])
    else:
        assert rho["own"] == pytest.approx(spearmanr(own["raw"], own["corrected"]).statistic)


def test_a_share_is_not_rounded_to_none_or_all():
    shown = [percent(share, 0) for share in (0, 0.004, 0.5, 0.996, 1)]
    assert shown == ["0%", "under 1%", "50%", "over 99%", "100%"]
    assert [percent(x) for x in (0.0004, 0.004, 0.9996)] == ["under 0.1%", "0.4%", "over 99.9%"]


@given(st.text("a `'\"\\(", max_size=8))
def test_a_warning_shows_settings_as_code_and_names_as_typed(name):
    before = f"A person's answers are odd: {name!r}, ' `b` '. See "
    assert with_settings_marked(f"{before}`exclude`.") == [before, Code("exclude"), "."]


def test_a_huge_table_says_that_it_is_cut():
    frame = pd.DataFrame({"n": range(20_002)})
    table = table_of("Rows.", frame, {"n": Column("n", 0)}, frame["n"].isin([1, 20_001]))
    assert "first 20,000 of 20,002" in plain(table.caption)
    assert (len(table.rows), table.highlighted_rows, table.searchable) == (20_000, [1], True)


def test_the_published_comparison_keeps_every_row_and_its_warning(tmp_path):
    ours = {"statistic": "loo", "model": "PCM", "task": "", "value": 1234.0, "note": ""}
    compared = compare([pd.DataFrame([ours | {"converged": False, "simulated": True}])])
    path = tmp_path / "published_comparison.md"
    path.write_text(comparison_markdown(compared), encoding="utf-8")
    _, introduction, *parts = published_comparison(Results(StudyFiles({path.name: path}), {}))
    assert "This is no replication" in plain(introduction.text)
    rows = [row for part in parts for row in part.blocks[0].rows]
    assert len(rows) == len(compared)
    assert [row[4] for row in rows if row[:2] == ["loo", "PCM"]] == ["1,234, not converged"]
