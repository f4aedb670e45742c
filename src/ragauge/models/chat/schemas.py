"""Reply schemas in the subset that every provider's strict mode takes."""

from functools import cache
from typing import Any

import msgspec

Schema = dict[str, Any]


def record(**properties: Schema) -> Schema:
    """An object that has exactly these properties, in this order."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def one_of(*labels: str) -> Schema:
    return {"type": "string", "enum": list(labels)}


def some(items: Schema) -> Schema:
    """A list of one or more."""
    return {"type": "array", "items": items, "minItems": 1}


@cache
def strict_schema(reply_type: type) -> Schema:
    """The schema of a Struct. Bounds are left to validation, since providers refuse them."""
    (root,), definitions = msgspec.json.schema_components([reply_type], ref_template="{name}")

    def strict(node: Schema) -> Schema:
        if "$ref" in node:
            return strict(definitions[node["$ref"]])
        if "properties" in node:
            return record(**{name: strict(item) for name, item in node["properties"].items()})
        if "anyOf" in node:
            return {"anyOf": [strict(option) for option in node["anyOf"]]}
        if "items" in node:
            items = strict(node["items"])
            return some(items) if node.get("minItems") else {"type": "array", "items": items}
        kept: Schema = {key: node[key] for key in ("type", "enum", "description") if key in node}
        if "enum" in kept:
            kept["type"] = "string" if isinstance(kept["enum"][0], str) else "integer"
        return kept

    return strict(root)


def without_keyword(node: Any, keyword: str) -> Any:
    if isinstance(node, dict):
        return {key: without_keyword(item, keyword) for key, item in node.items() if key != keyword}
    return [without_keyword(item, keyword) for item in node] if isinstance(node, list) else node
