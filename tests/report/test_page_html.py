import base64
import json
import math
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from browser.made_up_pages import blank_png, page_of, page_with_everywhere
from mtirt.render import blocks as b
from mtirt.render.html import write_page

MARKUP = ["<b>", "</script>", "<!--", "&lt;", '"', "'", "\r", "\n", "\u2028", "\u202e", "אב", "{{"]
CHARACTERS = st.characters(exclude_categories=["Cs"], exclude_characters="\0")
TEXTS = st.lists(st.sampled_from(MARKUP) | CHARACTERS, max_size=12).map("".join)
ONE_COLUMN = [b.Column("Id")]


class Parsed(HTMLParser):
    def __init__(self, page, folder):
        super().__init__()
        self.text, self.tags, self.data = "", [], []
        write_page(page, folder / "report.html")
        # Reading as text turns returns into new lines, as a browser does.
        self.feed((folder / "report.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.cdata_elem not in ("script", "style"):
            self.text += data
        elif self.tags[-1][1].get("type") == "application/json":
            self.data.append(json.loads(data, parse_constant=pytest.fail))

    def all(self, name):
        return [attributes for tag, attributes in self.tags if tag == name]

    def structure(self):
        return [(tag, list(attributes)) for tag, attributes in self.tags if tag != "bdi"]


@pytest.fixture(scope="module")
def png(tmp_path_factory):
    return blank_png(tmp_path_factory.mktemp("page") / "blank.png")


@pytest.fixture(scope="module")
def usual_structure(png):
    return Parsed(page_with_everywhere("x", png)[0], png.parent).structure()


@settings(max_examples=20)
@given(text=TEXTS)
@example(text="".join(MARKUP))
def test_any_text_survives_as_text(png, usual_structure, text):
    page, copies = page_with_everywhere(text, png)
    parsed = Parsed(page, png.parent)
    assert [copy for copy in copies if copy not in parsed.text] == []
    assert parsed.all("img")[0]["alt"] == text
    assert set(parsed.data[0]["texts"][0]) <= set(copies)
    assert parsed.structure() == usual_structure


def test_characters_that_html_cannot_hold_leave_a_mark(tmp_path):
    assert "a\ufffdb\ufffdc" in Parsed(page_of(b.Paragraph("a\0b\udc80c")), tmp_path).text


def test_the_same_page_gives_the_same_bytes(png, tmp_path):
    for name in "ab":
        write_page(page_with_everywhere("x", png)[0], tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_pictures_are_embedded_and_sized_by_their_inches(png, tmp_path):
    files = [png, blank_png(tmp_path / "wide.png", (7, 2), dpi=100)]
    parsed = Parsed(page_of(*(b.Picture(file, "Caption", "Grey") for file in files)), tmp_path)
    images = parsed.all("img")
    assert [(i["width"], i["height"]) for i in images] == [("455", "260"), ("910", "260")]
    assert [figure["class"] for figure in parsed.all("figure")] == ["narrow", "wide"]
    assert base64.b64decode(images[0]["src"].split(",")[1]) == png.read_bytes()


def test_numbers_that_json_lacks_are_embedded_as_dashes(tmp_path):
    rows = [[math.nan], [math.inf], [-math.inf], [None], [-1234.56]]
    parsed = Parsed(page_of(b.Table("T", [b.Column("x", 1)], rows, True)), tmp_path)
    assert parsed.data[0]["texts"] == [["–", "–", "–", "–", "-1,234.6"]]


def test_only_neighbours_share_a_heading_and_an_empty_table_says_so(tmp_path):
    columns = [b.Column("c", group=group) for group in ("", "", "A", "A", "B", "A")]
    parsed = Parsed(page_of(b.Table("T", columns, [], searchable=True)), tmp_path)
    assert [group["span"] for group in parsed.all("colgroup")] == ["1", "1", "2", "1", "1"]
    assert [th["colspan"] for th in parsed.all("th") if "colspan" in th] == ["2", "1", "1"]
    assert "This table has no rows." in parsed.text and not parsed.all("input")


@pytest.mark.parametrize(
    ("page", "message"),
    [
        (page_of(b.Table("T", ONE_COLUMN, [["a"], ["a", 1]])), "row 1 has 2 cells"),
        (page_of(b.Details("D", [b.Table("T", ONE_COLUMN, [[]])])), "row 0 has 0 cells"),
        (page_of(b.Table("T", ONE_COLUMN, [["a"]], highlighted_rows=[1])), "no row 1"),
        (page_of(b.Table("T", [], [])), "no columns"),
        (page_of(b.Bullets([["See ", b.Link("this", "#absent")]])), "#absent"),
        (page_of(b.Table(b.Link("T", "#absent"), ONE_COLUMN, [])), "#absent"),
        (page_of(flags=[b.Notice(b.Link("this", "file.csv"))]), "no https address"),
        (page_of(answers=[b.Answer("Q", "H", "", "good", "absent")]), "#absent"),
        (page_of(answers=[b.Answer("Q", "H", b.Link("x", "#absent"), "good")]), "#absent"),
        (page_of("bare text"), "not a block"),
        (page_of(b.Paragraph(["a", ["nested"]])), "not text"),
        (replace(page_of(), sections=[b.Section("a", "A", [])] * 2), "More than one"),
        (replace(page_of(), sections=[b.Section("a b", "A", [])]), "not a plain name"),
    ],
)
def test_a_page_whose_parts_do_not_fit_is_refused(tmp_path, page, message):
    with pytest.raises(ValueError, match=message):
        write_page(page, tmp_path / "report.html")
    assert not (tmp_path / "report.html").exists()
