"""The options that describe a data file, and the study that they make."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from kithlab.errors import KithlabError


def _option(flag: str, text: str) -> Any:
    return Option(flag, help=text, rich_help_panel="For a data file", show_default=False)


# By the config key that each one sets.
FILE_OPTIONS: dict[str, Any] = {
    "task": Annotated[
        str | None, _option("--task", "contacts (a list per user), links (one list of pairs) or ratings.")
    ],
    "columns": Annotated[str | None, _option("--columns", "Roles by name or position: source=from,target=2,time=3.")],
    "header": Annotated[bool | None, _option("--header/--no-header", "Whether the first row names the columns.")],
    "separator": Annotated[str | None, _option("--separator", "The text between fields.")],
    "decimal": Annotated[str | None, _option("--decimal", "The decimal mark: . or ,")],
    "encoding": Annotated[str | None, _option("--encoding", "Such as utf-8 or cp1251.")],
    "sheet": Annotated[str | None, _option("--sheet", "The sheet of a workbook.")],
    "day_first": Annotated[bool | None, _option("--day-first/--month-first", "How to read 03/01/2024.")],
    "time_format": Annotated[str | None, _option("--time-format", "A strptime pattern, seconds or milliseconds.")],
    "directed": Annotated[bool | None, _option("--directed/--undirected", "By default directed for contacts only.")],
    "bipartite": Annotated[bool | None, _option("--bipartite/--no-bipartite", "Users and items: two sets of ids.")],
    "member_separator": Annotated[str | None, _option("--member-separator", "The text between a group's members.")],
    "max_group_size": Annotated[int | None, _option("--max-group-size", "Larger groups are left out. Default 50.")],
    "validation": Annotated[float | None, _option("--validation", "The share to choose settings on. Default 0.1.")],
    "test": Annotated[str | None, _option("--test", "A file to test on, laid out like the data.")],
}


def study_name(file: Path) -> str:
    """follows.csv.gz is the study `follows`."""
    stem = Path(re.sub(r"\.(gz|bz2|xz|zst|zip)$", "", file.name, flags=re.IGNORECASE))
    name = stem.stem if len(stem.suffix) <= len(".parquet") else stem.name
    return re.sub(r"[^\w .'+@=-]", "_", name)[:80].strip(" .'@=-+") or "study"


def _columns(text: str) -> dict[str, int | str]:
    pairs = [[word.strip() for word in pair.split("=", 1)] for pair in text.split(",")]
    if any(len(pair) != 2 for pair in pairs):
        raise KithlabError(f"--columns takes role=column pairs, such as source=1,target=2,time=3; not {text!r}")
    return {role: int(column) if column.isdecimal() else column for role, column in pairs}


def refuse_to_replace_another_files_results(file: Path, results: Path) -> None:
    """A study is named after its file, and many files are called ratings.csv."""
    summary = results / study_name(file) / "summary.json"
    with suppress(OSError, ValueError, KeyError, TypeError):
        earlier = Path(json.loads(summary.read_text(encoding="utf-8"))["data"]["files"][0])
        if earlier.samefile(file):
            return
        raise SystemExit(f"kithlab: {summary.parent} holds the results of {earlier}; give {file} its own --results")


def config_for(file: Path, options: dict[str, Any]) -> dict[str, Any]:
    data = {key: value for key, value in options.items() if value is not None}
    task = data.pop("task", None)
    split: dict[str, Any] = {key: data.pop(key) for key in ("validation", "test") if key in data}
    if re.fullmatch(r"[\d.]+", split.get("test", "")):
        raise KithlabError("--test takes a file; set a share as split.test in a config, which `kithlab init` prints")
    split |= {"method": "given"} if "test" in split else {}
    if task is None:
        raise KithlabError(
            f"say what {file} is a log of: --task contacts (whom should each user contact), "
            "--task links (which pairs will link) or --task ratings"
        )
    if "columns" in data:
        data["columns"] = _columns(data["columns"])
    study = {"task": task, "data": {"path": str(file)} | data}
    return {"studies": {study_name(file): study | ({"split": split} if split else {})}}
