"""Finding a study's files, and surveying them once per content."""

import json
from pathlib import Path
from typing import Any

from kithlab.config.model import Study
from kithlab.data.fingerprints import content_hashes
from kithlab.errors import KithlabError
from kithlab.planning.code import code_digest
from kithlab.store import Store, short_hash


def _find(path: str, beside: Path | None) -> str:
    """A relative path counts from the working folder, or else from the config file's."""
    here = Path(path).expanduser()
    if beside is None or not (beside / here).exists() or beside.resolve() == Path.cwd():
        return str(here)
    if here.exists() and not here.samefile(beside / here):
        raise KithlabError(f"{path} is both in the working folder and in {beside}; give its full path")
    return str(beside / here)


def ingest_settings(study: Study, seed: int, beside: Path | None) -> dict[str, Any]:
    """With a hash of each file's content: its time and size can stay while it changes."""
    source = study.data.model_copy(update={"path": _find(study.data.path, beside)}) if study.data.path else study.data
    test = _find(study.split.test, beside) if isinstance(study.split.test, str) else None
    settings = {
        "task": study.task,
        "data": source.model_dump(mode="json", exclude_defaults=True),
        "test": test,
        "seed": seed,
    }
    return settings | {"sha256": content_hashes(settings)}


def settled(settings: dict[str, Any], survey: dict[str, Any]) -> dict[str, Any]:
    """With the direction stated, as `kithlab init` prints it, so that its config reuses a run without one."""
    about = survey["about"]
    data = settings["data"] | ({} if about["bipartite"] else {"directed": about["directed"]})
    return settings | {"data": dict(sorted(data.items()))}


def surveyed(store: Store, name: str, settings: dict[str, Any]) -> dict[str, Any]:
    key = short_hash(json.dumps(settings) + code_digest(["kithlab.stages.survey"]))
    file = store.state / "surveys" / f"{name}.json"
    known = json.loads(file.read_text(encoding="utf-8")) if file.exists() else {}
    if known.get("key") != key:
        import pyarrow

        from kithlab.stages.survey import survey

        known = {"key": key} | survey(settings)
        # This process lives as long as the run, and the jobs need the memory.
        pyarrow.default_memory_pool().release_unused()
        store.keep(file, json.dumps(known))
    return dict(known)
