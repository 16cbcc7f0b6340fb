"""Show aliases in place of the ids that are names or e-mail addresses."""

import re
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from mtirt.render.blocks import Page

T = TypeVar("T")
_WORD = re.compile(r"[^\W_]+")


def with_aliases(page: Page, aliases: Mapping[str, str]) -> Page:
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
