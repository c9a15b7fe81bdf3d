rule sweep_range:
    """On large data: try every setting of one algorithm on one range of users."""
    input:
        folds=made_by("split"),
    output:
        directory("<work>/ranges/{label}/sweep-{part}/{key}"),
    log:
        "<work>/ranges/{label}/sweep-{part}/{key}.log",
    threads: needs(scoring)["cpus"]
    resources:
        **needs(scoring),
    params:
        **job(
            "score:sweep_range",
            protocol=protocol,
            sweep=sweep,
            part=lambda wildcards: wildcards.part,
            parts=lambda wildcards: len(ranges(wildcards)),
        ),
    shell:
        RUN_STAGE


rule score_range:
    """On large data: make the chosen setting's whole output for one range of users."""
    input:
        folds=made_by("split"),
        sweeps=made_by("sweep_range", part=ranges),
    output:
        directory("<work>/ranges/{label}/score-{part}/{key}"),
    log:
        "<work>/ranges/{label}/score-{part}/{key}.log",
    threads: needs(scoring)["cpus"]
    resources:
        **needs(scoring),
    params:
        **job("score:score_range", protocol=protocol, sweep=sweep, part=lambda wildcards: wildcards.part),
    shell:
        RUN_STAGE


rule score:
    """Tune one algorithm on validation, and judge its choice on test."""
    input:
        folds=made_by("split"),
        sweeps=made_by("sweep_range", part=ranges),
        ranges=made_by("score_range", part=ranges),
    output:
        directory("<work>/scores/{label}/{key}"),
    log:
        "<work>/scores/{label}/{key}.log",
    threads: needs(scoring)["cpus"]
    resources:
        **needs(scoring),
    params:
        **job(
            "score:score",
            protocol=protocol,
            sweep=sweep,
            results={"predictions": "{study}/predictions/{label}.parquet", "pairs": "{study}/pairs/{label}.parquet"},
        ),
    shell:
        RUN_STAGE


rule tune:
    """Choose the settings of the combiners' members, on a window that no combiner is judged on."""
    input:
        folds=made_by("split"),
    output:
        directory("<work>/members/{key}"),
    log:
        "<work>/members/{key}.log",
    priority: 1
    threads: needs(tuning)["cpus"]
    resources:
        **needs(tuning),
    params:
        **job("score:tune", protocol=protocol, sweeps=pooled_sweeps),
    shell:
        RUN_STAGE


rule pool:
    """For one stage or window, put the members' output side by side: each one's score for every pair that any lists."""
    input:
        folds=made_by("split"),
        members=made_by("tune"),
        scores=made_by("score", label=with_stored_predictions),
    output:
        directory("<work>/pools/{stage}/{key}"),
    log:
        "<work>/pools/{stage}/{key}.log",
    priority: 1
    threads: needs(pooling)["cpus"]
    resources:
        **needs(pooling),
    params:
        **job(
            "score:pool",
            protocol=protocol,
            stage=lambda wildcards: wildcards.stage,
        ),
    shell:
        RUN_STAGE


rule fuse:
    """Teach one combiner on the earlier pools, tune it on validation, and judge its choice on test."""
    input:
        folds=made_by("split"),
        pools=made_by("pool", stage=pooled_stages),
    output:
        directory("<work>/fused/{label}/{key}"),
    log:
        "<work>/fused/{label}/{key}.log",
    threads: needs(scoring)["cpus"]
    resources:
        **needs(scoring),
    params:
        **job(
            "score:fuse",
            protocol=protocol,
            sweep=sweep,
            members=lambda wildcards: entry(wildcards).members,
            results={"predictions": "{study}/predictions/{label}.parquet", "pairs": "{study}/pairs/{label}.parquet"},
        ),
    shell:
        RUN_STAGE
