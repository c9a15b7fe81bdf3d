# These let a result be asked for by its name. They do nothing, as the job that makes a result puts it in place.
# With <results> a name could start with ./, which Snakemake strips from a target.
rule predictions_file:
    """One algorithm's output on test."""
    input:
        published_by(scoresheet, "{study}/predictions/{label}.parquet"),
    output:
        update(str(store.root / "{study}/predictions/{label}.parquet")),
    localrule: True


rule features_file:
    """Channel vectors or barcodes."""
    input:
        published_by(lambda wildcards: made_by(wildcards.feature)(wildcards), "{study}/features/{feature}.parquet"),
    output:
        update(str(store.root / "{study}/features/{feature,channels|barcodes}.parquet")),
    localrule: True


rule evaluation_file:
    """The leaderboard, or a table that goes with it."""
    input:
        published_by(made_by("evaluate"), "{study}/{file}"),
    output:
        update(str(store.root / "{study}/{file,leaderboard.csv|metrics.parquet|activity.csv|summary.json}")),
    localrule: True


rule recommendations_file:
    """The winner's recommendations."""
    input:
        published_by(made_by("recommend"), "{study}/recommendations.{suffix}"),
    output:
        update(str(store.root / "{study}/recommendations.{suffix,csv|parquet}")),
    localrule: True


rule model_file:
    """The index of the saved model."""
    input:
        published_by(made_by("recommend"), "{study}/model/model.json"),
    output:
        update(str(store.root / "{study}/model/model.json")),
    localrule: True


rule figure_file:
    """A figure or a LaTeX table."""
    input:
        published_by(made_by("draw"), "{study}/{kind}/{file}"),
    output:
        update(str(store.root / "{study}/{kind,figures|tables}/{file}")),
    localrule: True


rule report_file:
    """The report."""
    input:
        published_by(made_by("page"), "report.html"),
    output:
        update(str(store.root / "report.html")),
    localrule: True
