"""The `split` section of a study."""

from datetime import date, datetime
from typing import Literal, Self

from pydantic import Field, StrictFloat, StrictInt, field_validator, model_validator

from kithlab.config.strict import Section

Moment = StrictInt | StrictFloat | str


class Split(Section):
    method: Literal["temporal", "random", "kfold", "given"] | None = None
    """By default kfold for ratings; else temporal, or random without times."""
    validation: float = Field(default=0.1, ge=0, lt=1)
    test: float | str = Field(default=0.2, union_mode="left_to_right")
    """A share of the data, or for `given` a file."""
    folds: int = Field(default=5, ge=2, le=100)
    validation_from: Moment | None = None
    test_from: Moment | None = None
    unseen_nodes: Literal["drop", "keep"] = "drop"

    @field_validator("validation_from", "test_from", mode="before")
    @classmethod
    def _dates_as_text(cls, moment: object) -> object:
        return moment.isoformat() if isinstance(moment, date | datetime) else moment

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        stated = {name for name in self.model_fields_set if getattr(self, name) != Split.model_fields[name].default}
        if (self.method == "given") != isinstance(self.test, str):
            raise ValueError("test is a file with method: given, and a share such as 0.2 with any other")
        for name, method in ("folds", "kfold"), ("validation_from", "temporal"), ("test_from", "temporal"):
            if name in stated and self.method not in (None, method):
                raise ValueError(f"{name} belongs to method: {method}, not {self.method}")
        if "test" in stated and (self.method == "kfold" or self.test_from is not None or "folds" in stated):
            raise ValueError("the test share cannot be set together with folds or test_from")
        if "validation" in stated and self.validation_from is not None:
            raise ValueError("give validation or validation_from, not both")
        test = 1 / self.folds if self.method == "kfold" else self.test
        if not isinstance(test, str) and not 0 < test < 1 - self.validation:
            raise ValueError("test must be above 0, and leave room with validation for a training part")
        return self

    @property
    def stages(self) -> tuple[str, ...]:
        """The first one chooses the settings."""
        return ("validation", "test") if self.validation else ("test",)
