"""figures: draw a study's figures and LaTeX tables from its cached results."""

import warnings

from kithlab.data.tables import write_json
from kithlab.report.catalogue import FORMATS, figure_file, figure_names, table_file, table_names
from kithlab.report.drawing.fonts import trimmed_font
from kithlab.report.drawing.gallery import draw
from kithlab.report.drawing.style import Style
from kithlab.report.latex import latex
from kithlab.report.results import Results
from kithlab.report.tables import TABLES
from kithlab.stages.job import Job


def figures(job: Job) -> None:
    results = Results(job.inputs)
    for name in table_names(results.study):
        job.outputs[table_file(name)].write_text(latex(TABLES[name](results)), encoding="utf-8")
    style, captions = Style(results), {}
    with trimmed_font(job.work) as font, style.theme(font), warnings.catch_warnings(record=True) as complaints:
        for name in figure_names(results.study):
            canvas = draw(name, results, style)
            for suffix in FORMATS:
                canvas.save(job.outputs[figure_file(name, suffix)])
            captions[name] = {"title": canvas.title, "stage": canvas.stage, "caption": canvas.caption}
    write_json(job.work / "captions.json", captions)
    # They go to the log, as the user can do nothing about them.
    for complaint in complaints:
        print(f"warning: {complaint.message}")
