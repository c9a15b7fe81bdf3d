"""The docs' examples, run page by page in a folder with the files that they mention."""

import re
import shlex
from itertools import pairwise, product

import numpy as np
import pandas as pd
import pytest

from kithlab.config.model import Study
from kithlab.config.registry import NETWORK, RATINGS
from kithlab.config.source import Source
from kithlab.config.split import Split
from tests.samples import contacts, ratings
from tests.studies import REPOSITORY, command, leaderboard

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def write_samples(folder):
    contacts().to_csv(folder / "follows.csv", index=False)
    ratings().to_csv(folder / "ratings.csv", index=False)
    ratings().drop(columns="rating").to_csv(folder / "orders.csv", index=False)
    products = pd.DataFrame(
        {"sku": range(50), "name": [f"Thing {n}" for n in range(50)], "aisle": ["food", "toys"] * 25}
    )
    products.to_csv(folder / "products.csv", index=False)
    products["sku"][::2].to_csv(folder / "in-stock.txt", index=False, header=False)
    rng = np.random.default_rng(0)
    teams = [
        "|".join(f"author {number}" for number in rng.integers(9) * 20 + rng.choice(20, 3, False)) for _ in range(300)
    ]
    pd.DataFrame({"authors": teams, "year": rng.integers(2010, 2021, 300)}).to_csv(
        folder / "papers.tsv", sep="\t", index=False
    )


def run_line(line, folder):
    """Installing, benchmarks and clusters are left out, and the bundled studies are only planned."""
    line, _, output = line.partition(" #")[0].partition(" > ")
    words = shlex.split(line)
    if not words or words[0] not in ("kithlab", "snakemake") or "--profile" in words:
        return
    words += ["-n"] * (words[1] == "demo") + ["--snakefile", REPOSITORY / "Snakefile"] * (words[0] == "snakemake")
    shown = command(*words, cwd=folder).text
    if output:
        (folder / output.strip()).write_text(shown, encoding="utf-8")


def run_examples(page, folder):
    write_samples(folder)
    for language, text in BLOCK.findall(page):
        if named := re.match(r"# (\w+\.\w+)\n", text):
            (folder / named[1]).write_text(text, encoding="utf-8")
        elif language == "python":
            command("python", "-c", text, cwd=folder)
        elif language != "mermaid":
            assert language == "sh", "a config example starts with a comment that names its file"
            for line in text.splitlines():
                run_line(line, folder)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path):
    run_examples(page.read_text("utf-8"), tmp_path)
    if page.name == "README.md":
        assert (tmp_path / "results/report.html").exists() and (
            tmp_path / "results/follows/recommendations.csv"
        ).exists()
    if page.name == "adding-an-algorithm.md":
        assert "power" in leaderboard(tmp_path / "results/mine").loc["damped", "params"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)(?:#([^)]*))?\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


def test_every_key_and_algorithm_is_documented():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    names = {*Study.model_fields, *Split.model_fields, *Source.model_fields, *NETWORK, *RATINGS} - {"training_header"}
    assert {name for name in names if f"`{name}`" not in text} == set()


def test_the_drawn_pipeline_is_the_one_in_the_rules():
    drawn = set()
    for line in re.findall(
        r"^    (\w.*-> .*)$", (REPOSITORY / "docs/architecture.md").read_text("utf-8"), re.MULTILINE
    ):
        steps = [step.split(" & ") for step in re.split(r" -\.?-> ", line)]
        drawn |= {pair for before, after in pairwise(steps) for pair in product(before, after)}
    files = [file for file in REPOSITORY.glob("workflow/rules/*.smk") if file.stem not in ("common", "results")]
    rules = re.findall(
        r"(?s)(?:rule|checkpoint) (\w+):(.*?)output:", "".join(file.read_text("utf-8") for file in files)
    )
    assert drawn == {(made, name) for name, inputs in rules for made in re.findall(r'made_by\("(\w+)"', inputs)}
