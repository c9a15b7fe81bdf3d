import shutil

import pandas as pd
import pytest

from kithlab.report.sample import read_sample
from kithlab.stages.job import Job
from kithlab.stages.page import page
from tests.report.made_up import ODD_IDS

NAMES = {"contacts": "_研究 <i>", "links": "pairs", "ratings": "films"}


@pytest.fixture(scope="module")
def report(studies, tmp_path_factory):
    file = tmp_path_factory.mktemp("page") / "report.html"
    inputs = {f"{NAMES[task]}/{key}": path for task, study in studies.items() for key, path in study.items()}
    page(Job({"studies": list(NAMES.values())}, inputs, {"page": file}, 1))
    return file


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module", params=[1280, 360], ids=["laptop", "phone"])
def tab(request, browser, report):
    """Any request, script error or dialog fails the tests."""
    tab, events = browser.new_page(viewport={"width": request.param, "height": 800}, offline=True), []
    tab.on("request", lambda sent: sent.url == report.as_uri() or events.append(sent.url))
    tab.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    tab.on("console", lambda message: events.append(message.text))
    tab.on("pageerror", lambda error: events.append(error.message))
    tab.goto(report.as_uri())
    yield tab
    tab.close()
    assert events == []


def test_it_fits_and_shows_every_figure(tab, studies):
    assert tab.evaluate("document.documentElement.scrollWidth") == tab.viewport_size["width"]
    pictures = sum(name.endswith(".png") for study in studies.values() for name in study)
    assert tab.evaluate("[...document.images].map((image) => image.naturalWidth)") == [1440] * pictures
    assert tab.locator("h2 bdi").all_inner_texts() == list(NAMES.values())


def test_only_the_study_without_validation_is_warned_of(tab):
    assert [study.locator(".warning").count() for study in tab.locator(".study").all()] == [1, 0, 0]


def test_the_leaderboard_sorts_with_empty_cells_last(tab):
    def after_click(study, title):
        board = tab.locator(f"#study-{study} table.leaderboard")
        board.get_by_role("button", name=title).first.click()
        return board.locator("tbody td:first-child").all_inner_texts()

    rising = ["implicit_mf", "شعبية", "_under", "共同 =1+1"]
    assert [after_click(1, "P@10"), after_click(1, "P@10")] == [rising, rising[::-1]]
    assert after_click(2, "AUC") == after_click(2, "AUC") == ["jaccard", "ranklearn"]


def test_ids_stay_text_in_the_lookup(tab):
    lookup = tab.locator("#study-1 .lookup")
    assert lookup.locator("option").all_text_contents() == ODD_IDS
    lookup.locator("input").fill("<SCRIPT")
    assert lookup.locator("option").all_text_contents() == ODD_IDS[:1]
    assert lookup.locator("td:nth-child(2)").all_inner_texts() == ["a; b", "张伟", "محمد علي"]
    lookup.locator("input").fill("nobody")
    assert lookup.locator(".absent").is_visible()
    pairs = tab.locator("#study-2 .lookup")
    pairs.locator("input").fill("$x")
    assert pairs.locator("td:nth-child(2)").all_inner_texts() == ["$x^2$"] * 3


def test_a_ratings_study_says_who_recommends(report):
    text = report.read_text(encoding="utf-8")
    assert "the list method popularity, whose lists have the best nDCG@10 on validation" in text
    assert "The best rating predictor, item_knn, comes in place 2 of 2" in text


def test_the_sample_is_the_top_of_whole_lists(tmp_path):
    rows = [(f"u{user}", f"i{rank}", rank, None, None) for user in range(500) for rank in range(1, 21)]
    pd.DataFrame(rows, columns=["user", "item", "rank", "score", "reason"]).to_parquet(tmp_path / "all")
    sample = read_sample(tmp_path / "all", overall=False, top=20)
    top_ten = [[str(rank), f"i{rank}", "", ""] for rank in range(1, 11)]
    assert (sample.total, sample.lists) == (10_000, [(f"u{user}", top_ten) for user in range(100)])
