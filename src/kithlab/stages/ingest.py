"""ingest: read the file, code the ids and count what was dropped."""

from dataclasses import asdict

from kithlab.base.files import file_hash
from kithlab.config.algorithm import Task
from kithlab.config.source import Source, TableSource
from kithlab.data.fetch import content_hashes
from kithlab.data.ingest import facts_of, read_dataset
from kithlab.data.plain import save
from kithlab.data.tables import write_json
from kithlab.errors import KithlabError
from kithlab.stages.runner import Run


def ingest(
    run: Run,
    source: Source,
    given: dict[str, str],
    tables: dict[str, TableSource],
    task: Task,
    repeats: bool,
    seed: int,
    hashes: list[str],
) -> None:
    dataset, about = read_dataset(source, given, task, seed, tables, repeats)
    if content_hashes(source, given, tables) != hashes:
        raise KithlabError(f"{dataset.files[0]} changed after the run began; run the command again")
    save(file := run.out / "dataset.arrow", dataset)
    write_json(run.out / "data.json", {"facts": asdict(facts_of(dataset, task)), "about": about})
    (run.out / "digest").write_text(file_hash(file))
