rule evaluate:
    """Name the winner, and say how sure that is."""
    input:
        data=made_by("ingest", study=main_contest),
        folds=made_by("split"),
        scores=made_by("score", label=lambda wildcards: contest(wildcards).plain),
        fused=made_by("fuse", label=lambda wildcards: contest(wildcards).combiners),
        predictor=made_by("best_predictor", when=measures_lists),
    output:
        directory("<work>/evaluation/{key}"),
    log:
        "<work>/evaluation/{key}.log",
    priority: 1
    resources:
        **needs(holding),
    params:
        **job(
            "evaluate:evaluate",
            outline=lambda wildcards: plan(wildcards).outline(contest(wildcards)),
            told=for_the_summary,
            results={
                "leaderboard": "{study}/leaderboard.csv",
                "metrics": "{study}/metrics.parquet",
                "activity": "{study}/activity.csv",
                "summary": "{study}/summary.json",
            },
        ),
    shell:
        RUN_STAGE


rule best_predictor:
    """For ratings: judge the winning predictor by its lists of unseen items, as one more entry among the lists."""
    input:
        folds=made_by("split"),
        ratings=made_by("split", study=main_contest),
        pools=for_each(main_contest, made_by("pool", stage=pooled_stages)),
        evaluation=made_by("evaluate", study=main_contest),
    output:
        directory("<work>/best_predictor/{key}"),
    log:
        "<work>/best_predictor/{key}.log",
    priority: 1
    threads: needs(refitting)["cpus"]
    resources:
        **needs(refitting),
    params:
        **job(
            "best_predictor:best_predictor",
            protocol=protocol,
            results={"predictions": "{study}/predictions/best_predictor.parquet"},
        ),
    shell:
        RUN_STAGE


rule recommend:
    """Fit the winner, or what the config ships, on all the data. Save that model, and write what it recommends."""
    input:
        data=made_by("ingest", study=main_contest),
        splits=made_by("split", study=contests),
        pools=for_each(contests, made_by("pool", stage=pooled_stages)),
        evaluations=made_by("evaluate", study=contests),
    output:
        directory("<work>/recommend/{key}"),
    log:
        "<work>/recommend/{key}.log",
    threads: needs(refitting)["cpus"]
    resources:
        **needs(refitting),
    params:
        **job(
            "ship:recommend",
            rules=lambda wildcards: (plan(wildcards).lists or plan(wildcards).main).rules,
            task=lambda wildcards: plan(wildcards).study.task,
            ship=lambda wildcards: plan(wildcards).study.ship,
            read_by=lambda wildcards: about_the_data(wildcards)["reading"],
            results={
                "parquet": "{study}/recommendations.parquet",
                "csv": "{study}/recommendations.csv",
                "model": "{study}/model/",
            },
        ),
    shell:
        RUN_STAGE
