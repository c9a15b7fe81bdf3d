"""The `split` section of a study."""

from datetime import date, datetime
from typing import Any, Literal, Self

from pydantic import Field, StrictFloat, StrictInt, field_validator, model_validator

from kithlab.config.strict import Section

Moment = StrictInt | StrictFloat | str


class Split(Section):
    method: Literal["temporal", "last", "random", "kfold", "given"] | None = None
    """With times, temporal or last. Without, kfold for ratings and random for the rest."""
    validation: float | str = Field(default=0.1, union_mode="left_to_right")
    test: float | str = Field(default=0.2, union_mode="left_to_right")
    """A share of the data, for `last` a share or a count of each user's events, for `given` a file."""
    negatives: str | None = None
    """For `given`, a file of pairs that are no links."""
    refit: bool = True
    """Whether the test's models learn from validation too."""
    folds: int = Field(default=5, ge=2, le=100)
    validation_from: Moment | None = None
    test_from: Moment | None = None
    unseen_nodes: Literal["drop", "keep"] = "drop"

    @field_validator("validation_from", "test_from", mode="before")
    @classmethod
    def _dates_as_text(cls, moment: object) -> object:
        return moment.isoformat() if isinstance(moment, date | datetime) else moment

    @model_validator(mode="before")
    @classmethod
    def _one_count_for_both(cls, stated: Any) -> Any:
        shares = [stated.get(name) for name in ("validation", "test")] if isinstance(stated, dict) else []
        counts = [share for share in shares if isinstance(share, int | float) and share >= 1]
        last = counts and stated.get("method") == "last"
        return {"validation": counts[0], "test": counts[0]} | stated if last else stated

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        stated = {name for name in self.model_fields_set if getattr(self, name) != Split.model_fields[name].default}
        if (self.method == "given") != isinstance(self.test, str):
            raise ValueError("test is a file with method: given, and a share such as 0.2 with any other")
        if self.method != "given" and self.files:
            raise ValueError(f"a file as {' and '.join(self.files)} belongs to method: given")
        for name, method in ("folds", "kfold"), ("validation_from", "temporal"), ("test_from", "temporal"):
            if name in stated and self.method not in (None, method):
                raise ValueError(f"{name} belongs to method: {method}, not {self.method}")
        if "test" in stated and (self.method == "kfold" or self.test_from is not None or "folds" in stated):
            raise ValueError("the test share cannot be set together with folds or test_from")
        if "validation" in stated and self.validation_from is not None:
            raise ValueError("give validation or validation_from, not both")
        test = 1 / self.folds if self.method == "kfold" else self.test
        if not 0 <= (share := self.validation_share) < float("inf"):
            raise ValueError("validation must be a finite number, greater than or equal to 0")
        if self.method == "last" and self.counted:
            if float(test) % 1 or share % 1:
                raise ValueError("validation and test must be both shares below 1, or both whole numbers of events")
        elif share >= 1 or not (isinstance(test, str) or 0 < test < 1 - share):
            raise ValueError(
                "test must be a share above 0, and leave room with validation for a training part; "
                "only method: last takes numbers of events"
            )
        return self

    @property
    def files(self) -> dict[str, str]:
        return {name: file for name in ("validation", "test", "negatives") if isinstance(file := vars(self)[name], str)}

    @property
    def validation_share(self) -> float:
        """What is cut from the data itself."""
        return 0 if isinstance(self.validation, str) else self.validation

    @property
    def counted(self) -> bool:
        return not isinstance(self.test, str) and self.test >= 1

    @property
    def stages(self) -> tuple[str, ...]:
        """The first one chooses the settings."""
        return ("validation", "test") if self.validation else ("test",)
