"""The config file: reading it, and its types. Defaults live here."""

import re
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import Field, StrictStr, field_validator, model_validator

from kithlab.config.algorithm import Task
from kithlab.config.protocol import metric_names
from kithlab.config.source import SIDES, Source, TableSource
from kithlab.config.split import Split
from kithlab.config.strict import Section
from kithlab.errors import KithlabError, unknown

Entries = dict[StrictStr, dict[StrictStr, Any] | None]

_ONLY_FOR: dict[str, tuple[Task, ...]] = {
    "exclude_followers": ("contacts", "links"),
    "auc": ("contacts", "items", "links"),
    "nodes": ("contacts", "links"),
    **dict.fromkeys(("repeats", "data.types", "data.predict", "split.negatives"), ("contacts", "items", "links")),
    "split.refit": ("contacts", "items"),
    "recommenders": ("ratings",),
    "like_threshold": ("ratings",),
    "recommend_threshold": ("ratings",),
    "data.scale": ("ratings",),
    "data.levels": ("ratings",),
    "data.max_user_ratings": ("ratings",),
}


def _check_names(named: dict[str, Any] | None) -> dict[str, Any] | None:
    """Studies and labels become file names, on systems that may ignore letter case."""
    seen: dict[str, str] = {}
    for name in named or {}:
        if not re.fullmatch(r"\w([\w .'+@=-]{0,78}[\w+])?", name) or name.lower() == "report.html":
            raise ValueError(f"{name!r} cannot name a file; use up to 80 letters, digits, spaces and _ . -")
        if seen.setdefault(name.casefold(), name) != name:
            raise ValueError(f"{name!r} and {seen[name.casefold()]!r} differ only in letter case")
    return named


def study_name(file: Path) -> str:
    """follows.csv.gz is the study `follows`."""
    stem = Path(re.sub(r"\.(gz|bz2|xz|zst|zip)$", "", file.name, flags=re.IGNORECASE))
    name = stem.stem if len(stem.suffix) <= len(".parquet") else stem.name
    return re.sub(r"[^\w .'+@=-]", "_", name)[:80].strip(" .'@=-+") or "study"


class Study(Section):
    task: Task
    data: Source
    items: TableSource | None = None
    users: TableSource | None = None
    nodes: TableSource | None = None
    split: Split = Split()
    cutoffs: list[Annotated[int, Field(ge=1)]] = Field(default=[10], min_length=1)
    top: int | None = Field(default=None, ge=1, le=16_000_000)
    """By default 100 a user (20 on large data); for links a quarter of the links, at least 1,000."""
    select: list[str] | None = Field(default=None, min_length=1)
    algorithms: Entries | None = Field(default=None, min_length=1)
    recommenders: Entries | None = None
    """The user-and-item scorers whose lists a ratings study measures."""
    exclude_followers: bool = True
    repeats: bool = False
    """Whether what a user has had may be recommended, and counts as a hit."""
    auc: bool | None = None
    """Whether to compute the exact AUC; by default, unless the network is very large."""
    like_threshold: float | None = None
    recommend_threshold: float | None = None
    shards: int | None = Field(default=None, ge=1, le=1000)
    """Into how many jobs, by ranges of users, each algorithm's scoring is split. By default by its cost."""
    ship: StrictStr | None = None
    """The label of what is fitted on everything, if not the winner."""

    _labels = field_validator("algorithms", "recommenders")(_check_names)

    @field_validator("select", "cutoffs", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return [value] if isinstance(value, str | int) else value

    @field_validator("data", *SIDES, mode="before")
    @classmethod
    def _path_alone(cls, value: object) -> object:
        return {"path": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        stated = self.model_dump(exclude_defaults=True)
        inner = [f"{section}.{key}" for section in ("data", "split") for key in stated.get(section, ())]
        # In one overall list, only hits@K has a cutoff.
        listed: dict[str, tuple[Task, ...]] = (
            {} if self.split.negatives else {"cutoffs": ("contacts", "items", "ratings")}
        )
        for name, tasks in (listed | _ONLY_FOR).items():
            if self.task not in tasks and name in (*stated, *inner):
                raise ValueError(f"{name} applies to task: {' or '.join(tasks)}, not {self.task}")
        if self.task == "items" and (self.data.bipartite is False or self.data.directed is False):
            raise ValueError("task: items is for users and items; for one set of ids, use task: contacts")
        valid = metric_names(self.task, self.cutoffs, bool(self.split.negatives))
        for metric in self.select or ():
            if metric not in valid:
                hint = "; a cutoff must be listed in `cutoffs`" * ("@" in metric and self.task in ("contacts", "items"))
                hint += "; hits@K needs split.negatives" * (metric.startswith("hits") and not self.split.negatives)
                raise ValueError(f"select: {unknown('metric', metric, valid)}{hint}")
        if self.auc is False and "auc" in (self.select or ()):
            raise ValueError("select holds auc, but auc is false")
        if self.auc is False and self.split.negatives:
            raise ValueError("split.negatives are for the AUC, but auc is false")
        if self.select and self.select[0].startswith("coverage@"):
            raise ValueError(f"select: {self.select[0]} has no value per user, so it cannot come first")
        if self.task != "links" and self.top and self.top < max(self.cutoffs):
            raise ValueError(f"top ({self.top}) must be at least the largest cutoff ({max(self.cutoffs)})")
        return self

    @property
    def tables(self) -> dict[str, TableSource]:
        return {side: table for side in SIDES if (table := getattr(self, side))}


class Config(Section):
    results: StrictStr = Field(default="results", min_length=1)
    seed: int = Field(default=0, ge=0, lt=2**63)
    studies: dict[StrictStr, Study] = Field(min_length=1)

    _names = field_validator("studies")(_check_names)

    @field_validator("results")
    @classmethod
    def _no_braces(cls, results: str) -> str:
        if {"{", "}"} & set(results):
            raise ValueError("Snakemake reads { and } in a path as a wildcard; choose a folder without them")
        return results


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """YAML lets a repeated key replace the first in silence, which would drop an algorithm."""
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"the key {key.value!r} appears twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def load_config(path: Path) -> dict[str, Any]:
    try:
        content = yaml.load(path.read_bytes(), _Loader)
    except OSError as error:
        raise KithlabError(f"{path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise KithlabError(f"{path}{line}: {error.problem}") from None
    except yaml.YAMLError as error:
        raise KithlabError(f"{path}: {error}") from None
    if not isinstance(content, dict):
        raise KithlabError(f"{path}: a config is a mapping that holds `studies`")
    return content
