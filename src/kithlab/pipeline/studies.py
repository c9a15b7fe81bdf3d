"""A config's studies in one run: their files, their plans once those are read, and their part of the results."""

import json
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from kithlab.config.algorithm import Facts
from kithlab.config.model import Config, load_config
from kithlab.config.protocol import BEST_PREDICTOR
from kithlab.config.strict import checked
from kithlab.data.fetch import content_hashes
from kithlab.errors import KithlabError
from kithlab.pipeline.store import Store
from kithlab.study.costs import refuse_what_cannot_fit
from kithlab.study.describe import describe
from kithlab.study.plan import LISTS, Plan, check_algorithms, resolve


class Studies:
    latest: "Studies | None" = None
    """For the `kithlab` command, which runs Snakemake in its own process and then shows the results."""

    def __init__(self, stated: dict[str, Any], files: Sequence[str], leads: bool, executes: Callable[[], bool]) -> None:
        """On a cluster each job reads the Snakefile too. Only the run itself `leads`, and looks after the folder."""
        self.config, self.leads, self.executes = checked(Config, stated), leads, executes
        beside = next((file.parent for file in map(Path, files[::-1]) if "studies" in load_config(file)), Path())
        # Keys hold the data's path, and a project that is moved whole should keep its cache.
        self.beside = beside.relative_to(Path.cwd()) if beside.is_relative_to(Path.cwd()) else beside
        # A user's own class is found in the working folder, or beside the config.
        self.import_from = list(dict.fromkeys([".", str(self.beside)]))
        sys.path.extend(str(Path(folder).resolve()) for folder in self.import_from)
        for name, study in self.config.studies.items():
            check_algorithms(name, study)
        self.store = Store(Path(os.path.normpath(Path(self.config.results).expanduser())))
        self.ingests = {name: self._ingest(name) if leads else {} for name in self.config.studies}
        self.plans: dict[str, Plan] = {}
        self.upstream: dict[str, list[str]] = {}
        """For each job's folder that a rule has asked for, the folders that the job reads."""
        if leads:
            self.store.lock()
        Studies.latest = self

    def _find(self, path: str) -> str:
        """A relative path counts from the working folder, or else from the config file's."""
        here, there = Path(path).expanduser(), self.beside / Path(path).expanduser()
        if here.exists() and there.exists() and not here.samefile(there):
            raise KithlabError(f"{path} is both in the working folder and in {self.beside}; give its full path")
        return str(there if there.exists() else here)

    def _ingest(self, name: str) -> dict[str, Any]:
        study = self.config.studies[name]
        stated: list[Any] = [study.data, *study.tables.values()]
        source, *tables = (
            each.model_copy(update={"path": self._find(each.path)}) if each.path else each for each in stated
        )
        given = {part: self._find(file) for part, file in study.split.files.items()}
        files: dict[str, Any] = {
            "source": source,
            "given": given,
            "tables": dict(zip(study.tables, tables, strict=True)),
        }
        meaning = {"task": study.task, "repeats": study.repeats, "seed": self.config.seed}
        return files | meaning | {"hashes": content_hashes(**files)}

    def plan(self, name: str, ingested: Path, memory_mb: int | None) -> Plan:
        if name not in self.plans:
            if not ingested.exists():
                raise KithlabError(f"the data of {name} is not read yet; run the target `read` first")
            found = json.loads((ingested / "data.json").read_bytes())
            plan = resolve(name, self.config.studies[name], self.config.seed, Facts(**found["facts"]))
            if self.leads:
                print(describe(plan, found["about"]), file=sys.stderr)
                refuse_what_cannot_fit(plan, memory_mb)
            if self.leads and self.executes():
                self._tidy(plan)
            self.plans[name] = plan
        return self.plans[name]

    def _tidy(self, plan: Plan) -> None:
        """Remove what earlier configs of the study left, and this one does not make."""
        root, unused = self.store.root / plan.main.name, {"channels", "barcodes", "runtimes"} - set(plan.features)
        results = [root / "features" / f"{name}.parquet" for name in unused]
        work = [root / "work" / name for name in unused]
        # 0.2.0 kept its receipts, logs and timings apart.
        work += [self.store.state / name for name in ("written", "logs", "timings")]
        if not plan.lists and (self.store.state / "jobs" / plan.main.name / LISTS).exists():
            results.append(root / LISTS)
            work.append(root / LISTS / "work")
        for contest in plan.contests.values():
            self.store.claim_work(contest.name)
            folder = self.store.root / contest.name
            work += [folder / "work" / "logs", folder / "work" / "timings"]
            labels = [*contest.entries, BEST_PREDICTOR] if contest is plan.lists else contest.entries
            written = (*folder.glob("predictions/*.parquet"), *folder.glob("pairs/*.parquet"))
            results += [file for file in written if file.stem not in labels]
            kept = {"scores": contest.plain, "ranges": contest.plain, "fused": contest.combiners}
            for kind, names in (kept | {"pools": contest.pooled_stages}).items():
                work += [each for each in folder.glob(f"work/{kind}/*") if each.name not in names]
            work += [folder / "work" / "members"] * (not contest.combiners)
        for path in work:
            shutil.rmtree(path, ignore_errors=True)
        for path in results:
            self.store.remove(path)
