import shutil

import pytest

from kithlab.report.page import _sample
from kithlab.stages.page import page
from kithlab.stages.runner import Run
from tests.report.made_up import NAMES, ODD_IDS


@pytest.fixture(scope="module")
def report(studies, tmp_path_factory):
    file = tmp_path_factory.mktemp("page") / "report.html"
    evaluations, runtimes = (
        [each for study in studies.values() for each in study[key]] for key in ("evaluations", "runtimes")
    )
    figures, samples = ([study[key] for study in studies.values()] for key in ("work", "sample"))
    page(Run(file.parent, {"page": file}, 1), evaluations, runtimes, figures, samples)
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
    assert "The best rating predictor, shown as best_predictor, comes in place 2 of 2" in text


def test_the_sample_is_shown_list_by_list_or_as_one_list_of_pairs():
    rows = [(f"u{user}", f"i{rank}", rank, 1 / 3, "why") for user in range(100) for rank in range(1, 11)]
    columns = dict(zip(["user", "item", "rank", "score", "reason"], zip(*rows, strict=True), strict=True))
    head, top_ten = (
        {"total": 10_000, "columns": columns},
        [[str(rank), f"i{rank}", "0.3333", "why"] for rank in range(1, 11)],
    )
    assert _sample(head, overall=False) == {"total": 10_000, "lists": [(f"u{user}", top_ten) for user in range(100)]}
    ((user, pairs),) = _sample(head, overall=True)["lists"]
    assert (user, len(pairs), pairs[0]) == ("", 1000, ["1", "u0", "i1", "0.3333", "why"])
