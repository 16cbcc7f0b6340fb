"""A report as one web page, which needs no other file and makes no request."""

import base64
import hashlib
import itertools
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape
from PIL import Image

from mtirt.render.blocks import Block, Cell, Column, Page, Picture, Table, check_page, spans
from mtirt.render.wording import ABSENT, fixed

ASSETS = Path(__file__).with_name("assets")
STYLES = ("page.css", "blocks.css", "tables.css", "print.css")
SCRIPTS = ("tables.js", "copy.js", "print.js")
TONE_SIGNS = {
    "good": ("✓", "Good"),
    "neutral": ("i", "Note"),
    "caution": ("!", "Caution"),
    "bad": ("×", "Problem"),
}
ROWS_PER_PAGE = 20
LONGEST_UNWRAPPED = 20  # characters
_ROUNDING_ERROR = 1e-9
_DIGITS = re.compile(r"([0-9]+)")
_NUMBER = re.compile(r"([<>]?) ?([-+−]?(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]+)?)")
_SIDES = {"<": -1, "": 0, ">": 1}

# At this scale a figure's 7.5 pt text is 13.5 pixels high, beside body text of 16.
PIXELS_PER_INCH = 130
USUAL_DPI = 300
WIDEST_IN_A_COLUMN = 4  # inches
_NOT_IN_HTML = re.compile("[\0\ud800-\udfff]")
_RIGHT_TO_LEFT = "[\u0590-\u08ff\u200f\ufb1d-\ufdff\ufe70-\ufefc]+"
_DIRECTION_CONTROL = "[\u202a-\u202e\u2066-\u2068]"
_REORDERING = re.compile(rf"({_RIGHT_TO_LEFT}(?: +{_RIGHT_TO_LEFT})*|{_DIRECTION_CONTROL}\S*)")


def write_page(page: Page, path: Path) -> None:
    """The same page gives the same bytes. Raise ValueError if its parts do not fit together."""
    check_page(page)
    style, script = _joined(STYLES), _joined(SCRIPTS)
    policy = (
        f"default-src 'none'; img-src data:; style-src '{_digest(style)}'; "
        f"script-src '{_digest(script)}'; base-uri 'none'; form-action 'none'"
    )
    template = _environment().get_template("page.html.jinja")
    text = template.render(page=page, style=style, script=script, policy=Markup(policy))
    path.write_bytes(text.encode("utf-8"))


def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=as_typed,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters.update(
        kind=_kind, runs=_runs, spans=spans, isolated=isolated, lay_out=lay_out, embed=embed_picture
    )
    # No section's anchor starts with an underscore.
    ids = (f"_{number}" for number in itertools.count(1))
    environment.globals.update(new_id=ids.__next__, tone_signs=TONE_SIGNS)
    return environment


def _joined(names: Sequence[str]) -> Markup:
    return Markup("\n".join((ASSETS / name).read_text(encoding="utf-8") for name in names))


def _digest(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode("utf-8")).digest()).decode()


def _kind(part: object) -> str:
    return "str" if isinstance(part, str) else type(part).__name__


def _runs(blocks: Sequence[Block]) -> Iterator[tuple[bool, list[Block]]]:
    """Gather neighbouring pictures, so that they can stand side by side."""
    for are_pictures, run in itertools.groupby(blocks, lambda block: isinstance(block, Picture)):
        yield are_pictures, list(run)


@dataclass(frozen=True)
class TableLayout:
    """`rows` are those written as HTML. A searchable table has all of its rows in `data`."""

    styles: list[str]
    groups: list[tuple[str, int]]
    rows: list[tuple[str, ...]]
    highlighted: set[int]
    data: dict[str, Any] | None


def lay_out(table: Table) -> TableLayout:
    columns = [(column, [row[i] for row in table.rows]) for i, column in enumerate(table.columns)]
    texts = [[cell_text(cell, column) for cell in cells] for column, cells in columns]
    rows = list(zip(*texts, strict=True))
    highlighted = {int(index) for index in table.highlighted_rows}
    data = None
    if table.searchable and rows:
        rows = rows[:ROWS_PER_PAGE]
        data = {
            "texts": texts,
            "ranks": [sort_ranks(cells, column) for column, cells in columns],
            "highlighted": sorted(highlighted),
            "rowsPerPage": ROWS_PER_PAGE,
        }
    styles = [_style(*pair) for pair in zip(table.columns, texts, strict=True)]
    return TableLayout(styles, _groups(table), rows, highlighted, data)


def _style(column: Column, texts: list[str]) -> str:
    if column.right or column.decimals is not None:
        return "number"
    return "long" if any(len(text) > LONGEST_UNWRAPPED for text in texts) else "short"


def _groups(table: Table) -> list[tuple[str, int]]:
    """Return each upper heading with the number of columns under it, or nothing if none has one."""
    titles = [column.group for column in table.columns]
    groups: list[tuple[str, int]] = []
    for title, run in itertools.groupby(titles):
        width = len(list(run))
        groups += [(title, width)] if title else [("", 1)] * width
    return groups if any(titles) else []


def cell_text(cell: Cell, column: Column) -> str:
    if isinstance(cell, str):
        return cell
    if cell is None or _is_missing(cell):
        return ABSENT
    if column.decimals is None:
        return str(cell)
    is_hidden = column.signed and abs(cell) > _ROUNDING_ERROR and not round(cell, column.decimals)
    return fixed(cell, -math.floor(math.log10(abs(cell))) if is_hidden else column.decimals)


def sort_ranks(cells: Sequence[Cell], column: Column) -> list[int]:
    """Rank from 1, with equal ranks for equal cells and 0 for a missing one.

    Numbers go by their value before rounding. So does text such as "-1.2 (0.3)" in a column that
    lines up like numbers. Other text follows, with "p2" before "p10".
    """
    numeric = column.right or column.decimals is not None
    keys = [None if _is_missing(cell) else _sort_key(cell, numeric) for cell in cells]
    ordered = sorted({key for key in keys if key is not None})
    ranks = {key: rank for rank, key in enumerate(ordered, start=1)}
    return [0 if key is None else ranks[key] for key in keys]


def _is_missing(cell: Cell) -> bool:
    if isinstance(cell, str):
        return cell in ("", ABSENT)
    return cell is None or cell is pd.NA or not math.isfinite(cell)


def _sort_key(cell: Any, numeric: bool) -> tuple[Any, ...]:
    if not isinstance(cell, str):
        return 0, cell if isinstance(cell, int) else float(cell), 0
    if number := (_NUMBER.match if numeric else _NUMBER.fullmatch)(cell):
        return 0, Decimal(number[2].replace(",", "").replace("−", "-")), _SIDES[number[1]]
    letters = unicodedata.normalize("NFKD", cell).casefold()
    pieces: list[Any] = _DIGITS.split("".join(c for c in letters if not unicodedata.combining(c)))
    pieces[1::2] = map(Decimal, pieces[1::2])
    return 1, tuple(pieces)


@dataclass(frozen=True)
class EmbeddedPicture:
    address: str
    width: int
    height: int
    wide: bool


def embed_picture(png: Path) -> EmbeddedPicture:
    with Image.open(png, formats=["PNG"]) as image:
        dpi = image.info.get("dpi", (0, 0))[0] or USUAL_DPI
        width, height = (pixels / dpi for pixels in image.size)
    return EmbeddedPicture(
        address="data:image/png;base64," + base64.b64encode(png.read_bytes()).decode(),
        width=round(width * PIXELS_PER_INCH),
        height=round(height * PIXELS_PER_INCH),
        wide=width > WIDEST_IN_A_COLUMN,
    )


def as_typed(value: object) -> Markup:
    """Escape, and keep what a parser would change: it drops a null and rewrites a return."""
    if isinstance(value, Markup):
        return value
    escaped = str(escape(_NOT_IN_HTML.sub("\ufffd", str(value))))
    return Markup(escaped.replace("\r", "&#13;"))


def isolated(sentence: str) -> Markup:
    """Fence off right-to-left words, which would otherwise reorder the names and numbers nearby."""
    pieces = [as_typed(piece) for piece in _REORDERING.split(sentence)]
    pieces[1::2] = [Markup("<bdi>{}</bdi>").format(piece) for piece in pieces[1::2]]
    return Markup().join(pieces)
