import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from browser.made_up_pages import page_of
from mtirt.render.blocks import Answer, Notice, Strong
from mtirt.render.markup import write_summary


def summary(folder, headline):
    flags = [Notice([Strong("Simulated"), " data."])]
    answers = [Answer("Question?", headline, "Detail.", "good", "part")]
    write_summary(page_of(flags=flags, answers=answers), folder / "summary.txt")
    return (folder / "summary.txt").read_bytes().decode()


def test_flags_come_first_and_control_characters_are_spelt_out(tmp_path):
    text = summary(tmp_path, "<b>評価</b> \x1b[31m\n\u202e differs.")
    assert text == "Simulated data.\n<b>評価</b> \\x1b[31m\\n\\u202e differs.\n"


@given(headline=st.text(st.characters(categories=["Cc", "Cs", "Zl", "Zp", "Ll"])))
def test_any_headline_is_one_harmless_line(tmp_path_factory, headline):
    lines = summary(tmp_path_factory.getbasetemp(), headline).splitlines()
    assert len(lines) == 2
    assert all(unicodedata.category(character) != "Cc" for character in lines[1])
