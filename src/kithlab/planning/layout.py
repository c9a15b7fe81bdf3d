"""The files that each rule writes, below the results folder. `work` is always a folder."""

_SCORED = {"work": "{study}/work/scores/{label}", "predictions": "{study}/predictions/{label}.parquet"}

OUTPUTS: dict[str, dict[str, str]] = {
    "ingest": {"work": "{study}/work/ingest"},
    "split": {"work": "{study}/work/split"},
    "channels": {"channels": "{study}/features/channels.parquet"},
    "barcodes": {"work": "{study}/work/barcodes", "barcodes": "{study}/features/barcodes.parquet"},
    "runtimes": {"work": "{study}/work/runtimes"},
    "sweep_range": {"work": "{study}/work/ranges/{label}/sweep-{part}"},
    "score_range": {"work": "{study}/work/ranges/{label}/score-{part}"},
    "score": _SCORED,
    "pool": {"work": "{study}/work/pool"},
    "fuse": _SCORED,
    "evaluate": {
        "work": "{study}/work/evaluation",
        "leaderboard": "{study}/leaderboard.csv",
        "metrics": "{study}/metrics.parquet",
        "activity": "{study}/activity.csv",
        "summary": "{study}/summary.json",
    },
    "recommend": {"parquet": "{study}/recommendations.parquet", "csv": "{study}/recommendations.csv"},
    "page": {"page": "report.html"},
}


def job_name(rule: str, wildcards: dict[str, str]) -> str:
    """Rules that write the same files share a name, so that a label's change of rule shows in its spec."""
    kind = "score" if rule == "fuse" else rule
    return "/".join(filter(None, [wildcards.get("study"), kind, wildcards.get("label"), wildcards.get("part")]))
