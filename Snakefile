# kithlab: which method predicts a log best, how sure that is, and what it recommends.
from kithlab.planning.workflow import Pipeline

# Snakemake would merge the two, so the bundled studies are loaded only if no others are given.
if "studies" not in config:

    configfile: workflow.current_basedir.join("config.yaml").get_path_or_uri(secret_free=True)


pipeline = Pipeline(workflow, config)
RESULTS = pipeline.root


wildcard_constraints:
    study=r"[^/]+(?:/lists)?",
    label=r"[^/]+",
    part=r"\d+",


onstart:
    pipeline.start()


rule all:
    input:
        pipeline.results(),


rule report:
    input:
        pipeline.results(rule="page"),


rule figures:
    input:
        pipeline.results(rule="figures"),


rule contacts:
    input:
        pipeline.results(task="contacts"),


rule links:
    input:
        pipeline.results(task="links"),


rule ratings:
    input:
        pipeline.results(task="ratings"),


include: "workflow/rules/data.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/score.smk"
include: "workflow/rules/fuse.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/report.smk"
