"""How a route is declared. The checks of a request and the OpenAPI document are both made from this.

    routes = Routes("Tasks", "What the section is about.")

    @routes.post("/tasks/<task_id>/notes", Permission.SUBMIT, status=201, conflicts=[ActionCode.TASK_MOVED_ON])
    def add_note(task_id: str, body: NewNote) -> Note:
        '''Add a note.

        The first line is its summary, and the rest its description.
        '''

The function's name is the operation's id, which clients are generated from. Besides the path's arguments it may take
`body` (a `shapes.Body`), and `query`, `form` and `headers` (each a `shapes.Parameters`). It returns a `shapes.Answer`,
or else a `Response` of one of the types in `produces`. A `Refusal` becomes a problem: 409 if its code is among
`conflicts`, and otherwise as `problems` says. A view fetches merchants' data through `access`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, get_type_hints

from flask import Response, g
from pydantic import BaseModel

from shelfgate.api import access, request_parser
from shelfgate.errors import Code
from shelfgate.infra.accounts import Permission

View = TypeVar("View", bound=Callable[..., BaseModel | Response])


@dataclass(frozen=True)
class Route:
    method: str
    rule: str
    permission: Permission
    view: Callable[..., BaseModel | Response]
    status: int
    conflicts: Sequence[Code]
    produces: Sequence[str]

    @property
    def name(self) -> str:
        return self.view.__name__

    @cached_property
    def takes(self) -> dict[str, type[BaseModel]]:
        hints = get_type_hints(self.view)
        return {part: hints[part] for part in request_parser.READERS if part in hints}

    @property
    def gives(self) -> type[BaseModel] | None:
        return None if self.produces else get_type_hints(self.view)["return"]

    def handle(self, **arguments: Any) -> Response:
        access.admit(self.permission)
        g.conflicts = self.conflicts
        answer = self.view(
            **arguments, **{part: request_parser.READERS[part](model) for part, model in self.takes.items()}
        )
        if isinstance(answer, Response):
            return answer
        return Response(answer.model_dump_json(), self.status, mimetype=request_parser.JSON)


@dataclass
class Routes:
    """One section of the reference."""

    title: str
    description: str
    declared: list[Route] = field(default_factory=list)

    def route(
        self,
        method: str,
        rule: str,
        permission: Permission,
        *,
        status: int = 200,
        conflicts: Sequence[Code] = (),
        produces: Sequence[str] = (),
    ) -> Callable[[View], View]:
        def declare(view: View) -> View:
            self.declared.append(Route(method, rule, permission, view, status, conflicts, produces))
            return view

        return declare

    def get(self, rule: str, permission: Permission, **options: Any) -> Callable[[View], View]:
        return self.route("GET", rule, permission, **options)

    def post(self, rule: str, permission: Permission, **options: Any) -> Callable[[View], View]:
        return self.route("POST", rule, permission, **options)
