"""Which of a fold's periods choose, and which may teach for which. Nothing teaches for a period that it overlaps."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from kithlab.data.dataset import FINAL


@dataclass(frozen=True)
class Calendar:
    choosing: list[str]
    """The stages whose mean figure chooses the settings and the winner."""
    lessons: dict[str, list[str]]
    """For each stage that is judged, and for the final fit: the stages that are over before it, oldest first."""

    @classmethod
    def of(cls, spans: Mapping[str, tuple[float, float]], choose_on_windows: bool, refit: bool = True) -> Self:
        ordered = sorted(spans, key=lambda stage: spans[stage][::-1])

        def before(stage: str) -> list[str]:
            return [each for each in ordered if each != stage and spans[each][1] <= spans[stage][0]]

        choosing = ["validation" if "validation" in spans else "test"]
        if choose_on_windows:
            reaching = (each for each in ordered if spans[each][0] < spans["validation"][0] < spans[each][1])
            # Combiners are judged on them too, and need an earlier period to learn from.
            choosing[:0] = sorted(filter(before, reaching), key=spans.__getitem__)
        lessons = {stage: before(stage) for stage in choosing} | {"test": before("test" if refit else choosing[-1])}
        return cls(choosing, lessons | {FINAL: ordered})

    @property
    def judged(self) -> list[str]:
        return list(dict.fromkeys([*self.choosing, "test"]))

    @property
    def tuning(self) -> list[str]:
        """Where a combiner's members get their settings: on no period that it is judged on, if there is validation."""
        return self.choosing if self.choosing == ["test"] else self.lessons[self.choosing[0]][-1:]
