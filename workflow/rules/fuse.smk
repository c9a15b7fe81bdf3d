# Every ranker's score for every pair that any of them lists.
use rule ingest as pool with:
    input:
        pipeline.inputs("pool"),
    output:
        **pipeline.outputs("pool"),
    log:
        text=RESULTS + "/{study}/work/logs/pool.log",
        timing=RESULTS + "/{study}/work/timings/pool.tsv",
    threads: pipeline.threads("pool")
    resources:
        **pipeline.cost("pool"),


# One method that combines the others' cached output.
use rule ingest as fuse with:
    input:
        pipeline.inputs("fuse"),
    output:
        **pipeline.outputs("fuse"),
    log:
        text=RESULTS + "/{study}/work/logs/fuse/{label}.log",
        timing=RESULTS + "/{study}/work/timings/fuse/{label}.tsv",
    threads: pipeline.threads("fuse")
    resources:
        **pipeline.cost("fuse"),
