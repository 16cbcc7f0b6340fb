"""The parts of a report. Every string is plain text: only the writers know about markup."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar, get_args

Tone: TypeAlias = Literal["good", "neutral", "caution", "bad"]
Cell: TypeAlias = str | float | int | None
_ANCHOR = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")
T = TypeVar("T")
_WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True)
class Strong:
    text: str


@dataclass(frozen=True)
class Code:
    """A file, setting or id."""

    text: str


@dataclass(frozen=True)
class Link:
    """`target` is `#` and a section's anchor, or an https address. It is never a user's text."""

    text: str
    target: str


Span: TypeAlias = str | Strong | Code | Link
Text: TypeAlias = Span | Sequence[Span]


def spans(text: Text) -> list[Span]:
    return [text] if isinstance(text, str | Strong | Code | Link) else list(text)


def plain(text: Text) -> str:
    return "".join(span if isinstance(span, str) else span.text for span in spans(text))


def joined(texts: Iterable[Text], separator: str) -> list[Span]:
    return [span for text in texts for span in (separator, *spans(text))][1:]


def marked(words: str, *names: Text) -> list[Span]:
    """Show what mtirt's own `words` have in backticks as code, and put `names` at each {}.

    Users' text belongs in `names`, which are taken as they are.
    """
    found: list[Span] = []
    for part, name in zip(words.split("{}"), (*names, ""), strict=True):
        found += [Code(piece) if at % 2 else piece for at, piece in enumerate(part.split("`"))]
        found += spans(name)
    return [span for span in found if span]


@dataclass(frozen=True)
class Paragraph:
    text: Text


@dataclass(frozen=True)
class Heading:
    """A heading within a section."""

    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Text]


@dataclass(frozen=True)
class Notice:
    text: Text
    tone: Tone = "caution"


@dataclass(frozen=True)
class Column:
    """A column of text or, with `decimals`, of numbers. A None or NaN is shown as a dash.

    Text that should line up like numbers, such as "1.2 (0.3)", takes `right`. Neighbours with the
    same `group` share a heading above their own. A `signed` number, such as the end of an interval,
    gets more decimals if it would round to zero.
    """

    title: str
    decimals: int | None = None
    right: bool = False
    group: str = ""
    signed: bool = False


def text_then_numbers(titles: Sequence[str], n_texts: int = 1) -> list[Column]:
    """Give the columns of a table whose numbers are already written out."""
    return [Column(title, right=at >= n_texts) for at, title in enumerate(titles)]


@dataclass(frozen=True)
class Table:
    """A `searchable` table can be searched and sorted, and shows a page of rows at a time."""

    caption: Text
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    searchable: bool = False
    highlighted_rows: Sequence[int] = ()


@dataclass(frozen=True)
class Picture:
    """`description` stands in for the picture where it cannot be seen."""

    png: Path
    caption: Text
    description: str


@dataclass(frozen=True)
class Copyable:
    """Text to paste elsewhere, with blank lines between paragraphs. `code` keeps its layout."""

    text: str
    code: bool = False


@dataclass(frozen=True)
class Details:
    """Blocks that are folded away until the reader opens them."""

    title: str
    blocks: Sequence["Block"]


Block: TypeAlias = Paragraph | Heading | Bullets | Notice | Table | Picture | Copyable | Details


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Answer:
    """One opening question. `headline` is a short sentence that stands alone in the terminal.

    `evidence` is the anchor of the section that backs it.
    """

    question: str
    headline: str
    detail: Text
    tone: Tone
    evidence: str = ""


@dataclass(frozen=True)
class Page:
    """`flags`, such as simulated data, stand above everything else."""

    study: str
    subtitle: str
    flags: Sequence[Notice]
    answers: Sequence[Answer]
    sections: Sequence[Section]


def check_page(page: Page) -> None:
    anchors = [section.anchor for section in page.sections]
    for anchor in anchors:
        if not _ANCHOR.fullmatch(anchor):
            raise ValueError(f"The anchor {anchor!r} is not a plain name.")
        if anchors.count(anchor) > 1:
            raise ValueError(f"More than one section has the anchor {anchor!r}.")

    blocks = [*page.flags, *(b for section in page.sections for b in _unfolded(section.blocks))]
    for block in blocks:
        if not isinstance(block, get_args(Block)):
            raise ValueError(f"{block!r} is not a block.")
        if isinstance(block, Table):
            _check_table(block)

    texts = [answer.detail for answer in page.answers]
    texts += [text for block in blocks for text in _texts(block)]
    targets = [f"#{answer.evidence}" for answer in page.answers if answer.evidence]
    for span in (span for text in texts for span in spans(text)):
        if not isinstance(span, get_args(Span)):
            raise ValueError(f"{span!r} is not text.")
        if isinstance(span, Link):
            targets.append(span.target)
    for target in targets:
        if not target.startswith("https://") and target not in [f"#{name}" for name in anchors]:
            raise ValueError(f"The link to {target!r} leads to no section and no https address.")


def _check_table(table: Table) -> None:
    name = f"The table {plain(table.caption)!r}"
    if not table.columns:
        raise ValueError(f"{name} has no columns.")
    for index, row in enumerate(table.rows):
        if len(row) != len(table.columns):
            raise ValueError(
                f"{name} has {len(table.columns)} columns, but row {index} has {len(row)} cells."
            )
    for index in table.highlighted_rows:
        if not 0 <= index < len(table.rows):
            raise ValueError(f"{name} has no row {index} to highlight.")


def _unfolded(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        if isinstance(block, Details):
            yield from _unfolded(block.blocks)


def _texts(block: Block) -> Sequence[Text]:
    if isinstance(block, Paragraph | Notice):
        return [block.text]
    if isinstance(block, Table | Picture):
        return [block.caption]
    return block.items if isinstance(block, Bullets) else []


def with_aliases(page: Page, aliases: Mapping[str, str]) -> Page:
    """Show aliases in place of the ids that are names or e-mail addresses."""
    if not aliases:
        return page
    # A sentence may give an id without its stray spaces, or as repr() writes it.
    forms = {
        form: alias
        for name, alias in aliases.items()
        for form in (name, " ".join(name.split()), repr(name)[1:-1])
    }
    # Forms are looked up by their first word, since there may be thousands.
    by_start: dict[str, list[str]] = {}
    for form in sorted(forms, key=len, reverse=True):
        if start := _WORD.search(form):
            by_start.setdefault(start[0], []).append(form)

    def masked(text: str) -> str:
        if text in forms:
            return forms[text]
        for word in sorted(by_start.keys() & _WORD.findall(text)):
            for form in (form for form in by_start[word] if form in text):
                # A single word may be part of any sentence, so it must end a quote or start a file.
                after = r"(?=['\"”_]|\.[a-z]{3})" if form == word else r"(?![^\W_])"
                text = re.sub(rf"(?<![^\W_]){re.escape(form)}{after}", forms[form], text)
        return text

    return _with_texts(page, masked)


def _with_texts(part: T, change: Callable[[str], Any]) -> T:
    if isinstance(part, str):
        return change(part)
    if isinstance(part, list | tuple):
        return type(part)(_with_texts(each, change) for each in part)
    if is_dataclass(part) and not isinstance(part, type):
        shown = (f.name for f in fields(part) if f.name not in ("tone", "anchor", "evidence"))
        return replace(part, **{name: _with_texts(getattr(part, name), change) for name in shown})
    return part
