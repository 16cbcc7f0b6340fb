"""Find keys that a config file gives twice, of which YAML would silently keep the last."""

from collections.abc import Iterator
from pathlib import Path

import yaml


def repeated_key_problems(file: Path) -> Iterator[str]:
    try:
        root = yaml.compose(file.read_text(encoding="utf-8"), Loader=yaml.SafeLoader)
    except yaml.YAMLError:
        return  # JSON indented with tabs is a valid config, but not valid YAML
    yield from _repeats(root)


def _repeats(node: yaml.Node | None) -> Iterator[str]:
    if not isinstance(node, yaml.MappingNode):
        return
    seen = set()
    for key, value in node.value:
        if key.value in seen and key.value != "<<":
            yield f"line {key.start_mark.line + 1}: {key.value!r} is given twice. Keep one."
        seen.add(key.value)
        yield from _repeats(value)
