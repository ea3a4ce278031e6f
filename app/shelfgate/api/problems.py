"""Every failure is answered with an RFC 9457 problem."""

import logging
from collections.abc import Sequence
from typing import Any, Self

from flask import Flask, Response, g, request
from pydantic import Field, ValidationError
from sqlalchemy.exc import OperationalError
from werkzeug.exceptions import HTTPException

from shelfgate import formats
from shelfgate.api.base_models import Finding, JsonResponse, option_for
from shelfgate.errors import ActionCode, ApiCode, Code, FileCode, Problem, Refusal, RetentionCode
from shelfgate.infra.blobs import StoreUnavailable
from shelfgate.infra.disk import DiskFull

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"

# Any other refusal is a 409 where its route says so, and else a 422.
_STATUSES_BY_CODE: dict[Code, int] = {
    ApiCode.TOKEN_INVALID: 401,
    ApiCode.NOT_PERMITTED: 403,
    ApiCode.APPROVAL_NOT_PERMITTED: 403,
    ActionCode.OWN_CHANGE: 403,
    ActionCode.NOT_FOUND: 404,
    RetentionCode.ROWS_PRUNED: 410,
    RetentionCode.EVENTS_PRUNED: 410,
    RetentionCode.RECORD_PRUNED: 410,
    FileCode.FILE_TOO_LARGE: 413,
    ApiCode.MEDIA_TYPE_WRONG: 415,
    ActionCode.DATA_KEY_WRONG: 503,
}
_CODES_BY_STATUS = {404: ApiCode.ROUTE_UNKNOWN, 405: ApiCode.METHOD_NOT_ALLOWED, 413: ApiCode.BODY_TOO_LARGE}
_RETRY_SECONDS = 5
_MAX_MISTAKES = 50
_MAX_NAME = 255  # how much of an unknown name a response repeats


class Mistake(JsonResponse):
    """One thing that is wrong with a request."""

    pointer: str | None = Field(None, description="Where in the JSON body, as a JSON pointer.")
    parameter: str | None = Field(None, description="Or else which query parameter, form field or header.")
    detail: str


class Question(Finding):
    """A file can be read in more than one way, and an option of the import must say which."""

    option: str | None
    column: str | None = Field(description="The header of the column that the question is about.")
    answers: list[str] = Field(description="The option's possible values, where there are few.")

    @classmethod
    def from_question(cls, question: formats.Question) -> Self:
        values = [f"{question.word}={value}" if question.word else value for value, _ in question.answers]
        return cls.of(question.problem, option=option_for(question.problem), column=question.column, answers=values)


class ProblemDetails(JsonResponse):
    """Why a request was refused, after RFC 9457."""

    type: str = Field(description="`urn:shelfgate:problem:` and the code.")
    status: int
    code: str = Field(description="It stays the same from release to release; the words may not.")
    title: str
    detail: str
    remedy: str
    option: str | None = Field(description="The option of the request that would settle it.")
    errors: list[Mistake] = Field(description="What is wrong with the request, piece by piece.")
    questions: list[Question] = Field(description="All that a file needs answered.")

    @classmethod
    def of(
        cls, status: int, problem: Problem, errors: Sequence[Mistake] = (), questions: Sequence[formats.Question] = ()
    ) -> Self:
        return cls(
            type=f"urn:shelfgate:problem:{problem.code.name}",
            status=status,
            code=problem.code.name,
            title=problem.title,
            detail=problem.message,
            remedy=problem.remedy,
            option=option_for(problem),
            errors=list(errors),
            questions=[Question.from_question(question) for question in questions],
        )


class InvalidRequest(Refusal):
    """A request that failed validation, with the mistakes that its problem lists in `errors`."""

    def __init__(self, code: Code, mistakes: Sequence[Mistake]) -> None:
        super().__init__(code.error())
        self.mistakes = mistakes


def invalid_parameters(error: ValidationError) -> InvalidRequest:
    mistakes = [
        Mistake(
            parameter=str(detail["loc"][0])[:_MAX_NAME] if detail["loc"] else None,
            detail="Input should be a file" if detail["type"] == "is_instance_of" else detail["msg"],
        )
        for detail in error.errors()[:_MAX_MISTAKES]
    ]
    return InvalidRequest(ApiCode.PARAMETER_INVALID, mistakes)


def invalid_body(error: ValidationError) -> InvalidRequest:
    details = error.errors(include_input=False, include_url=False)[:_MAX_MISTAKES]
    mistakes = [Mistake(pointer=_json_pointer(detail["loc"]), detail=detail["msg"]) for detail in details]
    return InvalidRequest(ApiCode.BODY_INVALID, mistakes)


def _json_pointer(location: tuple[int | str, ...]) -> str:
    return "#" + "".join("/" + str(step)[:_MAX_NAME].replace("~", "~0").replace("/", "~1") for step in location)


def install(app: Flask) -> None:
    app.register_error_handler(Refusal, _handle_refusal)
    app.register_error_handler(OperationalError, _handle_outage)
    app.register_error_handler(StoreUnavailable, _handle_outage)
    app.register_error_handler(DiskFull, _handle_full_disk)
    app.register_error_handler(HTTPException, _handle_http_error)


def _problem_response(status: int, problem: Problem, **more: Any) -> Response:
    response = Response(ProblemDetails.of(status, problem, **more).model_dump_json(), status, mimetype=MEDIA_TYPE)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    elif status == 503:
        response.headers["Retry-After"] = _RETRY_SECONDS
    return response


def _handle_refusal(refusal: Refusal) -> Response:
    code = refusal.problem.code
    return _problem_response(
        409 if code in g.get("conflicts", ()) else _STATUSES_BY_CODE.get(code, 422),
        refusal.problem,
        errors=refusal.mistakes if isinstance(refusal, InvalidRequest) else (),
        questions=refusal.questions if isinstance(refusal, formats.NeedsAnswer) else (),
    )


def _handle_outage(error: Exception) -> Response:
    log.error("a request met an outage: %s", getattr(error, "orig", error))
    return _problem_response(503, ApiCode.SERVICE_UNAVAILABLE.error())


def _handle_full_disk(error: DiskFull) -> Response:
    log.error("%s", error)
    return _problem_response(503, error.problem)


def _handle_http_error(error: HTTPException) -> Response:
    """Answer an HTTP error. Flask logs any unhandled exception and passes it here as a 500."""
    status = error.code or 500
    code = _CODES_BY_STATUS.get(status, ApiCode.REQUEST_UNREADABLE if status < 500 else ApiCode.SERVER_ERROR)
    problem = code.error(method=request.method, limit=(request.max_content_length or 0) >> 20)
    response = _problem_response(status, problem)
    response.headers.extend((name, value) for name, value in error.get_headers() if name != "Content-Type")
    return response
