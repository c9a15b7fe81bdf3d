"""evaluate: gather the algorithms' scoresheets into the study's tables."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from kithlab.data.tables import read_frame, read_json, write_frame, write_json
from kithlab.evaluation.answer import verdict
from kithlab.evaluation.leaderboard import Entry, leaderboard, pairwise_tests, pooled_activity
from kithlab.evaluation.outline import Outline
from kithlab.stages.runner import Run

FORMAT = 1


def evaluate(
    run: Run,
    data: Path,
    folds: Path,
    scores: list[Path],
    fused: list[Path],
    predictor: list[Path],
    outline: Outline,
    told: Any,
) -> None:
    """`told` goes into the summary: the study's name, notes, seed, resolved config and versions."""
    found = {folder.parent.name: folder for folder in (*scores, *fused, *predictor)}
    folders = {label: found[label] for label in outline.algorithms} | found

    def read(name: str, label: str) -> pd.DataFrame:
        return read_frame(folders[label] / f"{name}.parquet")

    def gathered(name: str) -> pd.DataFrame:
        frames = {label: frame for label in folders if len(frame := read(name, label))} or {"": pd.DataFrame()}
        return pd.concat(frames, names=["algorithm"]).reset_index(0).reset_index(drop=True)

    choices = {label: read_json(folder / "choices.json") for label, folder in folders.items()}
    entries = {
        label: Entry(
            read("metrics", label),
            read("shifts", label),
            read("users", label),
            choices[label]["chosen"],
            choices[label]["seconds"],
        )
        # A tie goes to the first, which should not be the control.
        for label in sorted(folders, key=outline.labels(["random"]).__contains__)
    }
    board, split = leaderboard(entries, outline), read_json(folds / "split.json")
    outline = replace(outline, top=outline.top or split["default_top"])
    answer = verdict(board, outline, split["stages"], entries[board["algorithm"][0]].users["user"].nunique())
    told["config"]["top"], _ = outline.top, split.pop("default_top")
    if (periods := len(split["chosen_on"])) > 1:
        answer["cautions"].insert(0, f"A validation figure is the mean of {periods} periods that end before the test.")
    members = {label: each["members"] for label, each in choices.items() if each["members"]}
    about = {"data": read_json(data / "data.json")["about"], "split": split, "members": members}
    summary = {"format": FORMAT, "study": told["study"]} | answer | about | told
    write_json(run.results["summary"], summary)

    # The jobs that follow read copies: exact, without a spreadsheet's escapes, and out of the user's way.
    tables = {"leaderboard": board, "activity": pooled_activity(gathered("activity"))}
    tables |= {name: gathered(name) for name in ("metrics", "curves", "windows", "draws")}
    for name, table in (tables | {"pairs": pairwise_tests(entries, board, outline.metric)}).items():
        if len(table):
            write_frame(table, run.out / f"{name}.parquet", *filter(None, [run.results.get(name)]))
    for name, content in ("summary", summary), ("outline", asdict(outline)), ("choices", choices):
        write_json(run.out / f"{name}.json", content)
