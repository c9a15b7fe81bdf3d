import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from kithlab.config.source import Source, TableSource
from kithlab.data.ingest import read_dataset
from kithlab.data.terms import terms_in


def shared(cells, name="column"):
    kind, terms = terms_in(name, pa.array(cells, pa.large_string()))
    return kind, (terms @ terms.T).toarray()


@pytest.mark.parametrize("mark", ["|", ";", ", "])
def test_tags_in_any_case_and_with_any_separator(mark):
    kind, counts = shared([f"Red{mark}dark blue", f"DARK BLUE{mark}red", "red", "green", None])
    assert kind == "tags" and counts[0].tolist() == [2, 2, 1, 0, 0] and not counts[3:].any()


def test_text_is_cut_into_words():
    kind, counts = shared(["White café lantern", "Red lantern, large", "A small cafe table", "Tea towel"])
    assert kind == "text" and counts[0].tolist() == [2, 1, 1, 0]


@pytest.mark.parametrize(
    "write",
    [
        "{}.5".format,
        "{},5".format,
        *(f"{day}{{:04}}".format for day in ("30/06/", "Jun 30, ")),
        "{}-06-30 12:00".format,
    ],
)
def test_near_numbers_share_more(write):
    kind, counts = shared([*map(write, range(1950, 1990)), "NA"])
    assert kind == "numbers" and counts[0, 1] > counts[0, 7] > counts[0, 20] == 0 and not counts[-1].any()


@pytest.mark.parametrize("write", [str, "{}.0".format, "sku-{}".format, "A-1-{}".format])
def test_an_id_in_any_column_is_no_feature(write):
    assert not shared(list(map(write, range(50))))[1].any()


@pytest.mark.parametrize("name", ["brand_id", "brandId", "Zip", "postcode"])
def test_codes_are_categories(name):
    kind, counts = shared(["1", "2", "1", "2", "3"], name)
    assert kind == "tags" and counts[0].tolist() == [1, 0, 1, 0, 0]


@pytest.mark.parametrize("cells", [[None] * 3, ["N/A", "", "null"], ["same"] * 3, ["7"] * 3, []])
def test_a_column_that_tells_nothing_has_no_terms(cells):
    assert not np.any(shared(cells)[1])


@pytest.mark.parametrize(
    "cells", [["$5", "$20", "999", "1,299.50", "2,500"], ["5", "20,5", "999", "1.299,50", "2.500 €"]]
)
def test_prices_keep_their_order(cells):
    kind, terms = terms_in("price", pa.array([*np.repeat(cells, 2), "unknown"]))
    assert kind == "numbers" and np.diff((terms @ np.arange(terms.shape[1]))[:10:2]).min() > 0


def test_lists_of_codes_and_text_without_spaces():
    assert shared(["28,12", "12", "28,35", "99"], "genre_ids")[1][0].tolist() == [2, 1, 1, 0]
    assert shared(["红色台灯", "白色台灯", "木头桌子"])[1][0].tolist() == [2, 2, 0]


def attributes(folder, table, **columns):
    log = pd.DataFrame({"user": [1, 1, 2, 2, 3, 3], "item": [1, 2, 1, 3, 2, 3], "invoice": list("aabbcc")})
    log = log.assign(
        name=log["item"].map({1: "Red lamp", 2: "Blue lamp", 3: "Rug"}), shelf=np.where(log["item"] < 3, "x", "y")
    )
    log.to_csv(folder / "log.csv", index=False)
    (log if table is None else table).to_csv(folder / "table.csv", index=False)
    side = "users" if table is not None and "user" in table else "items"
    stated = {side: TableSource(path=str(folder / "table.csv"), columns=columns)}
    return list(read_dataset(Source(path=str(folder / "log.csv")), {}, "items", 0, stated)[0].tables[side].features)


def test_of_a_log_as_its_own_table_only_what_belongs_to_the_item_counts(tmp_path):
    assert attributes(tmp_path, None) == ["name", "shelf"]
    assert attributes(tmp_path, None, attributes=["shelf"]) == ["shelf"] and not attributes(
        tmp_path, None, attributes=[]
    )


def test_a_persons_name_is_no_attribute(tmp_path):
    users = pd.DataFrame({"user": [1, 2, 3], "name": ["Ann Lee", "Bo Lee", "Cy Poe"], "town": list("aab")})
    assert attributes(tmp_path, users) == ["town"]
