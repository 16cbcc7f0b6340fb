import csv
import gzip
import io
import tracemalloc

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mtirt.core.errors import InputError
from mtirt.io import limits
from mtirt.io.files import read_sheet
from mtirt.io.sheet import SheetOptions

TABLE = [["person", "item", "rating"], ["007", "Größe", "3,0"], ["NA", "a;b|c", ""]]
GOOD = "person,item,rating\np1,i1,1\np2,i1,5\n"
JAPANESE = "person,item,rating\n田中太郎,うれしい,1\n山田花子,悲しい①,2\n"


def as_text(table, separator=",", end="\n", **more):
    file = io.StringIO()
    csv.writer(file, delimiter=separator, lineterminator=end, **more).writerows(table)
    return file.getvalue()


def table_of(sheet):
    return [list(sheet.cells), *sheet.cells.to_numpy().tolist()]


@pytest.fixture
def read(tmp_path):
    def read(content, expected=(), **options):
        file = tmp_path / "mine.csv"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_sheet(file, SheetOptions(**options), expected)

    return read


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_every_way_to_save_gives_the_same_cells(read, separator, encoding):
    for end in ("\n", "\r\n", "\r"):
        sheet = read(as_text(TABLE, separator, end).encode(encoding))
        assert table_of(sheet) == TABLE
        assert list(sheet.cells.index) == [2, 3]
        assert len(sheet.notes) == (not encoding.startswith("utf-8"))
        assert all(encoding[:6].upper().removeprefix("CP") in note for note in sheet.notes)


CELLS = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=6) | st.text(
    ',;\t|"\r\n 07', max_size=4
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    rows=st.lists(st.lists(CELLS, min_size=2, max_size=2), min_size=1, max_size=5),
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_text_survives(tmp_path_factory, rows, separator, encoding, quoting):
    table = [TABLE[0], *([f"participant {at}", *row] for at, row in enumerate(rows))]
    file = tmp_path_factory.mktemp("text") / "any.txt"
    file.write_bytes(as_text(table, separator, "\r\n", quoting=quoting).encode(encoding))
    assert table_of(read_sheet(file, expected=TABLE[0])) == table


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (JAPANESE, "cp932"),
        ("id,sex\n1,男性\n", "shift_jis"),
        ("id,name\n1,さくら\n", "euc_jp"),
        ("id,name\n1,さくら\n", "iso2022_jp"),
        ("id,name\n1,Наталья\n", "cp1251"),
        ("id,name\n1,非常同意\n", "gb18030"),
    ],
)
def test_other_scripts_need_their_encoding(read, text, encoding):
    with pytest.raises(InputError, match="`encoding:`"):
        read(text.encode(encoding))
    assert as_text(table_of(read(text.encode(encoding), encoding=encoding))) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("n_rows", [1, 50])
def test_accents_are_read_exactly_whether_few_or_in_every_row(read, encoding, n_rows):
    for word in ("très bien", "São João", "Søren", "Åsa", "niño", "€5", "£10", "ação", "à"):
        text = GOOD + f"{word},i1,2\n" * n_rows
        assert as_text(table_of(read(text.encode(encoding)))) == text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_needs_no_byte_order(read, encoding):
    assert as_text(table_of(read(JAPANESE.encode(encoding), encoding="utf-16"))) == JAPANESE


def test_a_tiny_western_file_is_not_taken_for_utf16(read):
    assert table_of(read("q0;V1\r\n…;1\r\n".encode("cp1252"))) == [["q0", "V1"], ["…", "1"]]


def test_shift_jis_includes_what_windows_adds(read):
    assert read(JAPANESE.encode("cp932"), encoding="Shift-JIS").cells["item"][3] == "悲しい①"


def test_a_late_accent_is_found_and_shown(read):
    sheet = read((GOOD + "p3,i1,1\n" * 3000 + "Zoë,i1,1\n").encode("cp1252"))
    assert sheet.cells["person"].iloc[-1] == "Zoë"
    assert "'Zoë'" in sheet.notes[0]


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("sep=;\n" + GOOD.replace(",", ";"), [2, 3]),
        ("Study 1, wave 2\n\n" + GOOD, [4, 5]),
        ("Study,,\nExported,today,\n,,\n" + GOOD, [5, 6]),
        ("\n" + GOOD.replace("\n", "\n,,\n"), [4, 6]),
        (GOOD.replace("\n", ",\n"), [2, 3]),
        (GOOD.replace("g\n", "g,\n"), [2, 3]),
        (GOOD.replace("1\n", "1,\n").replace("5\n", "5,\n"), [2, 3]),
        (",person,,item,rating\n,p1,,i1,1\n,p2, ,i1,5", [2, 3]),
    ],
)
def test_titles_and_empty_places_are_passed_over(read, content, rows):
    sheet = read(content, ["PERSON", "rating"])
    assert as_text(table_of(sheet)) == GOOD
    assert list(sheet.cells.index) == rows


def test_a_skipped_title_is_reported_and_can_be_overruled(read):
    assert "row 1 above it skipped" in read("My study\n" + GOOD).notes[0]
    assert list(read("a,b,c\n" + GOOD, header_row=2).cells) == TABLE[0]


def test_answers_that_match_a_pattern_are_not_the_header(read):
    assert list(read("id,a,b\nq1,1,2\nq2,3,4\n", ["q*"]).cells) == ["id", "a", "b"]


def test_decimal_commas_do_not_split_columns(read):
    assert table_of(read("a;b\n1,0;2,0\n3,0;4,0\n"))[1:] == [["1,0", "2,0"], ["3,0", "4,0"]]


def test_headers_stay_as_typed(read):
    assert list(read(",Q1, Q1,Q1\n1,2,3,4\n").cells) == ["", "Q1", " Q1", "Q1"]


def test_a_surplus_separator_in_some_rows_is_reported(read):
    assert "row 4: more separators" in read(GOOD + "p3,i1,2,\n").notes[0]


@pytest.mark.parametrize(
    "header",
    [
        'id,Q1\nWho?,Happy?\n"{""ImportId"":""a""}","{""ImportId"":""QID1""}"\n',
        "V1,Q1\nResponseID,Happy?\n",
        "StartDate,Q1\nStart Date,Happy?\n",
    ],
)
def test_qualtrics_headers(read, header):
    sheet = read(header + "x,3\n", ["Happy*"])
    assert sheet.cells["Q1"].tolist() == ["3"]
    assert sheet.questions["Q1"] == "Happy?"


def test_a_cleaned_qualtrics_file_keeps_its_first_person(read):
    assert len(read("StartDate,EndDate,ResponseId,Q1\n2020-01-01,,R_abc,3\n,,R_d,4\n").cells) == 2


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "the file is empty"),
        ("\ufeff\n,,\n", {}, "the file is empty"),
        ("a,b\n\n", {}, "a header but no data"),
        ("Dear colleague\nhere it is\n", {}, "single column"),
        (GOOD + "p3,i1,3,0\n", {}, "row 4: not the 3 cells"),
        (GOOD + "p3,3\n", {}, "row 4: not the 3 cells"),
        ("a,b,\n1,2,\n1,3,0,\n", {}, "row 3: not the 2 cells"),
        ("a,b\nr1,1,2\nr2,3,4\n", {}, "rows 2, 3: not the 2 cells"),
        (GOOD + 'p3,"i1,3\np4,i1,1\n', {}, "row 4: not valid CSV"),
        (GOOD + "p3,i\0,3\n", {}, "line 4: there is a NUL"),
        ("a,b;c\n1,2;3\n", {}, "`separator:`"),
        (GOOD, {"separator": "::"}, "one character"),
        (GOOD, {"encoding": "klingon"}, "not a known encoding"),
        (GOOD, {"encoding": "hex"}, "not a known encoding"),
        (JAPANESE.encode("cp932"), {"encoding": "utf-8"}, "not valid utf-8"),
        ("é,b\n".encode() + "é,2\n".encode("cp1252"), {}, "`encoding:`"),
        (GOOD, {"header_row": 9}, "row 9: `header_row`"),
        (b"%PDF-1.7\n1,2\n3,4\n", {}, "a PDF"),
        (b"\x89PNG\r\n\x1a\n", {}, "a PNG"),
        (gzip.compress(GOOD.encode(), mtime=0), {}, "gzip"),
        (bytes(range(256)) * 4, {}, "binary data"),
        ("[[1, 2], [3, 4]]", {}, "JSON is no table"),
        ('{"a": 1, "b": 2}\n{"a": 1, "b"\n', {}, "line 2: not valid JSON"),
        ("<!DOCTYPE html>\n<p>a,b\n<p>c,d\n", {}, "HTML"),
        (b"PK\x03\x04 cut short", {}, "damaged"),
        (b"\xd0\xcf\x11\xe0 cut short", {}, "damaged"),
        (b"$FL2 cut short", {}, "SPSS file cannot be read"),
        (b"PAR1\x15 cut short", {}, "Parquet file cannot be read"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_fault_is_named(read, content, options, message):
    with pytest.raises(InputError, match=r"mine\.csv") as caught:
        read(content, **options)
    assert message in str(caught.value)


def test_a_folder_and_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="is a folder"):
        read_sheet(tmp_path)
    with pytest.raises(InputError, match="cannot be read"):
        read_sheet(tmp_path / "absent.csv")


def test_an_enormous_line_is_refused_without_being_held(tmp_path):
    file = tmp_path / "line.csv"
    file.write_bytes(b"1," * limits.MOST_LINE_LENGTH)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="line 1: longer than the limit"):
            read_sheet(file)
        assert tracemalloc.get_traced_memory()[1] < file.stat().st_size / 2
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("limit", ["ROWS", "COLUMNS", "CELLS", "BYTES"])
def test_each_limit_is_enforced(read, monkeypatch, limit):
    monkeypatch.setattr(limits, f"MOST_{limit}", 2)
    with pytest.raises(InputError, match=f"{limit.lower()} are more than the limit of 2"):
        read(GOOD)


def test_real_exports_read_as_pandas_reads_them(shared_data):
    files = sorted((shared_data / "exports").rglob("*.?sv"))
    assert files
    for file in files:
        expected = pd.read_csv(
            file,
            sep="\t" if file.suffix == ".tsv" else ",",
            skiprows=[1, 2] if "qualtrics" in file.name else None,
            dtype=str,
            keep_default_na=False,
        ).filter(regex="^(?!Unnamed)")
        assert table_of(read_sheet(file)) == [list(expected), *expected.to_numpy().tolist()]
