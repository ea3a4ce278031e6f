"""The OpenAPI document, made from the routes' declarations."""

import inspect
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode, models_json_schema

from shelfgate.api import problems, request_parser
from shelfgate.api.base_models import LARGEST_ID
from shelfgate.api.routing import Route, Routes
from shelfgate.infra.accounts import Actor, Permission, Role

Json = dict[str, Any]

_ARGUMENT = re.compile(r"<(?:(\w+):)?(\w+)>")
_SCHEMAS = "#/components/schemas/"
_REFERENCE = re.compile(_SCHEMAS + r"([\w-]+)")
_PRUNABLE = ("list_events", "download_failed_rows", "get_dead_letter")
_MEDIA_TYPES = {"body": request_parser.JSON, "form": request_parser.MULTIPART}
_PLACES = {"query": "query", "headers": "header"}
_INTRODUCTION = """\
Send `Authorization: Bearer TOKEN`. A token acts as its user, with the roles that the user has at that moment, and \
what the user may not see is answered with 404.

Money is a decimal string, times are in UTC, and lists are paged by cursor. Every error is an RFC 9457 problem. \
Later releases may add routes, members, statuses and codes, so ignore what you do not know."""


class _Schemas(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def build(sections: Sequence[Routes], prefix: str) -> Json:
    routes = [(section, route) for section in sections for route in section.declared]
    models: list[tuple[type[BaseModel], JsonSchemaMode]] = [(problems.ProblemDetails, "serialization")]
    for _, route in routes:
        models += [(model, "validation") for model in route.takes.values()]
        models += [(route.gives, "serialization")] if route.gives else []
    references, found = models_json_schema(models, ref_template=_SCHEMAS + "{model}", schema_generator=_Schemas)
    names: dict[Any, str] = {model: ref["$ref"].removeprefix(_SCHEMAS) for (model, _), ref in references.items()}
    for form in (found["$defs"][names[route.takes["form"]]] for _, route in routes if "form" in route.takes):
        form["properties"] = {name: _never_null(field) for name, field in form["properties"].items()}
    paths: Json = {}
    for section, route in routes:
        operation = _operation(route, names, found["$defs"]) | {"tags": [section.title]}
        paths.setdefault(_ARGUMENT.sub(r"{\2}", route.rule), {})[route.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "Shelfgate", "version": version("shelfgate"), "description": _INTRODUCTION},
        "servers": [{"url": prefix}],
        "security": [{"token": []}],
        "tags": [{"name": section.title, "description": section.description} for section in sections],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": _used_by(paths, found["$defs"]),
        },
    }


def _used_by(paths: Json, schemas: Json) -> Json:
    """Without the models that became parameters, and without what a validator turns a body into."""
    used: Json = {}
    pending = [paths]
    while pending:
        for name in set(_REFERENCE.findall(json.dumps(pending.pop()))) - used.keys():
            used[name] = schemas[name]
            pending.append(used[name])
    return dict(sorted(used.items()))


def _operation(route: Route, names: Mapping[type[BaseModel], str], schemas: Json) -> Json:
    def content(media_type: str, model: type[BaseModel]) -> Json:
        return {media_type: {"schema": {"$ref": _SCHEMAS + names[model]}}}

    summary, _, description = (inspect.getdoc(route.view) or "").partition("\n\n")
    parameters = [_argument(converter, name) for converter, name in _ARGUMENT.findall(route.rule)]
    operation = {"operationId": route.name, "summary": summary.rstrip("."), "description": description}
    more: Json = {"x-roles": [role for role in Role if Actor("", frozenset({role})).can(route.permission)]}
    if route.permission is Permission.PUBLIC:
        more = {"security": []}
    for part, model in route.takes.items():
        if part in _PLACES:
            parameters += _parameters(schemas[names[model]], _PLACES[part])
        else:
            more["requestBody"] = {"required": True, "content": content(_MEDIA_TYPES[part], model)}
    answer = (
        content(request_parser.JSON, route.gives) if route.gives else {media_type: {} for media_type in route.produces}
    )
    responses = {str(route.status): {"description": "Accepted" if route.status == 202 else "Done", "content": answer}}
    for status, meaning in _failures(route):
        responses[status] = {"description": meaning, "content": content(problems.MEDIA_TYPE, problems.ProblemDetails)}
    return operation | more | {"parameters": parameters, "responses": responses}


def _argument(converter: str, name: str) -> Json:
    schema = {"type": "integer", "minimum": 0, "maximum": LARGEST_ID} if converter == "int" else {"type": "string"}
    return {"name": name, "in": "path", "required": True, "schema": schema}


def _parameters(model: Json, place: str) -> Iterator[Json]:
    for name, described in model["properties"].items():
        schema = _never_null(described)
        words = {"description": schema.pop("description", ""), "required": name in model.get("required", ())}
        yield {"name": name, "in": place, **words, "schema": schema}


def _never_null(described: Json) -> Json:
    """A parameter or a form's field is left out instead."""
    schema = {key: value for key, value in described.items() if value is not None}
    (kind,) = [kind for kind in schema.pop("anyOf", [{}]) if kind != {"type": "null"}]
    return {**kind, **schema}


def _failures(route: Route) -> Iterator[tuple[str, str]]:
    if route.permission is not Permission.PUBLIC:
        yield "401", "No valid token"
        yield "403", "The user's roles do not allow it"
    yield "404", "There is no such thing, or it is another merchant's"
    if route.name in _PRUNABLE:
        yield "410", "Retention has pruned it"
    if route.conflicts:
        yield "409", "Not as things stand: " + ", ".join(f"`{code.name}`" for code in route.conflicts)
    if route.takes.keys() & _MEDIA_TYPES:
        yield "413", "The body is too large"
    yield "422", "The request is refused; `code` says why"
    yield "default", "Any other failure. Try again after a 503"
