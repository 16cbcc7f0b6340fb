"""Markdown in which any text stays text."""

import re


def escape_markdown(text: str) -> str:
    # An underscore inside a word is no markup, and model names read better without a backslash.
    escaped = re.sub(r"[\\`*\[\]<>|$~&#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
    return " ".join(escaped.splitlines())


def markdown_table(header: list[str], rows: list[list[str]], n_text_columns: int = 1) -> str:
    """The columns after the first `n_text_columns` hold numbers, and are aligned right."""
    cells = [[escape_markdown(cell) for cell in row] for row in (header, *rows)]
    rule = [":--" if column < n_text_columns else "--:" for column in range(len(header))]
    return "\n".join(f"| {' | '.join(row)} |" for row in (cells[0], rule, *cells[1:]))
