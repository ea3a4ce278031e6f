"""Declares routes to spectree, which validates their requests and generates the OpenAPI document.

    routes = Routes("Tasks", "What the section is about.")

    @routes.post("/tasks/<task_id>/notes", Permission.SUBMIT, status=201, conflicts=[ActionCode.TASK_MOVED_ON])
    def add_note(task_id: str, json: NewNote) -> Note:
        '''Add a note.

        The first paragraph is the operation's summary, and the rest its description.
        '''

The function's name is the operation id, and a model's class name is its schema name; generated clients use both.
Besides the path's arguments, a view may take `json` (a `JsonRequest`), `query`, `form` (`Parameters`) and `headers`.
It returns a `JsonResponse`, or a Flask `Response` of a media type in `produces`. A `Refusal` becomes a problem:
409 if its code is in `conflicts`, and otherwise as `problems` says. A view fetches merchants' data through `access`.
"""

import json
from collections.abc import Callable, Sequence
from functools import wraps
from importlib.metadata import version
from typing import Any, NamedTuple, TypeVar

import spectree
from flask import Flask, g

from shelfgate.api import access, problems
from shelfgate.api.base_models import LARGEST_ID
from shelfgate.api.spectree_plugin import ModelAdapter, Plugin
from shelfgate.errors import Code
from shelfgate.infra.accounts import Actor, Permission, Role

View = TypeVar("View", bound=Callable[..., Any])

PREFIX = "/api/v1"
_INTRODUCTION = """\
Send `Authorization: Bearer TOKEN`. A token acts as its user, with the roles that the user has at that moment, and \
what the user may not see is answered with 404.

Money is a decimal string, times are in UTC, and lists are paged by cursor. Every error is an RFC 9457 problem. \
Later releases may add routes, members, statuses and codes, so ignore what you do not know."""

_spec = spectree.SpecTree(
    backend=Plugin,
    model_adapter=ModelAdapter(),  # type: ignore[arg-type]
    validation_error_model=problems.ProblemDetails,
    naming_strategy=lambda model: model.__name__,
    nested_naming_strategy=lambda _parent, child: child,
    title="Shelfgate",
    version=version("shelfgate"),
    description=_INTRODUCTION,
    servers=[{"url": PREFIX}],
    security_schemes=[{"name": "token", "data": {"type": "http", "scheme": "bearer"}}],
    security={"token": []},
)


class _Responses(spectree.Response):
    """The responses of one route. Spectree's own class describes only `application/json`."""

    def __init__(
        self, view: Callable[..., Any], status: int, conflicts: Sequence[Code], produces: Sequence[str], prunable: bool
    ) -> None:
        model = None if produces else view.__annotations__["return"]
        super().__init__(**{f"HTTP_{status}": (model, "Accepted" if status == 202 else "Done")})
        self.status, self.produces = status, produces
        self.failures = {
            "401": "No valid token",
            "403": "The user's roles do not allow it",
            "404": "There is no such thing, or it is another merchant's",
            "422": "The request is refused; `code` says why",
            "default": "Any other failure. Try again after a 503",
        }
        if conflicts:
            self.failures["409"] = "Not as things stand: " + ", ".join(f"`{code.name}`" for code in conflicts)
        if prunable:
            self.failures["410"] = "Retention has pruned it"
        if view.__annotations__.keys() & {"json", "form"}:
            self.failures["413"] = "The body is too large"

    def generate_spec(self, *args: Any, **options: Any) -> dict[str, Any]:
        responses = super().generate_spec(*args, **options)
        responses[str(self.status)].setdefault("content", {media_type: {} for media_type in self.produces})
        problem = {problems.MEDIA_TYPE: responses.pop("422")["content"]["application/json"]}
        for status, description in sorted(self.failures.items()):
            responses[status] = {"description": description, "content": problem}
        return responses


class Route(NamedTuple):
    name: str
    method: str
    rule: str
    permission: Permission
    view: Callable[..., Any]


class Routes:
    """The routes of one OpenAPI tag, which is one section of the reference page."""

    def __init__(self, title: str, description: str) -> None:
        self.tag = spectree.Tag(title, description)
        self.declared: list[Route] = []

    def _route(
        self,
        method: str,
        rule: str,
        permission: Permission,
        *,
        status: int = 200,
        conflicts: Sequence[Code] = (),
        produces: Sequence[str] = (),
        prunable: bool = False,
    ) -> Callable[[View], View]:
        def declare(view: View) -> View:
            responses = _Responses(view, status, conflicts, produces, prunable)
            validated_view = _spec.validate(resp=responses, tags=[self.tag], operation_id=view.__name__)(view)

            @wraps(validated_view)
            def guarded_view(**arguments: Any) -> Any:
                access.check_token(permission)
                g.conflicts = conflicts
                return validated_view(**arguments)

            self.declared.append(Route(view.__name__, method, rule, permission, guarded_view))
            return view

        return declare

    def get(self, rule: str, permission: Permission, **options: Any) -> Callable[[View], View]:
        return self._route("GET", rule, permission, **options)

    def post(self, rule: str, permission: Permission, **options: Any) -> Callable[[View], View]:
        return self._route("POST", rule, permission, **options)


def register(app: Flask, routes: Sequence[Route]) -> None:
    for route in routes:
        app.add_url_rule(route.rule, route.name, route.view, methods=[route.method])


def generate_document(routes: Sequence[Route]) -> dict[str, Any]:
    """Return spectree's document with each operation's roles, and without the schemas that nothing refers to."""
    app = Flask(__name__, static_folder=None)
    register(app, routes)
    with app.app_context():
        document: dict[str, Any] = _spec.spec
    operations = {op["operationId"]: op for methods in document["paths"].values() for op in methods.values()}
    for route in routes:
        operation = operations[route.name]
        operation["summary"] = operation["summary"].rstrip(".")
        operation["x-roles"] = [role for role in Role if Actor("", frozenset({role})).can(route.permission)]
        for parameter in operation["parameters"]:
            if parameter["schema"].get("format") == "int32":  # spectree's type for `<int:...>` is too small for an id
                parameter["schema"] = {"type": "integer", "minimum": 0, "maximum": LARGEST_ID}
    text, components = json.dumps(document), document["components"]
    used = sorted(name for name in components["schemas"] if f'"#/components/schemas/{name}"' in text)
    components["schemas"] = {name: components["schemas"][name] for name in used}
    return document
