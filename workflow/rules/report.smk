rule draw:
    """Draw one study's figures, and write its tables as LaTeX."""
    input:
        evaluations=made_by("evaluate", study=contests),
        barcodes=made_by("barcodes", when=has("barcodes")),
        runtimes=made_by("runtimes", when=has("runtimes")),
    output:
        directory("<work>/figures/{key}"),
    log:
        "<work>/figures/{key}.log",
    resources:
        **needs(drawing),
    params:
        **job("figures:figures", results={"figures": "{study}/figures/", "tables": "{study}/tables/"}),
    shell:
        RUN_STAGE


rule page:
    """Write report.html, for all studies."""
    input:
        evaluations=for_each(STUDIES, made_by("evaluate", study=contests)),
        runtimes=for_each(STUDIES, made_by("runtimes", when=has("runtimes"))),
        figures=made_by("draw", study=STUDIES),
        samples=made_by("recommend", study=STUDIES),
    output:
        directory("<results>/.kithlab/page/{key}"),
    log:
        "<results>/.kithlab/page/{key}.log",
    resources:
        **needs(drawing),
    params:
        **job("page:page", results={"page": "report.html"}),
    shell:
        RUN_STAGE
