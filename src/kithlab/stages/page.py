"""page: write report.html."""

from kithlab.stages.job import Job


def page(job: Job) -> None:
    job.outputs["page"].write_text("")
