# One algorithm, with its sweep and its folds.
use rule ingest as score with:
    input:
        pipeline.inputs("score"),
    output:
        **pipeline.outputs("score"),
    log:
        text=RESULTS + "/{study}/work/logs/score/{label}.log",
        timing=RESULTS + "/{study}/work/timings/score/{label}.tsv",
    threads: pipeline.threads("score")
    resources:
        **pipeline.cost("score"),


# On large data: the sweep, for one range of users.
use rule ingest as sweep_range with:
    input:
        pipeline.inputs("sweep_range"),
    output:
        **pipeline.outputs("sweep_range"),
    log:
        text=RESULTS + "/{study}/work/logs/sweep_range/{label}/{part}.log",
        timing=RESULTS + "/{study}/work/timings/sweep_range/{label}/{part}.tsv",
    threads: pipeline.threads("sweep_range")
    resources:
        **pipeline.cost("sweep_range"),


# On large data: the chosen setting's lists, for one range of users.
use rule ingest as score_range with:
    input:
        pipeline.inputs("score_range"),
    output:
        **pipeline.outputs("score_range"),
    log:
        text=RESULTS + "/{study}/work/logs/score_range/{label}/{part}.log",
        timing=RESULTS + "/{study}/work/timings/score_range/{label}/{part}.tsv",
    threads: pipeline.threads("score_range")
    resources:
        **pipeline.cost("score_range"),
