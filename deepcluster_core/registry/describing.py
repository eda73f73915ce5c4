"""Components and their options in words, for `dcluster show` and the reference pages."""

import json
from typing import Any

from pydantic_core import to_jsonable_python

from deepcluster_core.interfaces.options import Options

BOUNDS = {"minimum": ">=", "exclusiveMinimum": ">", "maximum": "<=", "exclusiveMaximum": "<"}
OPTION_HEADER = ("option", "default", "values", "meaning")


def option_rows(options: type[Options]) -> list[tuple[str, str, str, str]]:
    """Return a row for each option."""
    schemas = options.model_json_schema().get("properties", {})
    rows = []
    for key, field in options.model_fields.items():
        default = "required" if field.is_required() else _as_json(field.default)
        meaning = " ".join((field.description or "").split())
        rows.append((key, default, _values(schemas[key]), meaning))
    return rows


def _as_json(value: Any) -> str:
    return json.dumps(to_jsonable_python(value, serialize_as_any=True))


def _values(schema: dict[str, Any]) -> str:
    if "anyOf" in schema:
        return " or ".join(map(_values, schema["anyOf"]))
    if "enum" in schema or "const" in schema:
        return " or ".join(map(str, schema.get("enum") or [schema["const"]]))
    if "items" in schema:
        return f"list of {_values(schema['items'])}"
    if isinstance(schema.get("additionalProperties"), dict):
        return f"mapping to {_values(schema['additionalProperties'])}"
    bounds = [f"{sign} {schema[key]}" for key, sign in BOUNDS.items() if key in schema]
    return ", ".join([schema.get("type") or schema.get("$ref", "any").rpartition("/")[2], *bounds])
