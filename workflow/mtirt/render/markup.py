"""Markdown, LaTeX and terminal lines in which any text stays text."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path

from mtirt.render.blocks import (
    Block,
    Bullets,
    Code,
    Details,
    Heading,
    Notice,
    Page,
    Paragraph,
    Span,
    Strong,
    Table,
    Text,
    plain,
    spans,
)
from mtirt.render.html import cell_text

_SYMBOLS = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    # The braces stop ligatures such as -- and ?`.
    "-": "-{}",
    "`": "{}`",
    "'": "'{}",
    "–": "--{}",
    "†": r"$^\dagger$",
    **{
        letter: rf"\{command}{{}}"
        for letter, command in zip(
            "ßøØæÆœŒłŁ", ("ss", "o", "O", "ae", "AE", "oe", "OE", "l", "L"), strict=True
        )
    },
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_LONG_WORD = 20

# What could move the cursor, start a line, reverse the text or fail to be encoded.
_UNSAFE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def markdown(title: Text, blocks: Iterable[Block]) -> str:
    return "\n\n".join([f"# {_inline(title)}", *map(_block, blocks)]) + "\n"


def _block(block: Block) -> str:
    match block:
        case Paragraph(text):
            return _inline(text)
        case Notice(text):
            return f"**{_inline(text)}**"
        case Heading(text):
            return f"## {_inline(text)}"
        case Bullets(items):
            return "\n".join(f"- {_inline(item)}" for item in items)
        case Details(title, blocks):
            return "\n\n".join(map(_block, [Heading(title), *blocks]))
        case Table(caption, columns, rows):
            cells = [list(map(cell_text, row, columns)) for row in rows]
            n_texts = sum(not column.right and column.decimals is None for column in columns)
            table = markdown_table([column.title for column in columns], cells, n_texts)
            return f"{_inline(caption)}\n\n{table}" if caption else table
    raise ValueError(f"Markdown has no form for {block!r}.")


def _inline(text: Text) -> str:
    return "".join(map(_span, spans(text)))


def _span(span: Span) -> str:
    if isinstance(span, Code):  # every character is literal, between more backticks than it holds
        fence = "`" * (1 + max(map(len, re.findall("`+", span.text)), default=0))
        pad = " " if "`" in span.text else ""
        return f"{fence}{pad}{' '.join(span.text.splitlines())}{pad}{fence}"
    escaped = escape_markdown(plain(span))
    return f"**{escaped}**" if isinstance(span, Strong) else escaped


def escape_markdown(text: str) -> str:
    # An underscore inside a word is no markup, and model names read better without a backslash.
    escaped = re.sub(r"[\\`*\[\]<>|$~&#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
    return " ".join(escaped.splitlines())


def markdown_table(header: list[str], rows: list[list[str]], n_text_columns: int = 1) -> str:
    """The columns after the first `n_text_columns` hold numbers, and are aligned right."""
    cells = [[escape_markdown(cell) for cell in row] for row in (header, *rows)]
    rule = [":--" if column < n_text_columns else "--:" for column in range(len(header))]
    return "\n".join(f"| {' | '.join(row)} |" for row in (cells[0], rule, *cells[1:]))


def can_typeset(text: str) -> bool:
    return all(_character(character) for character in unicodedata.normalize("NFC", text))


def escape_latex(text: str) -> str:
    """Escape text for which `can_typeset` holds. A long word may break anywhere."""
    if not can_typeset(text):
        raise ValueError(f"pdfLaTeX cannot typeset {text!r}")
    return " ".join(
        (r"\allowbreak{}" if len(word) > _LONG_WORD else "").join(map(_character, word))
        for word in re.split(r"\s+", unicodedata.normalize("NFC", text))
    )


def _character(character: str) -> str:
    """Return "" for a character that has no LaTeX form here."""
    if character in _SYMBOLS:
        return _SYMBOLS[character]
    if character.isspace() or (character.isascii() and character.isprintable()):
        return character
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return rf"\{_ACCENTS[marks[0]]}{{{base}}}"
    return ""


def write_summary(page: Page, path: Path) -> None:
    """Write one line for each flag, then one for each answer's headline."""
    lines = [plain(flag.text) for flag in page.flags]
    lines += [answer.headline for answer in page.answers]
    path.write_text("".join(f"{_harmless(line)}\n" for line in lines), encoding="utf-8")


def _harmless(line: str) -> str:
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), line)


def task_labels(tasks: list[str], printable: Callable[[str], bool]) -> dict[str, str]:
    """Map each task to its name or, failing that, to "Task" and its position from 1."""
    labels = {}
    for position, task in enumerate(tasks, start=1):
        stand_in = f"Task {position}"
        while stand_in in tasks:
            stand_in += "*"
        labels[task] = task if printable(task) else stand_in
    return labels
