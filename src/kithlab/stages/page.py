"""page: write report.html."""

from pathlib import Path

from kithlab.report.page import render, section
from kithlab.report.results import Results
from kithlab.stages.runner import Run


def page(run: Run, evaluations: list[Path], runtimes: list[Path], figures: list[Path], samples: list[Path]) -> None:
    sections = []
    for drawn, recommended in zip(figures, samples, strict=True):
        study = drawn.parents[2]
        own = ([folder for folder in folders if study in folder.parents] for folders in (evaluations, runtimes))
        sections.append(section(Results(*own), drawn, recommended / "sample.json"))
    run.results["page"].write_text(render(sections), encoding="utf-8")
