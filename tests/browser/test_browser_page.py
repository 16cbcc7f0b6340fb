import pytest

from browser.browser_pages import check_report, chromium
from browser.made_up_pages import blank_png, page_of, page_with_everywhere
from mtirt.render.blocks import Column, Copyable, Details, Paragraph, Picture, Table
from mtirt.render.html import write_page

AWKWARD = "<b>x</b> </script><!-- \"'&amp; {{ 1 }}  two spaces 評価 שלום " + "long" * 30
METHODS = "We fitted  <b>x</b>.\n\nA second paragraph."


def test_text_shows_as_typed_in_every_kind_of_block(browser, tmp_path):
    page, copies = page_with_everywhere(AWKWARD, blank_png(tmp_path / "a.png", (7, 2)))
    write_page(page, tmp_path / "report.html")
    check_report(tmp_path / "report.html", copies, browser)


def test_the_check_searches_for_text_and_notices_faults(browser, tmp_path):
    rows = [[f"<b>{i}</b>", i / 7 if i % 9 else None] for i in range(50)]
    report = tmp_path / "report.html"
    write_page(page_of(Table("Ids", [Column("Id"), Column("Mean", 2)], rows, True)), report)
    with pytest.raises(AssertionError, match="'<b>50</b>' is not shown"):
        check_report(report, ["<b>49</b>", "<b>50</b>"], browser)

    report.write_text("<!DOCTYPE html><script>alert('hello'); absent()</script>")
    with pytest.raises(AssertionError, match=r"dialog: hello.*absent is not defined"):
        check_report(report, [], browser)

    report.write_text("<!DOCTYPE html><link rel=stylesheet href=absent.css>")
    with pytest.raises(AssertionError, match=r"request for file:.*absent\.css"):
        check_report(report, [], browser)


def test_copying_works_from_a_file_and_falls_back_on_a_selection(show):
    page = show(page_of(Copyable(METHODS)), permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy").click()
    page.get_by_text("Copied.").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == METHODS

    page.evaluate("delete Navigator.prototype.clipboard; void (document.execCommand = () => false)")
    page.get_by_role("button", name="Copy").click()
    page.get_by_text("The text is selected.").wait_for()
    assert page.evaluate("getSelection().toString()") == METHODS


def test_layout_of_pictures_right_to_left_names_and_folded_parts(show, tmp_path):
    picture = Picture(blank_png(tmp_path / "a.png"), "Caption", "Grey")
    folded = Details("More", [Paragraph("Folded away")])
    page = show(page_of(picture, picture, Paragraph("אב − גד: 0.3"), folded))

    left, right = (image.bounding_box() for image in page.get_by_alt_text("Grey").all())
    assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]
    first, second = (page.get_by_text(name, exact=True).bounding_box() for name in ("אב", "גד"))
    assert first["x"] < second["x"]
    assert not page.get_by_text("Folded away").is_visible()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.get_by_text("Folded away").is_visible()
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert not page.get_by_text("Folded away").is_visible()


@pytest.mark.parametrize("required", ["", "1"])
def test_without_a_browser_tests_skip_unless_one_is_required(monkeypatch, tmp_path, required):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("MTIRT_REQUIRE_BROWSER", required)
    with pytest.raises(BaseException, match="on PATH: chromium") as outcome, chromium():
        pass
    assert outcome.type is (pytest.fail if required else pytest.skip).Exception
