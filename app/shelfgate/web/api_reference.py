"""The console's API reference page, rendered from the OpenAPI document."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from flask import render_template, request
from markupsafe import Markup, escape

from shelfgate import api
from shelfgate.infra.accounts import Permission
from shelfgate.web.common.access import Views, console_link

views = Views("api_reference", __name__)

Json = dict[str, Any]

_LIMITS = {"minimum": "≥ {:,}", "maximum": "≤ {:,}", "maxItems": "≤ {:,} items", "default": "default {}"}
_MAX_SHOWN_LIMIT = 10**7  # a larger limit only keeps a number within its database column


class Member(NamedTuple):
    name: str
    kind: Markup
    required: bool
    description: str
    limits: str


class Operation(NamedTuple):
    method: str
    path: str
    spec: Json
    parameters: list[Member]
    body: list[Member]
    answer: Markup
    example: str


@views.get("/api-reference", Permission.VIEW)
def show() -> str:
    document = api.document()
    schemas, base = document["components"]["schemas"], console_link(request.script_root + api.PREFIX)
    sections: dict[str, list[Operation]] = {tag["name"]: [] for tag in document["tags"]}
    for path, methods in document["paths"].items():
        for method, spec in methods.items():
            sections[spec["tags"][0]].append(_operation(method.upper(), path, spec, schemas, base))
    bodies = {_body_name(operation.spec) for operations in sections.values() for operation in operations}
    objects = {
        name: (schema.get("description", ""), list(_members(schema, schemas)))
        for name, schema in schemas.items()
        if "properties" in schema and name not in bodies
    }
    return render_template("api/reference.html", document=document, sections=sections, objects=objects, base=base)


@views.app_template_filter("with_code")
def with_code(text: str) -> Markup:
    """Turn backticks into `<code>`. The descriptions use no other Markdown."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _operation(method: str, path: str, spec: Json, schemas: Json, base: str) -> Operation:
    parameters = [
        _member(param["name"], param["schema"], param["required"], schemas)
        for param in spec["parameters"]
        if param["in"] != "path"
    ]
    body = schemas.get(_body_name(spec), {})
    content = next(iter(spec["responses"].values()))["content"]
    answers = [_type_label(media["schema"], schemas) if media else escape(name) for name, media in content.items()]
    members, example = list(_members(body, schemas)), _example(method, base + path, spec, body, schemas)
    return Operation(method, path, spec, parameters, members, Markup(", ").join(answers), example)


def _body_name(spec: Json) -> str:
    content = spec.get("requestBody", {}).get("content", {})
    return next((_schema_name(media["schema"]) for media in content.values()), "")


def _schema_name(schema: Json) -> str:
    return str(schema["$ref"]).rpartition("/")[2]


def _members(schema: Json, schemas: Json) -> Iterator[Member]:
    for name, member in schema.get("properties", {}).items():
        yield _member(name, member, name in schema.get("required", ()), schemas)


def _member(name: str, schema: Json, required: bool, schemas: Json) -> Member:
    keywords = next(iter(schema.get("anyOf", ())), {}) | schema
    limits = [
        template.format(json.dumps(value) if key == "default" else int(value))
        for key, template in _LIMITS.items()
        if (value := keywords.get(key)) not in (None, "") and (key == "default" or abs(value) < _MAX_SHOWN_LIMIT)
    ]
    return Member(name, _type_label(schema, schemas), required, schema.get("description", ""), ", ".join(limits))


def _type_label(schema: Json, schemas: Json) -> Markup:
    if "$ref" in schema:
        name = _schema_name(schema)
        link = Markup('<a href="#object-{0}">{0}</a>').format(name)
        return link if "properties" in schemas[name] else _type_label(schemas[name], schemas)
    if "anyOf" in schema:
        return Markup(" | ").join(_type_label(choice, schemas) for choice in schema["anyOf"])
    if "enum" in schema:
        return Markup(" | ").join(json.dumps(value) for value in schema["enum"])
    if schema.get("type") == "array":
        return Markup("[{}]").format(_type_label(schema.get("items", {}), schemas))
    if isinstance(schema.get("additionalProperties"), dict):
        return Markup("{{name: {}}}").format(_type_label(schema["additionalProperties"], schemas))
    return escape({"binary": "file"}.get(schema.get("format", ""), schema.get("format")) or schema.get("type", "any"))


def _example(method: str, url: str, spec: Json, body: Json, schemas: Json) -> str:
    """Return a curl command with every required part, and placeholders for the values."""
    required = [param for param in spec["parameters"] if param["required"]]
    query = "&".join(f"{param['name']}={param['name'].upper()}" for param in required if param["in"] == "query")
    address = re.sub(r"\{(\w+)\}", lambda match: match[1].upper(), url) + (f"?{query}" if query else "")
    lines = [f"curl{' -X POST' if method == 'POST' and not body else ''} '{address}'"]
    lines.append('-H "Authorization: Bearer $TOKEN"')
    lines += [f"-H '{param['name']}: …'" for param in required if param["in"] == "header"]
    if body and "application/json" in spec["requestBody"]["content"]:
        lines.append(f"--json '{json.dumps(_sample(body, schemas), ensure_ascii=False)}'")
    elif body:
        lines += [f"-F {name}={value}" for name, value in _sample(body, schemas).items()]
    return " \\\n  ".join(lines)


def _sample(schema: Json, schemas: Json) -> Any:
    if "examples" in schema or "enum" in schema:
        return (schema.get("examples") or schema["enum"])[0]
    if "$ref" in schema or "anyOf" in schema:
        return _sample(schemas[_schema_name(schema)] if "$ref" in schema else schema["anyOf"][0], schemas)
    if "properties" in schema:
        included = ("merchant", *schema.get("required", ()))
        return {name: _sample(member, schemas) for name, member in schema["properties"].items() if name in included}
    if schema.get("type") == "array":
        return [_sample(schema["items"], schemas)]
    if schema.get("format") == "binary":
        return "@products.csv"
    return {"integer": 1, "number": 1, "boolean": True}.get(schema.get("type", ""), "…")
