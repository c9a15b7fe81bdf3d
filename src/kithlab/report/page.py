"""report.html, from the templates beside this file."""

import base64
from collections import defaultdict
from itertools import zip_longest
from pathlib import Path
from typing import Any

import jinja2
import yaml

from kithlab.config.protocol import BEST_PREDICTOR
from kithlab.data.tables import read_json
from kithlab.report.findings.network import contact_findings, link_findings
from kithlab.report.findings.ratings import rating_findings
from kithlab.report.results import Results
from kithlab.report.tables import tables_of
from kithlab.report.wording import metric_title

_FINDINGS = {"contacts": contact_findings, "links": link_findings, "ratings": rating_findings}


def render(sections: list[dict[str, Any]]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(studies=sections)


def section(results: Results, drawn: Path, sample: Path) -> dict[str, Any]:
    """One study's part of the page, given the folder of its figures and the head of its recommendations."""
    study, summary, name = results.study, results.summary, results.summary["study"]
    figures = {
        figure: words | {"png": base64.b64encode((drawn / f"{figure}.png").read_bytes()).decode()}
        for figure, words in read_json(drawn / "captions.json").items()
    }
    head = read_json(sample)
    config = {"seed": summary["seed"], "studies": {name: summary["config"]}}
    return {
        "name": name,
        "task": study.task,
        "validated": study.validated,
        "answer": results.board.answer,
        "lists_answer": results.lists and results.lists.answer,
        "notes": summary["notes"],
        "credit": summary["data"].get("credit"),
        "figures": figures,
        "tables": tables_of(results),
        "findings": _FINDINGS[study.task](results) if study.task in _FINDINGS else [],
        "recommender": _recommender(results, head.get("shipped")),
        "headings": _headings(results),
        "sample": _sample(head, study.task == "links"),
        "config": yaml.safe_dump(config, sort_keys=False, allow_unicode=True, default_flow_style=None, width=100),
        "versions": summary["versions"],
    }


def _sample(head: dict[str, Any], overall: bool) -> dict[str, Any]:
    """Each user with the rows of their list, as text. One overall list has no user."""
    lists, columns = defaultdict(list), dict(head["columns"])
    first, second, *_ = columns
    for name, labels in (first, columns.pop(f"{first}_label", ())), (second, columns.pop("label", ())):
        columns[name] = [f"{own}: {label}" if label else own for own, label in zip_longest(columns[name], labels)]
    for source, target, rank, score, reason in zip(*columns.values(), strict=True):
        lists["" if overall else source].append([str(rank), *[source] * overall, target, f"{score:.4g}", reason])
    return {"total": head["total"], "lists": list(lists.items())}


def _headings(results: Results) -> list[str]:
    if results.study.task == "links":
        return ["Rank", *(("From", "To") if results.study.oriented else ("One end", "Other end")), "Score", "Reason"]
    return ["Rank", "Item" if results.study.bipartite else "Contact", "Score", "Reason"]


def _recommender(results: Results, shipped: str | None) -> str:
    """Which method recommends, and why."""
    if shipped:
        return f"They come from {shipped}, which the config ships, fitted again on all the data."
    winner, lists = results.board.labels[0], results.lists
    if results.study.task != "ratings":
        return f"They come from the winner, {winner}, fitted again on all the data."
    if not lists:
        return f"They come from the best rating predictor, {winner}, fitted on all the data. No lists were measured."
    lister, stage = lists.labels[0], results.study.stages[0]
    why = f"whose lists have the best {metric_title(lists.metric)} on {stage}"
    if lister == BEST_PREDICTOR:
        return f"They come from the best rating predictor, {winner}, {why}, fitted again on all the data."
    return (
        f"They come from the list method {lister}, {why}, fitted again on all the data. The best rating predictor, "
        f"shown as {BEST_PREDICTOR}, comes in place {lists.labels.index(BEST_PREDICTOR) + 1} of {len(lists.labels)} "
        "at making lists, so the scores below order items and are not ratings."
    )
