import pytest

from mtirt.io.headers import aliases_of, personal_ids
from mtirt.render.blocks import Notice, Page, with_aliases


@pytest.mark.parametrize("name", ["ada madeup", "A. Madeup", "Ada.Madeup", "Ada <a@example.org>"])
def test_names_are_told_from_codes(name):
    assert personal_ids([name]) == {name}
    assert personal_ids(["p01", "R_28Mcd7", "subject 3", "Rater A", "007"]) == set()


def test_only_personal_ids_are_replaced_also_in_the_names_of_files():
    ids = ["3", "Will", "a@example.org"]
    aliases = aliases_of(personal_ids(ids, ["Name"]), ids, "person", [])
    texts = ["3", "Will it do? Item '3', 'Will'", "Will.csv, a@example.org_task.csv"]
    page = with_aliases(Page("s", "", [Notice(text) for text in texts], [], []), aliases)
    assert [flag.text for flag in page.flags] == [
        "3",
        "Will it do? Item '3', 'person 2'",
        "person 2.csv, person 3_task.csv",
    ]
