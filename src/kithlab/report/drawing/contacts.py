"""The contact paper's comparisons between algorithms."""

import numpy as np
from matplotlib.lines import Line2D

from kithlab.report.drawing import marks
from kithlab.report.drawing.canvas import Canvas, Margins, NothingToShow, on_test, text_width
from kithlab.report.drawing.style import FAINT, INK, MUTED, Style
from kithlab.report.results import Results
from kithlab.report.wording import metric_title


def best_settings(results: Results, style: Style) -> Canvas:
    metrics, labels = results.study.precisions, results.board.labels
    caption = (
        "Each method twice: tuned for precision (dot) and tuned for reciprocal precision (ring), where a hit needs "
        "the link to be returned. A dot inside its ring means that the aim makes no difference."
    )
    canvas = Canvas("Tuning for precision against tuning for reciprocity", on_test(results.study), caption)
    names, colors = ([getattr(style.looks[label], part) for label in labels] for part in ("name", "color"))
    height, places = marks.ROW_HEIGHT * max(len(labels), 2), np.arange(len(labels))
    panels = canvas.panels(height, Margins(0.2, 0.1, top=0.25), columns=2, indent=text_width(names) + 0.05)
    dots, rings = (
        results.tuned(results.trials, ["algorithm"], aim).groupby("algorithm")[metrics].mean().loc[labels]
        for aim in metrics
    )
    for axes, metric in zip(panels, metrics, strict=True):
        axes.hlines(places, 0, 1, FAINT, linewidth=0.5, transform=axes.get_yaxis_transform(), zorder=0)
        axes.hlines(places, dots[metric], rings[metric], colors, linewidth=0.8, zorder=1)
        axes.scatter(rings[metric], places, facecolor="white", edgecolor=colors, s=52, lw=1)
        axes.scatter(dots[metric], places, facecolor=colors, s=16, lw=0)
        marks.name_rows(axes, names, written=axes is panels[0])
        highest = max(dots[metric].max(), rings[metric].max()) or 0.01
        axes.set(xlabel=metric_title(metric), xlim=(-0.04 * highest, 1.06 * highest))
    keys = [
        Line2D([], [], color=INK, linestyle="", marker="o", markersize=size, markerfacecolor=face)
        for size, face in ((3, INK), (7, "white"))
    ]
    aims = [f"tuned for {metric_title(metric, short=True)}" for metric in metrics]
    panels[0].legend(keys, aims, loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0, handletextpad=0.1)
    return canvas


def novelty(results: Results, style: Style) -> Canvas:
    study, epc = results.study, f"epc@{results.study.cutoff}"
    caption = (
        "EPC is high where the recommended are little known. Each mark is a method, tuned for the metric on the "
        "vertical axis; small grey dots are the methods not named. "
        "A method with no list for anyone has no novelty and is left out."
    )
    canvas, looks = Canvas("Novelty against accuracy", on_test(study), caption), style.looks
    margins = Margins(right=marks.label_room(looks[label] for label in style.featured))
    for axes, metric in zip(canvas.panels(2, margins, len(study.precisions)), study.precisions, strict=True):
        means = results.tuned(results.trials, ["algorithm"], metric).groupby("algorithm")[[epc, metric]].mean()
        points = means[means[epc] > 0].set_axis(["x", "y"], axis=1).rename_axis("series").reset_index()
        if len(named := points[points["series"].isin(style.featured)]):
            others = points.drop(named.index)
            axes.scatter(others["x"], others["y"], 10, [looks[label].color for label in others["series"]], linewidth=0)
            marks.lines(axes, named, looks, markersize=6.5)
            marks.label_points(axes, named, looks)
        axes.set(xlabel=f"Novelty, {metric_title(epc)}", ylabel=metric_title(metric))
    return canvas


def roc(results: Results, style: Style) -> Canvas:
    study, curves = results.study, results.table("curves")
    tuned = results.tuned(results.trials, ["algorithm"], study.metric).query("fold == 1").set_index("algorithm")
    if "auc" not in tuned or tuned["auc"].isna().all():
        raise NothingToShow("Every method here scores only some of the pairs, so none has a curve.")
    areas = tuned["auc"].dropna().sort_values(ascending=False, kind="stable")
    labels = [label for label in areas.index if label in style.featured or label == areas.index[0]]
    others = "the given negatives" if study.negatives else "all other candidate pairs"
    caption = (
        f"The share of new pairs found against the share of {others} passed on the way. The diagonal "
        "is chance. A straight last stretch is the pairs that a method scores alike, usually 0. AUC judges the whole "
        "ranking, so it can disagree with metrics of the top of a list."
        + " A combiner's curve is against a random sample of the others." * ("auc_error" in tuned)
        + " Methods that score only some of the pairs have no curve." * (len(areas) < len(tuned))
    )
    title = "ROC curves " + ("against the given negatives" if study.negatives else "over all candidate pairs")
    canvas = Canvas(title, on_test(study, first_fold=True), caption)
    (axes,) = canvas.panels(3.5, Margins(right=2.86))
    looks = {label: style.looks[label] for label in labels}
    points = curves[(curves["fold"] == 1) & curves["algorithm"].isin(labels)].rename(columns={"algorithm": "series"})
    axes.plot([0, 1], [0, 1], color=MUTED, linewidth=0.7, linestyle="--")
    marks.lines(axes, points, looks, markevery=0.2, linewidth=1.1)
    axes.set(xlabel="False positive rate", ylabel="True positive rate", xlim=(0, 1), ylim=(0, 1.005))
    keys = [Line2D([], [], color=look.color, marker=look.marker, markersize=4) for look in looks.values()]
    names = [f"{areas[label]:.3f}  {look.name}" for label, look in looks.items()]
    axes.legend(keys, names, title="AUC", alignment="left", loc="upper left", bbox_to_anchor=(1.03, 1))
    return canvas
