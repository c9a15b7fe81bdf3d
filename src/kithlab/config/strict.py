"""The base of every typed part of a config."""

from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ConfigDict, model_validator


def annotated_as(model: type[BaseModel], name: Any, origin: Any) -> bool:
    """Whether a field, or one side of its union, is a Literal, a tuple or the like."""
    annotation = model.model_fields[name].annotation if name in model.model_fields else None
    return any(get_origin(option) is origin for option in (annotation, *get_args(annotation)))


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _choices_in_any_case(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values

        def spelled(name: Any, value: Any) -> Any:
            choice = isinstance(value, str) and annotated_as(cls, name, Literal)
            return value.lower() if choice and repr(value.lower()) in repr(cls.model_fields[name].annotation) else value

        return {name: spelled(name, value) for name, value in values.items()}
