"""Our types as the fields of pydantic models."""

from importlib import import_module
from typing import Any

from tftypes._checking.general.clash import root
from tftypes._checking.general.matcher import Matcher
from tftypes._checking.general.wording import describe_clash
from tftypes._checking.values import form_of


def field_schema(annotation: Any) -> Any:
    """The schema that pydantic asks a type for. Each field is checked by itself, and passed on unchanged."""
    form = form_of(annotation)

    def validate(value: object) -> object:
        clash = Matcher().match(form, value, root("the value"))
        if clash is not None:
            raise ValueError(describe_clash(clash))  # pydantic collects these, and lets a TypeError escape.
        return value

    return import_module("pydantic_core").core_schema.no_info_plain_validator_function(validate)
