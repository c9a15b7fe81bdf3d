"""page: write report.html."""

from kithlab.report.page import render
from kithlab.stages.job import Job


def page(job: Job) -> None:
    studies = {name: job.group(name) for name in job.settings["studies"]}
    job.outputs["page"].write_text(render(studies), encoding="utf-8")
