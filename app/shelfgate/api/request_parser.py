"""Reads the parts of a request into a route's models."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar, get_origin

from flask import request
from pydantic import BaseModel, InstanceOf, ValidationError, WithJsonSchema
from werkzeug.datastructures import CombinedMultiDict, FileStorage, MultiDict

from shelfgate.api import bounded_requests, json_limits
from shelfgate.api.problems import Malformed, Mistake
from shelfgate.errors import ApiCode

Model = TypeVar("Model", bound=BaseModel)

# A form's field that holds a file.
Upload = Annotated[InstanceOf[FileStorage], WithJsonSchema({"type": "string", "format": "binary"})]

JSON = "application/json"
MULTIPART = bounded_requests.MULTIPART
MAX_JSON_BYTES = 10 << 20
_MAX_MISTAKES = 50
_MAX_NAME = 255  # of an unknown name, as the answer repeats it


def _body(model: type[Model]) -> Model:
    """The media type is not asked for: no cookie is read here, so a foreign page's form gains nothing."""
    body = request.get_data()
    bounded_requests.refuse_if_cut_off(request.stream, request.content_length)
    if excess := json_limits.exceeded_limit(body):
        raise Malformed(ApiCode.BODY_INVALID, [Mistake(pointer="#", detail=excess)])
    try:
        return model.model_validate_json(body)
    except ValidationError as error:
        found = error.errors(include_input=False, include_url=False)[:_MAX_MISTAKES]
        mistakes = [Mistake(pointer=_pointer(one["loc"]), detail=one["msg"]) for one in found]
        raise Malformed(ApiCode.BODY_INVALID, mistakes) from None


def _query(model: type[Model]) -> Model:
    return _parameters(model, request.args)


def _form(model: type[Model]) -> Model:
    if request.mimetype != MULTIPART:
        raise ApiCode.MEDIA_TYPE_WRONG.refusal(wanted=MULTIPART)
    request.max_content_length = bounded_requests.max_upload_bytes()
    return _parameters(model, CombinedMultiDict[str, Any]([request.form, request.files]))


def _headers(model: type[Model]) -> Model:
    """Each field's alias is its header."""
    names = [field.alias or name for name, field in model.model_fields.items()]
    return _validated(model, {name: request.headers[name] for name in names if name in request.headers})


# By the name of a view's parameter.
READERS: dict[str, Callable[[type[BaseModel]], BaseModel]] = {
    "headers": _headers,
    "query": _query,
    "form": _form,
    "body": _body,
}


def _parameters(model: type[Model], given: MultiDict[str, Any]) -> Model:
    """A name may be spelt with dashes, as the command's options are. Only a list may be given twice."""
    repeatable = {name for name, field in model.model_fields.items() if get_origin(field.annotation) is list}
    found: dict[str, list[Any]] = {}
    for name, values in given.lists():
        found.setdefault(name.replace("-", "_"), []).extend(values)
    return _validated(model, {n: some if n in repeatable or len(some) > 1 else some[0] for n, some in found.items()})


def _validated(model: type[Model], values: dict[str, Any]) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        mistakes = [
            Mistake(
                parameter=str(one["loc"][0])[:_MAX_NAME] if one["loc"] else None,
                detail="Input should be a file" if one["type"] == "is_instance_of" else one["msg"],
            )
            for one in error.errors()[:_MAX_MISTAKES]
        ]
        raise Malformed(ApiCode.PARAMETER_INVALID, mistakes) from None


def _pointer(place: tuple[int | str, ...]) -> str:
    return "#" + "".join("/" + str(step)[:_MAX_NAME].replace("~", "~0").replace("/", "~1") for step in place)
