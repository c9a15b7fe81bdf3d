checkpoint ingest:
    """Read the file and code its ids. What it finds decides the default algorithms, and so the other jobs."""
    output:
        directory("<work>/ingest/{key}"),
    log:
        "<work>/ingest/{key}.log",
    localrule: True
    params:
        **job("ingest:ingest", more=lambda wildcards: known("study", wildcards.study, studies.ingests)),
    shell:
        RUN_STAGE


rule split:
    """Cut the data into folds and stages: what a model may see, and what judges it."""
    input:
        data=made_by("ingest", study=main_contest),
    output:
        directory("<work>/split/{key}"),
    log:
        "<work>/split/{key}.log",
    resources:
        **needs(holding),
    params:
        **job(
            "split:split",
            split=lambda wildcards: plan(wildcards).split,
            rules=lambda wildcards: contest(wildcards).rules,
            folds=lambda wildcards: protocol(wildcards).folds,
        ),
    shell:
        RUN_STAGE
