"""Check the config against its JSON schema, and word each fault for the user."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators

from mtirt.core.text import list_some, suggest
from mtirt.locations import WORKFLOW

SCHEMA = WORKFLOW / "schemas" / "config.schema.yaml"
_TYPE_NAMES = {
    "object": "a set of `key: value` pairs",
    "array": "a list in square brackets",
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
}
# JSON Schema's own types would let 4.0 chains and a prior scale of .nan through.
Validator = validators.extend(
    Draft202012Validator,
    type_checker=Draft202012Validator.TYPE_CHECKER.redefine_many(
        {
            "integer": lambda _, value: type(value) is int,
            "number": lambda _, value: type(value) in (int, float) and math.isfinite(value),
        }
    ),
)


def schema_problems(config: Mapping[str, Any], schema: dict[str, Any]) -> Iterator[str]:
    for error in Validator(schema).iter_errors(config):
        place = ".".join(map(str, error.absolute_path)) or "top level"
        for fault in _describe(error):
            yield f"{place}: {fault}"


def typed(section: Any, key: str, kind: type) -> Any:
    """Return the value if it has this type, and the type's empty value otherwise."""
    value = section.get(key) if isinstance(section, Mapping) else None
    return value if isinstance(value, kind) else kind()


def _describe(error: ValidationError) -> Iterator[str]:
    value: Any = error.instance
    rule: Any = error.validator_value
    schema: Any = error.schema
    foreign, kind = schema.get("other_kind", ((), ""))
    if error.validator == "additionalProperties":
        known = schema["properties"]
        for key in value:
            if key in known:
                continue
            if key in foreign:
                yield f"{key!r} is only for {kind}. The keys here are {list_some(known, 30)}."
            else:
                yield f"unknown key {key!r}. {suggest(key, known)}"
    elif error.validator == "enum" and value in foreign:
        yield f"{value!r} is only for {kind}. The choices are {list_some(rule)}."
    elif error.validator == "enum":
        yield f"{value!r} is not valid. {suggest(value, rule)}"
    elif "advice" in schema:
        yield f"{_show(value)} is not valid. {schema['advice']}"
    elif error.validator == "type":
        yield f"expected {_TYPE_NAMES[rule]}, but found {_show(value)}."
    elif error.validator == "uniqueItems":
        twice = next(entry for entry in value if value.count(entry) > 1)
        yield f"{twice!r} is listed twice. List it once."
    else:
        yield f"{error.message}."


def _show(value: object) -> str:
    return "an empty value" if value is None else repr(value)
