"""figures: draw a study's figures and LaTeX tables from its cached results."""

from kithlab.stages.job import Job


def figures(job: Job) -> None:
    pass
