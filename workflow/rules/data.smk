rule ingest:
    """Read the file and code its ids. The other rules take their command from this one."""
    input:
        pipeline.inputs("ingest"),
    output:
        **pipeline.outputs("ingest"),
    log:
        text=RESULTS + "/{study}/work/logs/ingest.log",
        timing=RESULTS + "/{study}/work/timings/ingest.tsv",
    threads: pipeline.threads("ingest")
    resources:
        **pipeline.cost("ingest"),
    params:
        **pipeline.params,
    shell:
        pipeline.command


# Training, validation and test parts, fold by fold.
use rule ingest as split with:
    input:
        pipeline.inputs("split"),
    output:
        **pipeline.outputs("split"),
    log:
        text=RESULTS + "/{study}/work/logs/split.log",
        timing=RESULTS + "/{study}/work/timings/split.tsv",
    threads: pipeline.threads("split")
    resources:
        **pipeline.cost("split"),
