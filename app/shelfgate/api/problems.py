"""Every failure is answered with an RFC 9457 problem."""

import logging
from typing import Any, TypeVar

from flask import Flask, Response, jsonify, request
from pydantic import BaseModel, ValidationError
from sqlalchemy.exc import OperationalError
from werkzeug.exceptions import HTTPException, ServiceUnavailable

from shelfgate.errors import ActionCode, ApiCode, Code, Problem, Refusal

log = logging.getLogger(__name__)

Body = TypeVar("Body", bound=BaseModel)

_STATUSES: dict[Code, int] = {ApiCode.TOKEN_INVALID: 401, ApiCode.NOT_PERMITTED: 403, ActionCode.NOT_FOUND: 404}
_MAX_ERRORS = 50


class _BadBody(Exception):
    def __init__(self, error: ValidationError) -> None:
        self.errors = [
            {"pointer": "#" + "".join(f"/{_escaped(step)}" for step in found["loc"]), "detail": found["msg"]}
            for found in error.errors()[:_MAX_ERRORS]
        ]


def body_as(model: type[Body]) -> Body:
    try:
        return model.model_validate_json(request.get_data())
    except ValidationError as error:
        raise _BadBody(error) from None


def install(app: Flask) -> None:
    app.register_error_handler(Refusal, _refused)
    app.register_error_handler(_BadBody, _bad_body)
    app.register_error_handler(OperationalError, _database_away)
    app.register_error_handler(HTTPException, _http_error)


def _answer(status: int, **members: Any) -> Response:
    response = jsonify({"status": status, **members})
    response.status_code, response.mimetype = status, "application/problem+json"
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _coded(status: int, problem: Problem, **more: Any) -> Response:
    words = {"title": problem.title, "detail": problem.message, "remedy": problem.remedy}
    return _answer(status, type=f"urn:shelfgate:problem:{problem.code.name}", code=problem.code.name, **words, **more)


def _refused(refusal: Refusal) -> Response:
    return _coded(_STATUSES.get(refusal.problem.code, 422), refusal.problem)


def _bad_body(error: _BadBody) -> Response:
    return _coded(422, ApiCode.BODY_INVALID.error(), errors=error.errors)


def _database_away(error: OperationalError) -> Response:
    log.error("the database failed: %s", error.orig)
    return _http_error(ServiceUnavailable("The database cannot be reached.", retry_after=5))


def _http_error(error: HTTPException) -> Response:
    response = _answer(error.code or 500, type="about:blank", title=error.name, detail=error.description)
    response.headers.extend((name, value) for name, value in error.get_headers() if name != "Content-Type")
    return response


def _escaped(step: int | str) -> str:
    """As a JSON pointer spells it."""
    return str(step).replace("~", "~0").replace("/", "~1")
