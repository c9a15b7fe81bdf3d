rule channels:
    """Count each user's and each item's ratings at each level of the scale."""
    input:
        folds=made_by("split"),
    output:
        directory("<work>/channels/{key}"),
    log:
        "<work>/channels/{key}.log",
    resources:
        **needs(holding),
    params:
        **job("features:channels", protocol=protocol, results={"channels": "{study}/features/channels.parquet"}),
    shell:
        RUN_STAGE


rule barcodes:
    """Compute each user's barcodes."""
    input:
        folds=made_by("split"),
    output:
        directory("<work>/barcodes/{key}"),
    log:
        "<work>/barcodes/{key}.log",
    resources:
        **needs(holding),
    params:
        **job(
            "features:barcodes",
            protocol=protocol,
            max_dimension=lambda wildcards: plan(wildcards).features["barcodes"],
            results={"barcodes": "{study}/features/barcodes.parquet"},
        ),
    shell:
        RUN_STAGE


rule runtimes:
    """Time item kNN on channel vectors and on whole rating columns."""
    input:
        folds=made_by("split"),
    output:
        directory("<work>/runtimes/{key}"),
    log:
        "<work>/runtimes/{key}.log",
    resources:
        **needs(holding),
    params:
        **job("features:runtimes", similarities=lambda wildcards: plan(wildcards).features["runtimes"]),
    shell:
        RUN_STAGE
