"""The jobs of a study: what each reads, writes and is told."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from kithlab.config.protocol import BEST_PREDICTOR
from kithlab.planning import costs
from kithlab.planning.code import LIBRARIES, code_digest, library_version
from kithlab.planning.entries import Entry
from kithlab.planning.layout import OUTPUTS, job_name
from kithlab.planning.study import Resolved
from kithlab.report.catalogue import study_files
from kithlab.store import short_hash


@dataclass(frozen=True)
class PlannedJob:
    rule: str
    name: str
    study: str
    spec: str
    """All that the outputs depend on, as JSON: settings, a digest of the code, and the same of each input."""
    inputs: list[str]
    outputs: dict[str, str]
    cost: costs.Cost
    place: str
    """What in the config to change if it does not fit."""


Inputs = dict[str, PlannedJob | tuple[PlannedJob, str]]
"""A job stands for its `work` folder; a pair names another of its outputs."""


def planned(
    rule: str,
    entry: str,
    wildcards: dict[str, str],
    settings: dict[str, Any],
    inputs: Inputs,
    cost: costs.Cost,
    *,
    classes: Iterable[str] = (),
    import_from: Iterable[str] = (),
    outputs: dict[str, str] | None = None,
    place: str = "",
) -> PlannedJob:
    name, entry, classes = job_name(rule, wildcards), f"kithlab.stages.{entry}", list(classes)
    outputs = outputs or {key: pattern.format(**wildcards) for key, pattern in OUTPUTS[rule].items()}
    sources = {key: value if isinstance(value, tuple) else (value, "work") for key, value in inputs.items()}
    paths = {key: job.outputs[output] for key, (job, output) in sources.items()}
    spec = {
        "name": name,
        "entry": entry,
        "settings": settings,
        "inputs": paths,
        "outputs": outputs,
        "import_from": list(import_from) if any(not path.startswith("kithlab.") for path in classes) else [],
        "code": code_digest([entry, *classes]),
        "upstream": short_hash("".join(job.spec for job, _ in sources.values())),
    }
    text = json.dumps(spec, indent=1)
    return PlannedJob(rule, name, wildcards.get("study", ""), text, list(paths.values()), outputs, cost, place)


class StudyJobs:
    """Adds a study's jobs to a list, each after those that it needs."""

    def __init__(self, study: Resolved, jobs: list[PlannedJob], seed: int, import_from: list[str]) -> None:
        self.study, self.jobs, self.seed, self.import_from = study, jobs, seed, import_from
        self.family = "ratings" if study.protocol.task == "ratings" else "network"
        self.data: Inputs = {}
        self.scores: dict[str, PlannedJob] = {}
        self.features: dict[str, Inputs] = {}
        self.pool: Inputs = {}
        # A rating job has no lists, and should not rerun when their length changes.
        unused: dict[str, Any] = {"top": None, "cutoffs": []} if self.family == "ratings" else {}
        self.common: dict[str, Any] = {"protocol": asdict(study.protocol) | unused}

    def add(
        self,
        rule: str,
        entry: str,
        settings: dict[str, Any],
        inputs: Inputs,
        cost: costs.Cost | None = None,
        **more: Any,
    ) -> PlannedJob:
        wildcards = {"study": self.study.name} | {key: more.pop(key) for key in ("label", "part") if key in more}
        place = ".".join(filter(None, [self.study.place, wildcards["label"]])) if "label" in wildcards else ""
        cost = cost or costs.cost(self.study)
        self.jobs.append(
            planned(
                rule,
                entry,
                wildcards,
                settings,
                inputs,
                cost,
                import_from=self.import_from,
                place=place,
                **more,
            )
        )
        return self.jobs[-1]

    def everything(self, ingest: dict[str, Any]) -> Inputs:
        """Returns what the report page reads of this study."""
        study = self.study
        self.data["ingest"] = self.add("ingest", "ingest:ingest", ingest, {})
        self.add_split(f"{self.family}.split:split", {})
        shown = self.add_features() if self.family == "ratings" else {}
        evaluation = self.add_scoring()
        shown |= {
            "evaluation": evaluation,
            "metrics": (evaluation, "metrics"),
            "summary": (evaluation, "summary"),
        }
        if self.family == "network":
            recommend = self.add_recommend("network.recommend:recommend", evaluation, {}, {})
        else:
            recommend = self.add_lists(evaluation, shown)
        files = {name: f"{study.name}/{name}" for name in study_files(study.config)}
        drawn = {"work": f"{study.name}/work/figures"} | files
        figures = self.add("figures", "figures:figures", {}, shown, costs.Cost(1, 800, 15), outputs=drawn)
        pictures: Inputs = {name: (figures, name) for name in drawn if not name.endswith((".pdf", ".tex"))}
        return shown | pictures | {"recommendations": (recommend, "parquet")}

    def add_split(self, entry: str, inputs: Inputs, **settings: Any) -> None:
        study = self.study
        settings |= {
            "split": study.split.model_dump(exclude_defaults=True),
            "overall": study.protocol.overall,
        }
        settings["exclude_followers"] = study.study.exclude_followers
        self.data["split"] = self.add("split", entry, settings, self.data | inputs)

    def add_features(self) -> Inputs:
        """Channel vectors always; barcodes, and the run times of two inputs, where the sweeps have them."""
        knn = {
            label: entry.sweep.settings()
            for label, entry in self.study.entries.items()
            if entry.use in ("item_knn", "user_knn")
        }
        folds = {"folds": self.study.protocol.folds, "stages": self.study.protocol.stages}
        channels = self.add("channels", "ratings.features:channels", folds, self.data)
        for label, settings in knn.items():
            if any(setting.input == "channels" for setting in settings):
                self.features[label] = {"channels": (channels, "channels")}
        shown: Inputs = {}
        depths = {label: [each.max_dimension for each in knn[label] if each.similarity == "barcode"] for label in knn}
        if deepest := [max(found) for found in depths.values() if found]:
            told = {**folds, "max_dimension": max(deepest)}
            shown["barcodes"] = barcodes = self.add("barcodes", "ratings.barcodes:barcodes", told, self.data)
            for label in filter(depths.get, depths):
                self.features[label] = self.features.get(label, {}) | {"barcodes": (barcodes, "barcodes")}
        item_side = [each for label in knn if self.study.entries[label].use == "item_knn" for each in knn[label]]
        on = {
            vectors: [each.similarity for each in item_side if each.input == vectors]
            for vectors in ("channels", "ratings")
        }
        if both := [name for name in dict.fromkeys(on["channels"]) if name in on["ratings"]]:
            shown["runtimes"] = self.add("runtimes", "ratings.runtimes:runtimes", {"similarities": both}, self.data)
        return shown

    def add_scoring(self, extra: dict[str, PlannedJob] | None = None) -> PlannedJob:
        """Every algorithm, then the evaluation."""
        study = self.study
        self.common |= {"pool_depth": costs.pool_depth(study)} if self.family == "network" else {}
        for label, entry in study.entries.items():
            if not entry.combines:
                self.scores[label] = self.add_score(label, entry)
        combiners = {label: entry for label, entry in study.entries.items() if entry.combines}
        if self.family == "network":
            self.add_pool([entry for entry in combiners.values() if entry.sweep.algorithm.needs_scores])
        for label, entry in combiners.items():
            inputs = (
                self.data | self.score_inputs(entry.members) | (self.pool if entry.sweep.algorithm.needs_scores else {})
            )
            settings = self.common | {"sweep": asdict(entry.sweep), "members": entry.members}
            cost = self.combining_cost(len(entry.members))
            stage = f"{self.family}.fuse:fuse"
            self.scores[label] = self.add(
                "fuse", stage, settings, inputs, cost, label=label, classes=[entry.sweep.path]
            )
        self.scores = {label: self.scores[label] for label in study.entries} | (extra or {})
        versions = {name: library_version(name) for name in ("kithlab", "snakemake", *LIBRARIES)}
        told = {
            "study": study.name,
            "config": study.config,
            "notes": study.notes,
            "seed": self.seed,
            "versions": versions,
        }
        return self.add("evaluate", "evaluate:evaluate", self.common | told, self.data | self.score_inputs(self.scores))

    def score_inputs(self, labels: Iterable[str]) -> Inputs:
        return {f"scores/{label}": self.scores[label] for label in labels}

    def add_score(self, label: str, entry: Entry) -> PlannedJob:
        study, stage = self.study, f"{self.family}.score"
        settings = {"protocol": self.common["protocol"], "sweep": asdict(entry.sweep)}
        inputs, parts = self.data | self.features.get(label, {}), costs.ranges(study, entry)
        work, memory = costs.scoring_work(study, entry), costs.scoring_memory(study, entry)
        cost = costs.cost(study, work / parts, memory, parallel=study.facts.large or len(study.entries) == 1)
        options: dict[str, Any] = {"label": label, "classes": [entry.sweep.path]}
        steps = (
            {"sweep": "sweep_range", "range": "score_range"} if self.family == "network" else {"sweep": "sweep_range"}
        )
        for kind, rule in steps.items() if parts > 1 else ():
            inputs = inputs | {
                f"{kind}/{part}": self.add(
                    rule,
                    f"{stage}:{rule}",
                    settings | {"range": [part, parts]},
                    inputs,
                    cost,
                    part=str(part),
                    **options,
                )
                for part in range(parts)
            }
        return self.add("score", f"{stage}:score", settings, inputs, cost, **options)

    def combining_cost(self, members: int, refitted: Iterable[Entry] = ()) -> costs.Cost:
        study, refitted = self.study, list(refitted)
        pool = costs.pool_bytes(study, members) if members else 0
        work = sum(costs.scoring_work(study, entry) / (1 + len(entry.sweep.settings())) for entry in refitted)
        models = max((costs.scoring_memory(study, entry) for entry in refitted), default=0)
        work += 100 * pool * len(study.protocol.folds)
        pool += costs.LEARNER_BYTES * (members > 0 and self.family == "network")
        return costs.cost(study, work, max(pool, models) + min(pool, models) / 2, True)

    def add_pool(self, combiners: list[Entry]) -> None:
        """One pool serves every fusion method, whichever rankers each takes, so their settings rescore nothing."""
        named = {member for entry in combiners for member in entry.members}
        entries = {label: self.study.entries[label] for label in self.scores}
        # On large data the pool is too costly to hold rankers that no method takes yet.
        spare = (
            set() if self.study.facts.large else {label for label, entry in entries.items() if entry.use != "random"}
        )
        entries = {label: entry for label, entry in entries.items() if label in named | spare}
        if combiners:
            classes = {label: entry.sweep.path for label, entry in entries.items()}
            settings, inputs = self.common | {"classes": classes}, self.data | self.score_inputs(classes)
            cost = self.combining_cost(len(classes), entries.values())
            self.pool = {
                "pool": self.add("pool", "network.pool:pool", settings, inputs, cost, classes=classes.values())
            }

    def contenders(self) -> dict[str, Any]:
        """What refitting the winner may need, as it is not known yet."""
        entries = self.study.entries
        members = {label: entry.members for label, entry in entries.items() if entry.combines}
        return self.common | {
            "classes": {label: entry.sweep.path for label, entry in entries.items()},
            "members": members,
        }

    def refit_cost(self) -> costs.Cost:
        entries = self.study.entries.values()
        return self.combining_cost(
            max(len(each.members) for each in entries), (each for each in entries if not each.combines)
        )

    def add_recommend(self, entry: str, evaluation: PlannedJob, settings: dict[str, Any], inputs: Inputs) -> PlannedJob:
        settings = self.contenders() | settings
        inputs = self.data | self.pool | self.score_inputs(self.study.entries) | {"evaluation": evaluation} | inputs
        return self.add("recommend", entry, settings, inputs, self.refit_cost(), classes=settings["classes"].values())

    def add_lists(self, evaluation: PlannedJob, shown: Inputs) -> PlannedJob:
        """The study that measures lists, and the recommendations of whoever wins it."""
        study = self.study
        top: dict[str, Any] = {"top": study.protocol.top}
        own = self.data | self.score_inputs(study.entries) | {"evaluation": evaluation}
        classes = [entry.sweep.path for entry in study.entries.values()]
        settings, inputs = (
            top | {"ratings": self.contenders()},
            {f"ratings/{key}": job for key, job in own.items()},
        )
        cost = self.refit_cost()
        if study.lists:
            lists = StudyJobs(study.lists, self.jobs, self.seed, self.import_from)
            lists.data["ingest"] = self.data["ingest"]
            parent: Inputs = {"ratings": self.data["split"]}
            lists.add_split("ratings.lists:split", parent, like_threshold=study.protocol.like_threshold)
            stage, told = "ratings.predictor_lists:score", lists.common | settings
            predictor = lists.add(
                "score", stage, told, lists.data | inputs, cost, label=BEST_PREDICTOR, classes=classes
            )
            shown["lists"] = listed = lists.add_scoring({BEST_PREDICTOR: predictor})
            settings |= lists.contenders()
            inputs |= lists.data | lists.pool | lists.score_inputs(study.lists.entries) | {"evaluation": listed}
            classes += settings["classes"].values()
            cost = max(cost, lists.refit_cost(), key=lambda each: each.mem_mb)
        return self.add("recommend", "ratings.recommend:recommend", settings, inputs, cost, classes=classes)
