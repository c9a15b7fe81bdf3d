"""What a task is, and the model that it asks, which is plain data."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import pyarrow as pa

from kithlab.config.algorithm import Lesson, load_class
from kithlab.config.protocol import Protocol

Exam = TypeVar("Exam")
Table = TypeVar("Table")
Pool = TypeVar("Pool")
Columns = dict[str, Any]


@dataclass(frozen=True)
class Task(ABC, Generic[Exam, Table, Pool]):
    """Asks a fitted model for a table, and judges a table on an exam, whoever made it."""

    protocol: Protocol
    threads: int

    @abstractmethod
    def sweep(self, settings: list[Any], exam: Exam) -> Iterator[tuple[Any, Table]]:
        """Enough of each setting's table to measure it, in whatever order shares the most work."""

    @abstractmethod
    def ask(self, model: Any, exam: Exam) -> Table:
        """One model's whole table."""

    @abstractmethod
    def measure(self, table: Table, exam: Exam) -> dict[str, float]: ...

    @abstractmethod
    def judge(self, table: Table, exam: Exam) -> Iterator[tuple[str, Columns]]:
        """How a table fares by user, as rows for the side tables: shifts, activity and curves."""

    @abstractmethod
    def rows(self, table: Table, exam: Exam) -> Iterator[pa.Table]:
        """The table in the user's ids, in at least one batch."""

    @abstractmethod
    def pool(self, exam: Exam, models: Sequence[Any], depth: int | None = None) -> Pool:
        """What a combiner chooses from: its members' output, side by side."""

    @abstractmethod
    def lesson(self, exam: Exam, pool: Pool) -> Lesson: ...

    @abstractmethod
    def combined(self, fused: Any, pool: Pool, exam: Exam) -> Table:
        """From what a combiner learned."""

    @abstractmethod
    def part(self, exam: Exam, algorithm: type, part: int, parts: int, brief: Table | None = None) -> Exam:
        """The exam of a job that takes one of several ranges of about equal work. `brief` is all ranges' sweep."""

    @abstractmethod
    def merge(self, tables: Sequence[Table], exam: Exam, algorithm: type) -> Table:
        """The table of the whole exam from those of its parts, exactly."""


AnyTask = Task[Any, Any, Any]


def task_of(protocol: Protocol, threads: int) -> AnyTask:
    task: AnyTask = load_class(protocol.judge)(protocol, threads)
    return task


@dataclass(frozen=True)
class Recipe:
    """All that a study found out about its winner, and so all that it takes to fit it on other data."""

    setting: Any
    members: Sequence[Any] = ()
    """A combiner's members' settings."""
    fused: Any = None
    """What a combiner learned."""

    def fit(self, train: Any, threads: int) -> "Model":
        return Model([setting.fit(train, threads) for setting in self.members or [self.setting]], self.fused)


@dataclass(frozen=True)
class Model:
    fitted: Sequence[Any]
    fused: Any = None
    """What combines them, if it is not one alone."""
    depth: int | None = None
    """How much of each one's list is combined, if not the protocol's."""

    def table(self, task: AnyTask, exam: Any) -> Any:
        if self.fused is None:
            return task.ask(self.fitted[0], exam)
        return task.combined(self.fused, task.pool(exam, self.fitted, self.depth), exam)
