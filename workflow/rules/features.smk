# Each item's and user's channel vector.
use rule ingest as channels with:
    input:
        pipeline.inputs("channels"),
    output:
        **pipeline.outputs("channels"),
    log:
        text=RESULTS + "/{study}/work/logs/channels.log",
        timing=RESULTS + "/{study}/work/timings/channels.tsv",
    threads: pipeline.threads("channels")
    resources:
        **pipeline.cost("channels"),


# Each user's barcodes.
use rule ingest as barcodes with:
    input:
        pipeline.inputs("barcodes"),
    output:
        **pipeline.outputs("barcodes"),
    log:
        text=RESULTS + "/{study}/work/logs/barcodes.log",
        timing=RESULTS + "/{study}/work/timings/barcodes.tsv",
    threads: pipeline.threads("barcodes")
    resources:
        **pipeline.cost("barcodes"),


# Item kNN's run time on channels against ratings.
use rule ingest as runtimes with:
    input:
        pipeline.inputs("runtimes"),
    output:
        **pipeline.outputs("runtimes"),
    log:
        text=RESULTS + "/{study}/work/logs/runtimes.log",
        timing=RESULTS + "/{study}/work/timings/runtimes.tsv",
    threads: pipeline.threads("runtimes")
    resources:
        **pipeline.cost("runtimes"),
