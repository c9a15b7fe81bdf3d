"""Tables of items, as people save them."""

from functools import partial

import pandas as pd
import pytest

import kithlab
from kithlab.network.scorers.base import Scorer
from kithlab.network.scores import ByTarget

LOG = pd.DataFrame({"user": list("aabbcd"), "item": ["1", "2", "2", "3", "4", "4"]})
FILES = {
    "header": "sku,name,tags\n1,Tea,hot|leaf\n2,Coffee,hot\n3,Juice,cold\n9,Milk,cold\n",
    "no header": "1::Tea::hot|leaf\n2::Coffee::hot\n3::Juice::cold\n9::Milk::cold\n",
    "no header, a stranger first": "90::Milk::cold\n1::Tea::hot|leaf\n2::Coffee::hot\n3::Juice::cold\n",
    "another id": "code,name,brand_id,tags\n1,Tea,2,hot|leaf\n2,Coffee,2,hot\n3,Juice,1,cold\n",
    "id last": "Tags;Product Name;Code\r\nhot, leaf;Tea;1\r\nhot;Coffee;2\r\n\r\ncold;Juice;3\r\ncold;Milk;9\r\n",
    "row numbers": ",item_id,title,tags\n1,9,Milk,cold\n2,3,Juice,cold\n3,2,Coffee,hot\n4,1,Tea,\"['hot', 'leaf']\"\n",
    "repeats": "sku,description,tags\n1,,\n1,Tea,hot;leaf\n2,Coffee,hot\n2,damaged,\n3,Juice,cold\n",
    "floats": "sku,name,tags\n1.0,Tea,hot|leaf\n2.0,Coffee,hot\n3.0,Juice,cold\n,Milk,cold\n",
}
FRAME = pd.DataFrame(
    {"title": ["Tea", "Coffee", "Juice"], "id": [1, 2, 3], "tags": [["hot", "leaf"], ["hot"], ["cold"]]}
)


@pytest.mark.parametrize("form", [*FILES, "frame", "parquet", "xlsx"])
def test_labels_and_tags_are_found(tmp_path, form):
    file = tmp_path / f"items.{form}"
    if form == "parquet":
        FRAME.to_parquet(file)
    elif form == "xlsx":
        FRAME.to_excel(file, index=False)
    elif form in FILES:
        file.write_bytes(FILES[form].encode())
    model = kithlab.fit(LOG, "item_knn", "items", items=FRAME if form == "frame" else file)
    tags = "column 3" if form.startswith("no header") else "tags"
    # Some tables also have an item that nobody bought.
    ask = partial(model.recommend, among=LOG["item"])
    assert set(ask("d")["label"]) == {"Tea", "Coffee", "Juice"}
    assert set(ask("d", where={tags: "Hot"})["item"]) == {"1", "2"}
    assert set(ask("d", where={tags: ["leaf", "cold"]})["item"]) == {"1", "3"}
    lists = ask("a", reasons=True)
    assert list(lists["reason"][:1]) == ['because you had "Coffee"'] and lists["label"].isna().tolist() == [False, True]


def test_the_logs_own_name_for_its_ids_wins_and_numbers_match_as_numbers():
    table = pd.DataFrame({"id": [1, 2, 3, 4], "product": [3, 1, 2, 9], "price": ["10.0", "2.50", "3", "1"]})
    model = kithlab.fit(
        LOG.rename(columns={"item": "product"}), "popularity", "items", items=table.assign(size="1,5 l")
    )
    assert set(model.recommend("d", where={"price": [10, 2.5]})["item"]) == {"3", "1"}
    with pytest.warns(UserWarning, match="nothing has"):
        assert model.recommend("d", where={"size": "5 l"}).empty


def test_stated_columns_win(tmp_path):
    (tmp_path / "items.csv").write_text("old,new,name,short\n1,2,Tea,T\n2,1,Coffee,C\n")
    table = {"path": str(tmp_path / "items.csv"), "columns": {"id": "new", "label": 4}}
    lists = kithlab.fit(LOG, "popularity", "items", items=table).recommend("d", where={"name": "tea"})
    assert lists[["item", "label"]].to_numpy().tolist() == [["2", "T"]]


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        ({"items": FRAME.assign(id=list("xyz"))}, "no column holds the items of the log, such as '1'"),
        ({"items": pd.DataFrame({"code": [1, 2, 3], "place": [3, 1, 2]})}, "may hold the ids"),
        ({"nodes": FRAME}, "the log has users and items"),
        ({"items": "absent.csv"}, "no such file"),
        ({"items": {"path": "x", "colums": {}}}, "did you mean 'columns'"),
    ],
)
def test_a_table_that_does_not_fit_gets_a_message(tables, words):
    with pytest.raises(kithlab.KithlabError, match=words):
        kithlab.fit(LOG, "popularity", "items", **tables)


class ByTitle(Scorer):
    bipartite = True

    def fit(self, graph, threads):
        assert sorted(graph.attributes["town"].drop_null().to_pylist()) == ["Bergen"]
        return ByTarget.of(pd.Series(graph.attributes["title"].to_pylist()).str.len().fillna(0).to_numpy())


def test_a_scorer_of_ones_own_reaches_the_attributes():
    users = pd.DataFrame({"user": ["d"], "name": ["Dag"], "town": ["Bergen"]})
    lists = kithlab.fit(LOG, ByTitle, "items", items=FRAME, users=users).recommend("d")
    assert lists[["label", "score", "user_label"]].to_numpy().tolist() == [
        ["Coffee", 6, "Dag"],
        ["Juice", 5, "Dag"],
        ["Tea", 3, "Dag"],
    ]


def test_the_bundled_films_have_titles_and_genres():
    model = kithlab.fit(kithlab.read(name="ml-latest-small", task="items"), "item_knn", "items")
    assert model.similar(1, top=1, where={"genres": "Animation"})["label"][0] == "Toy Story 2"
