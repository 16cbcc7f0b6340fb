"""Read config files, with names as they were typed and no key twice.

YAML reads 007 as 7, 010 as 8, 1.10 as 1.1 and No as false. The text is still in the file.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from yaml.constructor import SafeConstructor

from mtirt.core.errors import InputError

# Places within a study; * stands for any key.
_LISTS_OF_TEXT = (
    "missing",
    "exclude.*",
    "ratings.tasks",
    "tasks.*.missing",
    "tasks.*.items",
    "tasks.*.reversed",
    "tasks.*.vignettes",
    "tasks.*.subscales.*",
    "annotators",
    "items",
    "predictors.columns",
)
_TEXT = (
    *_LISTS_OF_TEXT,
    "stimuli",
    "covariates",
    "group",
    "reference_group",
    "encoding",
    "columns.*",
    "ratings.columns.*",
    "ratings.encoding",
    "ratings.sha256",
    "tasks.*.column",
    "tasks.*.categories",
    "classes",
    "labels.columns.*",
    "labels.encoding",
)
_NUMBER_OR_TEXT = ("sheet", "ratings.sheet", "labels.sheet")
_TEXT_KEYS = ("tasks", "tasks.*.subscales")
Place = tuple[object, ...]


def read_config(files: Sequence[Path]) -> dict[str, Any]:
    config: dict[str, Any] = {}
    for file in files:
        config = _merge(config, _read(file))
    return config


def _read(file: Path) -> dict[str, Any]:
    try:
        text = file.read_text(encoding="utf-8-sig")
        content = None
        with suppress(ValueError):
            content = json.loads(text)
        content = content or yaml.safe_load(text)
    except OSError as error:
        raise InputError(f"{file}: cannot be read ({error.strerror}). Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{file}: a config must be UTF-8 text. Save it as UTF-8.") from None
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        raise InputError(
            f"{file}{f', line {mark.line + 1}' if mark else ''}: not valid YAML "
            f"({getattr(error, 'problem', error)}). Indent with spaces, and put text that holds "
            "any of * ? { } [ ] : , in quotes."
        ) from None
    if not isinstance(content, dict):
        raise InputError(f"{file}: this is not a config. It needs a `studies:` section.")
    return content


def _merge(earlier: Any, later: Any) -> Any:
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return later
    return earlier | {key: _merge(earlier.get(key), value) for key, value in later.items()}


def as_typed(config: Mapping[str, Any], files: Sequence[Path]) -> dict[str, Any]:
    """Return a copy with the typed text, and with a list where one name stands for a list."""
    roots = [root for file in files if (root := compose(file))]
    return _restore(dict(config), roots, ())


def compose(file: Path) -> yaml.Node | None:
    try:
        return yaml.compose(file.read_text(encoding="utf-8-sig"), Loader=yaml.SafeLoader)
    except yaml.YAMLError:
        return None  # JSON indented with tabs is a valid config, but not valid YAML


def scalar_value(node: yaml.Node) -> object:
    """Return what YAML makes of a scalar; anything else equals only itself."""
    try:
        return SafeConstructor().construct_object(node) if isinstance(node.value, str) else node
    except (yaml.YAMLError, ValueError):
        return node


def _restore(value: Any, nodes: list[yaml.Node], place: Place, listed: bool = False) -> Any:
    """`nodes` are what the files have at this place; the last one counts."""
    if isinstance(value, Mapping):
        return _restore_mapping(value, nodes, place)
    if isinstance(value, list):
        lists = [node.value for node in nodes if isinstance(node, yaml.SequenceNode)]
        return [
            _restore(entry, [each[at] for each in lists if len(each) == len(value)], place, True)
            for at, entry in enumerate(value)
        ]
    text = nodes[-1].value if nodes and scalar_value(nodes[-1]) == value else ""
    if text and (_at(place, _TEXT) or (_at(place, _NUMBER_OR_TEXT) and text != str(value))):
        value = text
    alone = not listed and value is not None and _at(place, _LISTS_OF_TEXT)
    return [value] if alone else value


def _restore_mapping(value: Mapping[Any, Any], nodes: list[yaml.Node], place: Place) -> Any:
    pairs: dict[object, list[tuple[yaml.Node, yaml.Node]]] = {}
    for node in nodes:
        if isinstance(node, yaml.MappingNode):
            SafeConstructor().flatten_mapping(node)
            for pair in node.value:
                pairs.setdefault(scalar_value(pair[0]), []).append(pair)
    restored = {}
    for key, entry in value.items():
        found = pairs.get(key, [])
        name = found[-1][0].value if found and _at(place, _TEXT_KEYS) else key
        restored[name] = _restore(entry, [node for _, node in found], (*place, key))
    return restored


def _at(place: Place, patterns: Sequence[str]) -> bool:
    return any(
        len(parts := f"studies.*.{pattern}".split(".")) == len(place)
        and all(part in ("*", key) for part, key in zip(parts, place, strict=True))
        for pattern in patterns
    )


def repeated_key_problems(file: Path) -> Iterator[str]:
    yield from _repeats(compose(file))


def _repeats(node: yaml.Node | None) -> Iterator[str]:
    if isinstance(node, yaml.SequenceNode):
        for entry in node.value:
            yield from _repeats(entry)
    if not isinstance(node, yaml.MappingNode):
        return
    texts = set()
    meanings: dict[object, str] = {}
    for key, value in node.value:
        if isinstance(key, yaml.ScalarNode) and key.value != "<<":
            line = f"line {key.start_mark.line + 1}"
            twin = meanings.setdefault(scalar_value(key), key.value)
            if key.value in texts:
                yield f"{line}: {key.value!r} is given twice. Keep one."
            elif twin != key.value:
                yield f"{line}: YAML reads {twin} and {key.value} as one key. Put both in quotes."
            texts.add(key.value)
        yield from _repeats(value)
