"""evaluate: gather the algorithms' scoresheets into the study's tables."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from kithlab.data.spreadsheet import csv_writer, inert
from kithlab.data.tables import read_json, write_json
from kithlab.evaluation.leaderboard import Entry, leaderboard, pairwise_tests, pooled_activity, verdict
from kithlab.stages.job import Job

FORMAT = 1


def _write_csv(frame: pd.DataFrame, path: Path) -> None:
    table = inert(pa.Table.from_pandas(frame, preserve_index=False))
    with csv_writer(path, table.schema) as writer:
        writer.write_table(table)


def evaluate(job: Job) -> None:
    folders, protocol = job.group("scores"), job.protocol

    def gathered(name: str) -> pd.DataFrame:
        files = {label: folder / f"{name}.parquet" for label, folder in folders.items()}
        frames = {label: pd.read_parquet(file) for label, file in files.items() if file.exists()}
        return (
            pd.concat(frames, names=["algorithm"]).reset_index(0).reset_index(drop=True) if frames else pd.DataFrame()
        )

    uses = {label: entry["use"] for label, entry in job.settings["config"]["algorithms"].items()}
    entries = {
        label: Entry(
            pd.read_parquet(folder / "metrics.parquet"),
            pd.read_parquet(folder / "shifts.parquet"),
            **read_json(folder / "choices.json"),
        )
        # A tie goes to the first, which should not be the control.
        for label, folder in sorted(folders.items(), key=lambda named: uses.get(named[0]) == "random")
    }
    board = leaderboard(entries, protocol)
    split = read_json(job.inputs["split"] / "split.json")
    labels = [
        sum(row.get("relevant", row["held_out"]) for row in split["stages"] if row["stage"] == stage)
        for stage in protocol.stages
    ]
    answer = verdict(board, protocol, min(labels))
    _write_csv(board, job.outputs["leaderboard"])
    _write_csv(activity := pooled_activity(gathered("activity")), job.outputs["activity"])
    gathered("metrics").to_parquet(job.outputs["metrics"], index=False)

    # The figures and the report read these, exact and without a spreadsheet's escapes.
    tables = {
        "leaderboard": board,
        "activity": activity,
        "pairs": pairwise_tests(entries, board, protocol.select[0]),
    }
    for name, table in (tables | {name: gathered(name) for name in ("curves", "windows", "draws")}).items():
        if len(table):
            table.to_parquet(job.work / f"{name}.parquet", index=False)
    write_json(job.work / "verdict.json", answer | {"relevant": split.get("relevant")})

    default_top = split.pop("default_top", None)
    data = {
        name: value
        for name, value in read_json(job.inputs["ingest"] / "data.json").items()
        if name not in ("users", "seed")
    }
    summary = {"format": FORMAT, "study": job.settings["study"], **answer, "data": data, "split": split}
    config = job.settings["config"] | {"top": job.settings["config"]["top"] or default_top}
    rest = {"notes": job.settings["notes"], "seed": job.settings["seed"], "config": config}
    write_json(job.outputs["summary"], summary | rest | {"versions": job.settings["versions"]})
    print(answer["answer"])
