# The leaderboard, the metrics and the summary.
use rule ingest as evaluate with:
    input:
        pipeline.inputs("evaluate"),
    output:
        **pipeline.outputs("evaluate"),
    log:
        text=RESULTS + "/{study}/work/logs/evaluate.log",
        timing=RESULTS + "/{study}/work/timings/evaluate.tsv",
    threads: pipeline.threads("evaluate")
    resources:
        **pipeline.cost("evaluate"),


# The winner, refitted on all the data.
use rule ingest as recommend with:
    input:
        pipeline.inputs("recommend"),
    output:
        **pipeline.outputs("recommend"),
    log:
        text=RESULTS + "/{study}/work/logs/recommend.log",
        timing=RESULTS + "/{study}/work/timings/recommend.tsv",
    threads: pipeline.threads("recommend")
    resources:
        **pipeline.cost("recommend"),
