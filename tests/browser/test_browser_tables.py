import math
import re
import shutil
import subprocess

import pytest

from browser.browser_pages import PHONE, search, shown_rows, status
from browser.made_up_pages import page_of
from mtirt.ratings.report.results import interval_columns
from mtirt.render.blocks import Column, Table

COLUMNS = [Column("Person"), Column("Style", 1)]
MANY = Table("Persons", COLUMNS, [[f"p{i}", i * 37 % 5000] for i in range(5000)], True, [4999])


def ids(table):
    return [row[0] for row in shown_rows(table)]


def press(table, name):
    table.get_by_role("button", name=name, exact=True).press("Enter")
    return ids(table)


def test_sorting_is_by_value_and_stable_with_missing_cells_last(show):
    styles = {"p10": 9, "p2": None, "P3": 1000, "p1": -2.01, "a": math.nan, "é": 9, "f": -2.04}
    page = show(page_of(Table("Persons", COLUMNS, list(styles.items()), True, [2])))
    table = page.locator(".searchable")

    table.get_by_role("button", name="Style").click()
    assert ids(table) == ["f", "p1", "p10", "é", "P3", "p2", "a"]
    assert press(table, "Style") == ["P3", "p10", "é", "p1", "f", "p2", "a"]
    assert table.locator("[aria-sort=descending]").all_text_contents() == ["Style"]
    assert table.locator(".highlighted > *").all_inner_texts() == ["P3", "1,000.0"]
    assert press(table, "Person") == ["a", "é", "f", "p1", "p2", "P3", "p10"]
    assert table.locator("[aria-sort]").all_text_contents() == ["Person"]
    press(table, "Person")
    assert press(table, "Person") == list(styles)


def test_search_is_literal_and_ignores_case(show):
    names = ["a.c", "ABC", "(x", "ΟΔΟΣ", "e\u0301", "a  b", "112", "12", "<!--<script>", "l\u2028s"]
    page = show(page_of(Table("Persons", COLUMNS, [[name, 7] for name in names], True)))
    table = page.locator(".searchable")
    expected = {
        "a.c": ["a.c"],
        "bC": ["ABC"],
        "(": ["(x"],
        "Σ": ["ΟΔΟΣ"],
        "É": ["e\u0301"],
        "  ": ["a  b"],
        "12": ["12", "112"],
        "<!--": ["<!--<script>"],
        "\u2028": ["l\u2028s"],
        "7.0": names,
        "c7": [],
        ".*": [],
    }
    assert {query: [row[0] for row in search(table, query)] for query in expected} == expected
    assert status(table) == "0 of 10 rows match"
    page.get_by_label("Search").fill("abc")
    assert status(table) == "1 of 10 rows matches"


def test_five_thousand_rows_are_drawn_a_page_at_a_time(show):
    table = show(page_of(MANY)).locator(".searchable")
    assert status(table) == "5,000 rows; showing 1–20"
    assert press(table, "Previous") == [f"p{i}" for i in range(20)]
    assert press(table, "Next") == [f"p{i}" for i in range(20, 40)]
    assert press(table, "Last") == press(table, "Next") == [f"p{i}" for i in range(4980, 5000)]
    assert table.locator(".highlighted th").all_inner_texts() == ["p4999"]

    press(table, "Style")
    assert [row[1] for row in shown_rows(table)] == [f"{i}.0" for i in range(20)]
    # p49 itself, and then p490 to p499 and p4900 to p4999, still in the order of their styles.
    matches = [row for row in MANY.rows if "p49" in row[0]]
    matches.sort(key=lambda row: (row[0] != "p49", row[1]))
    search(table, " P49 ")
    assert press(table, "Last") == [row[0] for row in matches[100:]]
    assert status(table) == "111 of 5,000 rows match; showing 101–111"
    assert press(table, "First") == [row[0] for row in matches[:20]]


def test_without_javascript_the_first_rows_show_and_the_page_says_so(show):
    table = show(page_of(MANY), java_script_enabled=False).locator(".searchable")
    assert table.locator("tbody th").all_inner_texts() == [f"p{i}" for i in range(20)]
    assert "first 20 of 5,000 rows" in table.inner_text()
    assert not table.locator("input").is_visible()


def test_a_wide_table_scrolls_under_its_first_column_and_fits_on_paper(show):
    columns = [Column("Person"), *(Column("Mean", 2, group=f"Task {i // 3}") for i in range(24))]
    page = show(page_of(Table("Wide", columns, [["x" * 80, *range(24)]], True)))
    page.set_viewport_size(PHONE)
    page.locator(".scroller").evaluate("box => box.scrollLeft = 1e4")
    first, last = (page.locator("tbody tr > *").nth(i).bounding_box() for i in (0, -1))
    assert first["x"] >= 0 and first["x"] + first["width"] < last["x"] < PHONE["width"]

    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    assert page.locator("table").bounding_box()["width"] < (210 - 2 * 16) / 25.4 * 96


def test_the_focus_never_lies_under_the_pinned_column(show):
    columns = [Column("Person"), *(Column(f"Mean {i}", 2) for i in range(12))]
    page = show(page_of(Table("Wide", columns, [["x" * 18, *range(12)]], True)))
    page.set_viewport_size({"width": 390, "height": 800})
    page.locator("th button").last.focus()
    for _ in range(11):
        page.keyboard.press("Shift+Tab")
        pinned, focus = (page.locator(s).first.bounding_box() for s in (".titles th", "th :focus"))
        assert focus["x"] >= pinned["x"] + pinned["width"] - 1


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext reads the printed pages")
def test_every_row_prints_and_every_page_has_the_titles(show, tmp_path):
    page = show(page_of(Table("Items", COLUMNS, [[f"p{i}", i] for i in range(150)], True)))
    page.pdf(path=tmp_path / "a.pdf", format="A4")
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "a.pdf", "-"], text=True)
    sheets = [sheet for sheet in text.split("\f") if re.search(r"p\d+ ", sheet)]
    assert len(sheets) > 1 and all(re.search("Person +Style", sheet) for sheet in sheets)
    assert re.findall(r"p(\d+) ", text) == list(map(str, range(150)))
    assert len(shown_rows(page.locator(".searchable"))) == 20


def test_the_end_of_an_interval_never_looks_like_zero_unless_it_is(show):
    columns = [Column("Scale"), *interval_columns("r", "r", "Raw").values()]
    rows = [["a", -0.001, -0.3, -0.0016], ["b", 0.1, 0, 0.006]]
    shown = shown_rows(show(page_of(Table("Ends", columns, rows))).locator(".table"))
    assert shown == [["a", "0.00", "-0.30", "-0.002"], ["b", "0.10", "0.00", "0.01"]]
