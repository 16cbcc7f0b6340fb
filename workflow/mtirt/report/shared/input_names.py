"""Names for a study's input files that can be shown to others: no folders and no credentials."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

from mtirt.spelling import public_address

_FILE_KEYS = ("files", "url", "known", "predictors", "gold", "criterion")
_MOST_LISTED = 10


def public_name(location: str) -> str:
    """Return a file's name, or a web address without its credentials."""
    if location.lower().startswith(("http://", "https://")):
        return public_address(location)
    return PurePosixPath(location).name


def public_names(locations: Iterable[str]) -> dict[str, str]:
    """Number the files that would share a name, in the order given."""
    alike: dict[str, list[str]] = {}
    for location in dict.fromkeys(locations):
        alike.setdefault(public_name(location), []).append(location)
    return {
        location: name if len(group) == 1 else f"{name} ({place} of {len(group)})"
        for name, group in alike.items()
        for place, location in enumerate(group, start=1)
    }


def input_locations(study: Mapping[str, Any]) -> list[str]:
    values = (entry[key] for entry, key in _file_settings(study))
    return [str(file) for each in values for file in (each if _is_list(each) else [each])]


def public_config(study: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    """Return the settings as plain data, with `names` for the files and long lists of them cut."""
    config: dict[str, Any] = json.loads(json.dumps(study, default=str))
    config["source"].pop("path", None)  # it repeats the first of the files
    for entry, key in _file_settings(config):
        if _is_list(files := entry[key]):
            rest = len(files) - _MOST_LISTED
            entry[key] = [names[file] for file in files[:_MOST_LISTED]]
            entry[key] += [f"and {rest:,} more"] if rest > 0 else []
        else:
            entry[key] = names[files]
    return config


def _file_settings(study: Mapping[str, Any]) -> Iterator[tuple[Any, str]]:
    for entry in (study["source"], *study["source"].get("sources", []), study):
        yield from ((entry, key) for key in _FILE_KEYS if entry.get(key))


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple)
