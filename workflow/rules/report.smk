# Each study has its own set of figures, so each gets a rule that names them.
for number, name in enumerate(pipeline.plan.studies, 1):

    rule:
        name:
            f"draw_{number}"
        input:
            pipeline.inputs("figures", study=name),
        output:
            *pipeline.outputs("figures", study=name).values(),
        log:
            text=f"{RESULTS}/{name}/work/logs/figures.log",
            timing=f"{RESULTS}/{name}/work/timings/figures.tsv",
        resources:
            **pipeline.cost("figures", study=name),
        params:
            **pipeline.params,
        shell:
            pipeline.command


# report.html, for all studies.
use rule ingest as page with:
    input:
        pipeline.inputs("page"),
    output:
        **pipeline.outputs("page"),
    log:
        text=RESULTS + "/.kithlab/logs/page.log",
        timing=RESULTS + "/.kithlab/timings/page.tsv",
    threads: pipeline.threads("page")
    resources:
        **pipeline.cost("page"),
