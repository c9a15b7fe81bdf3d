"""kithlab.compare: a whole study from Python. It runs the `kithlab` command, and reads what that wrote."""

import io
import os
import sys
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic_core import to_jsonable_python

from kithlab.base.files import write_whole
from kithlab.config.algorithm import Task
from kithlab.config.model import Config, study_name
from kithlab.config.source import SIDES, TableSource
from kithlab.config.strict import checked
from kithlab.data.frames import Frame, as_arrow, as_frame
from kithlab.data.tables import read_frame, read_json
from kithlab.errors import KithlabError
from kithlab.pipeline.store import Store

if TYPE_CHECKING:
    from kithlab.serving.model import Model


@dataclass(frozen=True)
class Comparison:
    answer: str
    folder: Path
    """The study's result files; the report is beside it."""
    leaderboard: pd.DataFrame = field(repr=False)
    recommendations: pd.DataFrame = field(repr=False)
    summary: dict[str, Any] = field(repr=False)
    _frame: Frame | None = field(repr=False)

    @cached_property
    def model(self) -> "Model":
        """The winner, or what the study ships, fitted on everything."""
        from kithlab.serving import fitting, folder, inputs, model

        blueprint, dataset, parts = folder.read(self.folder, arrays=True)
        types = inputs.id_types(self._frame, dataset) if self._frame else blueprint.id_types
        return model.Model(fitting.Fitted(replace(blueprint, id_types=types), dataset, parts, 1))


def compare(
    events: Any,
    task: Task,
    *,
    results: str | os.PathLike[str] = "results",
    name: str | None = None,
    cores: int | None = None,
    seed: int = 0,
    **keys: Any,
) -> Comparison:
    """Run a study on a frame or a path. `keys` are a study's, such as `algorithms`, `split` or `data`.

    The results go into the folder `name` below `results`: by default the file's name, or `study`.
    """
    store, is_path = Store(Path(results).expanduser()), isinstance(events, str | os.PathLike)
    name = name or (study_name(Path(events)) if is_path else "study")
    file = Path(events) if is_path else store.root / name / "work" / "events.parquet"
    frame = None if is_path else Frame(events, task, keys.get("data", {}))
    data = (frame.keys if frame else keys.get("data", {})) | {"path": file}
    keys = {key: value for key, value in ((frame.tables if frame else {}) | keys).items() if value is not None}
    # Jobs read files, so each frame is copied to one.
    copies = {file: frame.table} if frame else {}
    for side in SIDES:
        if not isinstance(keys.get(side, ""), str | os.PathLike | dict | TableSource):
            keys[side], table = store.root / name / "work" / f"{side}.parquet", keys[side]
            copies[keys[side]] = as_arrow(as_frame(table))
    study = to_jsonable_python(keys | {"task": task, "data": data}, fallback=_as_stated)
    checked(Config, config := {"results": str(store.root), "seed": seed, "studies": {name: study}})
    store.refuse_to_replace_results_of_another(name, file)
    for path, table in copies.items():
        store.claim_work(name)
        pq.write_table(table, content := io.BytesIO())
        write_whole(path, content.getvalue())
    _run("run", str(store.keep_config(config)), "--cores", str(cores or "all"))

    folder = store.root / name
    summary, advice = read_json(folder / "summary.json"), read_frame(folder / "recommendations.parquet")
    board = pd.read_csv(folder / "leaderboard.csv", converters={"algorithm": str})
    # Ids that only a test file has are not among the frame's, so then all stay text.
    if frame := frame if len(summary["data"]["files"]) == 1 else None:
        for end, column in enumerate(advice.columns[:2]):
            # So do those that only a table has, unless they are numbers like the frame's.
            with suppress(pa.ArrowInvalid):
                own = frame.own_ids(text := pa.array(advice[column]), end)
                if own.dtype.kind not in "iu" or pa.array(own).cast(text.type).equals(text):
                    advice[column] = own
    return Comparison(summary["answer"], folder, board, advice, summary, frame)


def _as_stated(value: Any) -> Any:
    """What JSON has no word for: an algorithm's class, or NumPy's numbers and ranges of them."""
    if not isinstance(value, type):
        return value.tolist() if hasattr(value, "tolist") else list(value)
    if value.__module__ == "__main__":
        raise KithlabError(f"jobs run in processes of their own, so {value.__name__} must be in a module to import")
    return f"{value.__module__}:{value.__name__}"


def _run(*words: str) -> None:
    """In a process of its own, as Snakemake cannot start its event loop inside a notebook's."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    command, shown = [sys.executable, "-P", "-c", "from kithlab.cli import main; main()", *words], ""
    with Popen(command, env=environment, stdout=DEVNULL, stderr=PIPE, text=True) as run:
        for line in run.stderr or ():
            shown += line
            print(line, end="", file=sys.stderr)
    if run.returncode:
        raise KithlabError(shown.partition("kithlab: ")[2].partition("\nkithlab: ")[0].strip() or shown)
