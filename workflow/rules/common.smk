# What the rules ask of a study's plan. Each function takes a job's wildcards.
#
# made_by("rule") is that rule's output for the same study; a keyword picks other wildcards, and `when` makes it
# optional. for_each(studies, input) is an input of other studies. They and job() are in ../cache.smk.
from dataclasses import replace

from kithlab.errors import KithlabError, unknown
from kithlab.base.code import LIBRARIES, library_version
from kithlab.study import costs

STUDIES = list(studies.config.studies)


def main_contest(wildcards):
    return wildcards.study.partition("/")[0]


@without_traceback()
def plan(wildcards):
    """It depends on the data, so until the checkpoint has read that, Snakemake comes back later."""
    name = main_contest(wildcards)
    ingested = Path(folder_of("ingest", study=name))
    if studies.leads:
        checkpoints.ingest.get(study=name, key=ingested.name)
    return studies.plan(name, ingested, limits().get("mem_mb"))


def contests(wildcards):
    """The study, and for ratings its lists."""
    return list(plan(wildcards).contests)


def contest(wildcards):
    return known("study", wildcards.study, plan(wildcards).contests)


def entry(wildcards):
    return known("algorithm", wildcards.label, contest(wildcards).entries)


@without_traceback()
def known(kind, name, choices):
    if name not in choices:
        raise KithlabError(unknown(kind, name, choices))
    return choices[name]


def measures_lists(wildcards):
    return wildcards.study != main_contest(wildcards)


def has(feature):
    return lambda wildcards: feature in plan(wildcards).features


def protocol(wildcards):
    without_auc = getattr(wildcards, "label", None) in contest(wildcards).without_auc
    return replace(contest(wildcards).scoring_protocol, **({"auc": False} if without_auc else {}))


def sweep(wildcards):
    return entry(wildcards).sweep


def ranges(wildcards):
    """None, unless the algorithm is too much for one job."""
    return costs.ranges(contest(wildcards), wildcards.label)


def pooled_stages(wildcards):
    """None, unless there is a combiner."""
    return contest(wildcards).pooled_stages


def pooled_sweeps(wildcards):
    return {label: contest(wildcards).entries[label].sweep for label in contest(wildcards).pooled}


def with_stored_predictions(wildcards):
    """A predictor whose setting is its own choice too need not be fitted again."""
    stored = protocol(wildcards).task == "ratings" and wildcards.stage in protocol(wildcards).stages
    return contest(wildcards).pooled if stored else []


def about_the_data(wildcards):
    plan(wildcards)
    return json.loads(Path(folder_of("ingest", study=main_contest(wildcards)), "data.json").read_bytes())["about"]


def for_the_summary(wildcards):
    versions = {name: library_version(name) for name in ("kithlab", "snakemake", *LIBRARIES)}
    told = {"study": wildcards.study, "notes": contest(wildcards).notes, "seed": studies.config.seed}
    # An input counts by its events alone, and the summary also says what was dropped on the way to them.
    told["data"] = about_the_data(wildcards)
    return told | {"config": plan(wildcards).config(contest(wildcards)), "versions": versions}


def scoresheet(wildcards):
    """The job that writes one label's predictions."""
    if measures_lists(wildcards) and wildcards.label == "best_predictor":
        return made_by("best_predictor")(wildcards)
    return made_by("fuse" if entry(wildcards).combines else "score")(wildcards)


def all_results(*tasks):
    """Of the studies of these tasks. Their files are read side by side."""
    names = [name for name in STUDIES if studies.config.studies[name].task in tasks]
    last_jobs = made_by("recommend"), made_by("draw"), made_by("channels", when=has("channels"))
    return [made_by("ingest", study=names), *(with_results(for_each(names, made)) for made in last_jobs)]


def holding(wildcards):
    return costs.holding(contest(wildcards))


def scoring(wildcards):
    return costs.scoring(contest(wildcards), wildcards.label)


def tuning(wildcards):
    return costs.tuning(contest(wildcards))


def pooling(wildcards):
    return costs.pooling(contest(wildcards))


def refitting(wildcards):
    return costs.refitting(plan(wildcards))


def drawing(wildcards):
    return costs.DRAWING
