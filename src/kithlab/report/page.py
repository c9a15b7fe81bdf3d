"""report.html, from the templates beside this file."""

import base64
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import yaml

from kithlab.config.protocol import BEST_PREDICTOR
from kithlab.data.tables import read_json
from kithlab.report.catalogue import figure_file, table_names
from kithlab.report.findings.network import contact_findings, link_findings
from kithlab.report.findings.ratings import rating_findings
from kithlab.report.results import Results
from kithlab.report.sample import read_sample
from kithlab.report.tables import TABLES
from kithlab.report.wording import metric_title

_FINDINGS = {"contacts": contact_findings, "links": link_findings, "ratings": rating_findings}


def render(studies: Mapping[str, Mapping[str, Path]]) -> str:
    """From each study's inputs, by its name."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    sections = [_section(name, inputs) for name, inputs in studies.items()]
    return environment.get_template("report.html").render(studies=sections)


def _section(name: str, inputs: Mapping[str, Path]) -> dict[str, Any]:
    results = Results(inputs)
    study, summary = results.study, results.summary
    figures = {
        figure: words | {"png": base64.b64encode(inputs[figure_file(figure, "png")].read_bytes()).decode()}
        for figure, words in read_json(inputs["work"] / "captions.json").items()
    }
    config = {"seed": summary["seed"], "studies": {name: study.config}}
    return {
        "name": name,
        "task": study.task,
        "validated": study.validated,
        "answer": results.board.answer,
        "notes": summary["notes"],
        "credit": summary["data"].get("credit"),
        "figures": figures,
        "tables": {table: TABLES[table](results) for table in table_names(study)},
        "findings": _FINDINGS[study.task](results),
        "recommender": _recommender(results),
        "headings": _headings(results),
        "sample": read_sample(inputs["recommendations"], study.task == "links", study.config["top"]),
        "config": yaml.safe_dump(config, sort_keys=False, allow_unicode=True, default_flow_style=None, width=100),
        "versions": summary["versions"],
    }


def _headings(results: Results) -> list[str]:
    if results.study.task == "links":
        return ["Rank", *(("From", "To") if results.study.oriented else ("One end", "Other end")), "Score", "Reason"]
    return ["Rank", "Item" if results.study.config["data"]["bipartite"] else "Contact", "Score", "Reason"]


def _recommender(results: Results) -> str:
    """Which method recommends, and why."""
    winner, lists = results.board.labels[0], results.lists
    if results.study.task != "ratings":
        return f"They come from the winner, {winner}, fitted again on all the data."
    if not lists:
        return f"They come from the best rating predictor, {winner}, fitted on all the data. No lists were measured."
    lister, stage = lists.labels[0], results.study.choosing_stage
    why = f"whose lists have the best {metric_title(lists.metric)} on {stage}"
    if lister == BEST_PREDICTOR:
        return f"They come from the best rating predictor, {winner}, {why}, fitted again on all the data."
    return (
        f"They come from the list method {lister}, {why}, fitted again on all the data. The best rating predictor, "
        f"{winner}, comes in place {lists.labels.index(BEST_PREDICTOR) + 1} of {len(lists.labels)} at making lists, "
        "so the scores below order items and are not ratings."
    )
