"""The model that a study writes, and the commands that use it."""

import io
import os
import pty
import shutil
import subprocess
import sys

import pandas as pd
import pytest

import kithlab
from tests.samples import contacts, ratings
from tests.studies import BIN, REPOSITORY, command, leaderboard, run_study, saved, summary

ORDERS = (
    ratings(100, 80, 2500).drop(columns="rating").set_axis(["customer", "product"], axis=1).assign(time=range(2500))
)
NAMES = [f"=Thing\x1b[31m {number}" if number == 7 else f"Thing {number}" for number in range(80)]
PRODUCTS = pd.DataFrame({"sku": range(80), "name": NAMES, "aisle": ["food", "toys"] * 40})


def stamps(folder):
    return {str(file.relative_to(folder).parents[1]): file.read_text() for file in folder.glob("work/**/manifest.json")}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    home = tmp_path_factory.mktemp("shop")
    study = {
        "task": "items",
        "data": saved(ORDERS, home / "orders.csv"),
        "items": saved(PRODUCTS, home / "products.csv"),
    }
    study |= {"algorithms": {"popularity": {}, "ease": {}, "item_knn": {"k": 20}, "stacked": {}}, "top": 10}
    return run_study(home / "results", study | {"ship": "stacked"}, targets=()), study


@pytest.mark.parametrize(
    ("task", "algorithms", "more", "ship", "shipped"),
    [
        ("contacts", ["jaccard", "popularity", "stacked"], {}, "stacked", {"recommends": "stacked"}),
        ("links", ["jaccard", "adamic_adar", "ranklearn"], {}, "ranklearn", {"recommends": "ranklearn"}),
        ("ratings", ["global_mean", "bias"], {}, "popularity", {"recommends": "popularity", "predicts": "bias"}),
        ("ratings", ["global_mean", "bias"], {}, "global_mean", {"predicts": "global_mean"}),
        ("ratings", ["item_mean", "bias", "stacked"], {"recommenders": {}}, "stacked", {"predicts": "stacked"}),
    ],
)
def test_the_stored_lists_are_the_saved_models(tmp_path, task, algorithms, more, ship, shipped):
    log = saved(ratings() if task == "ratings" else contacts(), tmp_path / "log.csv")
    study = {"task": task, "data": log, "algorithms": dict.fromkeys(algorithms), "top": 15, "ship": ship} | more
    folder = run_study(tmp_path / "out", study, targets=["model/model.json"])
    model = kithlab.load(folder)
    assert {role: method["use"] for role, method in model.settings.items()} == shipped
    stored = pd.read_parquet(folder / "recommendations.parquet")
    pd.testing.assert_frame_equal(model.recommend(top=15, reasons=True), stored, check_exact=True)


def test_ship_reruns_only_the_last_job_and_leaves_one_model(shop, tmp_path):
    folder = shutil.copytree(shop[0].parent, tmp_path / "results") / "study"
    before = stamps(folder)
    run_study(folder.parent, shop[1] | {"ship": "popularity"}, targets=())
    assert [job for job, stamp in stamps(folder).items() if stamp != before[job]] == ["work/recommend"]
    assert kithlab.load(folder).settings["recommends"]["use"] == "popularity" and len(list(folder.glob("model/*"))) == 4
    assert "come from popularity, which the config ships" in (folder.parent / "report.html").read_text()
    with pytest.raises(kithlab.KithlabError, match="ship: unknown label 'eas'; did you mean 'ease'"):
        run_study(folder.parent, shop[1] | {"ship": "eas"})


def test_a_shop_reads_of_users_and_items_and_of_no_thesis(shop):
    folder, page = shop[0], (shop[0].parent / "report.html").read_text()
    assert summary(folder)["metric"] == "ndcg@10" and not leaderboard(folder).filter(like="reciprocal").size
    assert list(pd.read_parquet(folder / "predictions/ease.parquet"))[:2] == ["user", "item"]
    assert list(pd.read_csv(folder / "recommendations.csv")) == ["user", "item", "rank", "score", "reason", "label"]
    assert "3: Thing 3" in page and not any(
        word in page for word in ("thesis", "Contact", "contact", "findings hold", "Links", "Nodes")
    )


def test_into_a_pipe_the_commands_write_csv(shop):
    folder, model = shop[0], kithlab.load(shop[0])
    (folder.parent / "stock.txt").write_text("\n".join(map(str, range(1, 40))))

    def piped(*words):
        return pd.read_csv(io.StringIO(command("kithlab", *words, cwd=folder.parent).text), dtype=str)

    lists = piped(
        "recommend", "study", 5, 6, "--top", 3, "--among", "stock.txt", "--where", "aisle=food", "--exclude", "2,4"
    )
    assert list(lists["item"]) == list(model.recommend([5, 6], 3, among=range(6, 40, 2))["item"])
    assert list(piped("recommend", "study", "--history", "1,2", "--history", 3)["item"]) == list(
        model.recommend(history=[1, 2, 3])["item"]
    )
    alike = piped("similar", "study", 3, "--top", 100).set_index("similar")
    assert list(alike.index) == list(model.similar(3, 100)["similar"]) and alike["label"]["7"].startswith("'=")


def test_on_a_terminal_a_table_shows_labels_and_obeys_none(shop):
    ours, theirs = pty.openpty()
    words = [BIN / "kithlab", "similar", shop[0], "7", "--top", "2"]
    subprocess.run(words, stdout=theirs, env=os.environ | {"COLUMNS": "150"}, check=True)
    shown = os.read(ours, 10_000).decode()
    assert "=Thing [31m 7" in shown and "\x1b[31m" not in shown and "users had both" in shown and "," not in shown


def test_refit_reads_the_grown_file_as_the_study_did(shop, tmp_path):
    saved(
        pd.concat([ORDERS, pd.DataFrame({"customer": ["new"], "product": ["3"], "time": [2500]})]), tmp_path / "now.csv"
    )
    command("kithlab", "refit", shop[0], "now.csv", "--into", "tomorrow", cwd=tmp_path)
    model = kithlab.load(tmp_path / "tomorrow")
    assert model.settings == kithlab.load(shop[0]).settings and model.recommend("new")["label"].notna().sum() == 10
    saved(ORDERS[:200], tmp_path / "cut.csv")
    refused = command("kithlab", "refit", "tomorrow", "cut.csv", "--into", "tomorrow", cwd=tmp_path, check=False).text
    assert "left as it was" in refused and kithlab.load(tmp_path / "tomorrow").recommend().equals(model.recommend())
    with pytest.raises(kithlab.KithlabError, match="belongs to a study"):
        model.save(shop[0] / "model")
    assert "holds no model" in command("kithlab", "recommend", ".", cwd=tmp_path, check=False).text


def test_compare_hands_over_its_model_in_the_frames_types(tmp_path):
    study = kithlab.compare(
        ORDERS.astype(int), "items", results=tmp_path, items=PRODUCTS, algorithms={"ease": {}}, top=10
    )
    pd.testing.assert_frame_equal(study.model.recommend(reasons=True), study.recommendations)
    assert study.recommendations["item"].dtype == int


def test_a_model_that_one_wheel_install_saved_serves_in_another(tmp_path):
    """The installs share this one's libraries. Each has its own copy of kithlab."""
    command("python", "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=REPOSITORY)
    saving = "events = kithlab.read(name='ml-latest-small', task='items'); "
    saving += "model = kithlab.fit(events, 'item_knn', 'items'); model.save('model')"
    loading = "kithlab.network.scorers.knn.ItemKnn.fit = None; model = kithlab.load('model')"
    shown = []
    for home, step in (tmp_path / "here", saving), (tmp_path / "there", loading):
        subprocess.run(
            [
                sys.executable,
                "-m",
                "pip",
                "install",
                "-q",
                "--no-deps",
                "--no-index",
                "-t",
                home / "lib",
                *tmp_path.glob("*.whl"),
            ],
            check=True,
        )
        if shown:
            (tmp_path / "here/model").rename(home / "model")
            shutil.rmtree(tmp_path / "here")
        code = f"import kithlab.network.scorers.knn; assert '{home}' in kithlab.__file__; {step}; "
        code += "print(model.recommend(547, reasons=True).to_csv())"
        shown.append(command("python", "-c", code, cwd=home, env={"PYTHONPATH": str(home / "lib")}).text)
    assert shown[0] == shown[1] and "because you had" in shown[0]
