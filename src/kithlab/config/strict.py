"""The base of every typed part of a config, and its failures as one line each: the place, the cause, a near word."""

import re
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from kithlab.errors import KithlabError, unknown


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


Model = TypeVar("Model", bound=BaseModel)


def checked(model: type[Model], values: Any, place: str = "", key: str = "key") -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        lines: dict[str, str] = {}
        # A misspelt key also makes the right one missing; the misspelling is the news.
        misspelt = [problem for problem in error.errors() if problem["type"] == "extra_forbidden"]
        for problem in misspelt or error.errors():
            # pydantic appends the branch of a union to the place, as in `test.constrained-float`.
            steps = [str(step) for step in problem["loc"] if not _UNION_BRANCH.match(str(step))]
            lines.setdefault(".".join(filter(None, [place, *steps])), _cause(model, problem, key))
        raise KithlabError("\n".join(f"{at}: {cause}" if at else cause for at, cause in lines.items())) from None


_UNION_BRANCH = re.compile(r"(constrained-|function-|literal\[|\[key\]|(str|int|float|bool|date|datetime)$)")


def _cause(model: type[BaseModel], problem: Any, key: str) -> str:
    kind, given = problem["type"], problem["input"]
    if kind == "extra_forbidden":
        return unknown(key, problem["loc"][-1], _model_at(model, problem["loc"][:-1]).model_fields)
    if kind == "literal_error":
        return unknown("value", given, re.findall(r"'([^']*)'", problem["ctx"]["expected"]) or ["1", "2"])
    if kind == "missing":
        return "is required"
    if kind == "value_error":
        return str(problem["ctx"]["error"])
    if kind in ("model_type", "dict_type"):
        return f"should be a mapping of keys to values, not {given!r}"
    if kind.endswith("_parsing") and given == "None":
        return f"should not be {given!r}; YAML writes no value as null"
    if kind in ("string_type", "invalid_key") and isinstance(given, int | float):
        return f"YAML read this as {given!r}; put it in quotes to keep it as text, or a list in [brackets]"
    return f"{problem['msg'].replace('Input should', 'should')}, not {given!r}"


def _model_at(model: type[BaseModel], steps: tuple[Any, ...]) -> type[BaseModel]:
    for step in steps:
        if step in model.model_fields:
            annotation = model.model_fields[step].annotation
            options = (annotation, *get_args(annotation))
            model = next((each for each in options if isinstance(each, type) and issubclass(each, BaseModel)), model)
    return model
