"""Read code blocks and tables out of the manual."""

import re

from mtirt.locations import ROOT

PAGES = [ROOT / "README.md", ROOT / "config/README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def page_text(name):
    return (ROOT / name).read_text(encoding="utf-8")


def prose(text):
    return FENCED.sub("", text)


def code_blocks(text):
    """Return the language and the content of each block."""
    return FENCED.findall(text)


def section(text, heading):
    """Return the text up to the next heading of any level."""
    return re.split(r"^##+ ", text.split(f"## {heading}\n")[1], flags=re.MULTILINE)[0]


def tables(text):
    """Return each table as its rows of cells, with the header first."""
    found = []
    for block in re.findall(r"(?:^\|.*\n)+", text + "\n", re.MULTILINE):
        header, _, *rows = block.splitlines()
        found.append(
            [[c.strip() for c in re.split(r"(?<!\\)\|", r)[1:-1]] for r in (header, *rows)]
        )
    return found


def code_words(text):
    """Return every name in backticks; `low, high` holds two."""
    spans = re.findall(r"`([^`\n]+)`", prose(text))
    return {word for span in spans for word in re.split(r",\s*", span)}
