"""The pieces that the sections of a rating report are built from."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from scipy.stats import spearmanr

from mtirt.io.tables import write_csv
from mtirt.ratings.paper.published import compare
from mtirt.ratings.report.correction import rank_agreement
from mtirt.ratings.report.models import published_comparison
from mtirt.ratings.report.results import Results, table_of
from mtirt.render.blocks import (
    Bullets,
    Code,
    Column,
    Heading,
    Paragraph,
    Strong,
    Table,
    marked,
    plain,
)
from mtirt.render.markup import markdown
from mtirt.render.provenance import StudyFiles, with_settings_marked
from mtirt.render.wording import percent

TYPED = st.text("ab_*`\\|<>#- 気", max_size=10)


@given(TYPED)
def test_markdown_shows_any_text_as_typed(typed):
    name = f"a{typed}a"
    blocks = [
        Heading(name),
        Paragraph(marked("See {} and `own`.", name)),
        Bullets([Strong(name), Code(name)]),
        Table("", [Column(name), Column("n", 1)], [[name, 1.25]]),
    ]
    tokens = MarkdownIt().enable("table").parse(markdown(name, blocks))
    lines = [token.children for token in tokens if token.type == "inline"]
    shown = ["".join(part.content for part in line) for line in lines]
    assert shown == [name, name, f"See {name} and own.", name, name, name, "n", name, "1.2"]
    kinds = [part.type for line in lines for part in line if part.type != "text"]
    assert kinds == ["code_inline", "strong_open", "strong_close", "code_inline"]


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
    path = tmp_path / "published_comparison.csv"
    write_csv(compared, path)
    _, introduction, *parts = published_comparison(Results(StudyFiles({path.name: path}), {}))
    assert "This is no replication" in plain(introduction.text)
    rows = [row for part in parts for row in part.blocks[0].rows]
    assert len(rows) == len(compared)
    assert [row[4] for row in rows if row[:2] == ["loo", "PCM"]] == ["1,234, not converged"]
