"""Gives the API's models a member for each declared field."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, Field, create_model

from shelfgate.model.fields import DeclaredField

Model = TypeVar("Model", bound=BaseModel)

_PUBLIC_NAMES = {"key": "product", "code": "sku"}


def with_members(
    fields: Mapping[str, DeclaredField], type_of: Callable[[DeclaredField], Any], default: Any = ...
) -> Callable[[type[Model]], type[Model]]:
    """A class decorator. It skips the members that the class has itself, and those for which `type_of` gives None."""

    def decorate(model: type[Model]) -> type[Model]:
        members: dict[str, Any] = {
            name: (annotation, Field(default, description=field.value.api_doc))
            for path, field in fields.items()
            if (name := _PUBLIC_NAMES.get(path, path)) not in model.model_fields
            and field.value is field.root
            and (annotation := type_of(field))
        }
        return create_model(model.__name__, __base__=model, __doc__=model.__doc__, **members)

    return decorate
