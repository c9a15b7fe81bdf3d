# kithlab: which method predicts a log best, how sure that is, and what it recommends.

# Snakemake would merge the two, so the bundled studies are loaded only if no others are given.
if "studies" not in config:

    configfile: workflow.current_basedir.join("config.yaml").get_path_or_uri(secret_free=True)


include: "workflow/cache.smk"


pathvars:
    results=str(store.root),
    work="<results>/{study}/work",


# A ratings study has a second contest, STUDY/lists. The key is a digest of all that a job depends on.
wildcard_constraints:
    study=r"[^/]+(?:/lists)?",
    label=r"[^/]+",
    part=r"\d+",
    stage=r"[\w-]+",
    key=r"[0-9a-f]{20}",


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/score.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/results.smk"


rule all:
    """Every result of every study, and the report."""
    default_target: True
    input:
        all_results("contacts", "items", "links", "ratings"),
        with_results(made_by("page")),


rule read:
    """Only read the data."""
    input:
        made_by("ingest", study=STUDIES),


rule report:
    """The report, and what it needs."""
    input:
        made_by("page"),


rule figures:
    """The figures and LaTeX tables, and what they need."""
    input:
        made_by("draw", study=STUDIES),


rule contacts:
    """Every result of the contacts studies."""
    input:
        all_results("contacts"),


rule items:
    """Every result of the items studies."""
    input:
        all_results("items"),


rule links:
    """Every result of the links studies."""
    input:
        all_results("links"),


rule ratings:
    """Every result of the ratings studies."""
    input:
        all_results("ratings"),
