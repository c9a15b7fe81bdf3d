"""A model's folder: whole or not at all, safe to open, good in later releases; and refitting."""

import json
import shutil
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import kithlab
from kithlab.data import plain
from kithlab.network.fusion.stacked import Stacked
from kithlab.ratings import stacked
from tests.samples import contacts, ratings
from tests.studies import command

FORMAT_1 = Path(__file__).with_name("format-1")


@pytest.fixture(scope="module")
def model():
    names = pd.DataFrame({"id": ["1", "2"], "name": ["one", "two"]})
    return kithlab.fit(contacts(), "stacked", rankers=["jaccard", "popularity"], nodes=names)


def edit_index(folder, change):
    index = json.loads((folder / "model.json").read_text())
    change(index)
    (folder / "model.json").write_text(json.dumps(index))


@pytest.mark.parametrize("folder", sorted(FORMAT_1.glob("*/")), ids=lambda folder: folder.name)
def test_a_model_of_format_1_gives_the_lists_that_it_gave(folder):
    """Never write these again. A change that fails here needs a migration."""
    with patch.object(Stacked, "learn", None), patch.object(stacked.Stacked, "learn", None):
        lists = kithlab.load(folder).recommend(top=3)
    expected = pd.read_csv(folder.with_suffix(".csv"), dtype=lists.dtypes.to_dict())
    pd.testing.assert_frame_equal(lists[: len(expected)], expected, rtol=1e-4)


@pytest.mark.parametrize("harm", ["cut", "flip", "delete"])
def test_harm_to_any_file_gets_a_clear_error(model, tmp_path, harm):
    files = sorted(model.save(tmp_path / "whole").iterdir())
    assert {file.suffix for file in files} == {".json", ".parquet", ".arrow"} and len(files) == 5
    for file in files:
        copy, content = shutil.copytree(file.parent, tmp_path / file.stem) / file.name, file.read_bytes()
        half = len(content) // 2
        copy.unlink() if harm == "delete" else copy.write_bytes(
            content[:half] + (b"\xff" + content[half + 1 :]) * (harm == "flip")
        )
        with pytest.raises(kithlab.KithlabError, match=r"is damaged|holds no model"):
            kithlab.load(copy.parent)
        if file.name.startswith("arrays"):
            assert kithlab.load(copy.parent, arrays=False).recommend().equals(model.recommend())


def test_arrays_of_other_code_or_settings_are_not_used(tmp_path):
    folder = kithlab.fit(contacts(), "user_knn", k=3).save(tmp_path / "model")
    edit_index(folder, lambda index: index["methods"]["recommends"]["params"].update(k=30))
    assert kithlab.load(folder).recommend().equals(kithlab.fit(contacts(), "user_knn", k=30).recommend())
    edit_index(folder, lambda index: index.update(format=2))
    with pytest.raises(kithlab.KithlabError, match="from a later kithlab"):
        kithlab.load(folder)


@pytest.mark.parametrize("use", ["beside:Scorer", "this:Scorer", "absent:Scorer"])
def test_a_folder_runs_no_code(model, tmp_path, monkeypatch, use):
    folder = model.save(tmp_path / "model")
    (folder / "beside.py").write_text("import kithlab")
    monkeypatch.syspath_prepend(folder)
    edit_index(folder, lambda index: index["methods"]["recommends"].update(use=use))
    with pytest.raises(kithlab.KithlabError, match=f"needs the class {use}"):
        kithlab.load(folder)
    assert use.partition(":")[0] not in sys.modules


@pytest.mark.parametrize("name", ["os:system", "kithlab.comparing:_run", "kithlab.network.graph:replace"])
def test_arrays_name_only_what_computes(tmp_path, name):
    schema = pa.schema([], metadata={"structure": json.dumps({"$function": name, "$number": 0})})
    pa.ipc.new_file(tmp_path / "arrays", schema).close()
    with pytest.raises(ValueError, match="no part of a model"):
        plain.load(tmp_path / "arrays")


@pytest.mark.parametrize("moves", [0, 1, 2])
def test_a_save_that_is_cut_short_leaves_the_earlier_model(model, tmp_path, moves):
    folder, later, replace = model.save(tmp_path / "model"), kithlab.fit(contacts(seed=1), "jaccard"), Path.replace
    (folder / "notes.txt").write_text("mine")
    steps = iter([replace] * moves)
    with patch.object(Path, "replace", lambda *paths: next(steps)(*paths)), pytest.raises(StopIteration):
        later.save(folder)
    assert kithlab.load(folder).recommend().equals(model.recommend())
    assert kithlab.load(later.save(folder)).recommend().equals(later.recommend())
    assert len(list(folder.iterdir())) == 4 and (folder / "notes.txt").exists() and list(tmp_path.iterdir()) == [folder]


def test_save_refuses_a_folder_that_is_no_model(model, tmp_path):
    (tmp_path / "model.json").write_text('{"mine": 1}')
    for path in tmp_path, tmp_path / "model.json":
        with pytest.raises(kithlab.KithlabError, match="in the way"):
            model.save(path)
    assert (tmp_path / "model.json").read_text() == '{"mine": 1}'


def test_loading_and_asking_import_neither_snakemake_nor_a_learner(model, tmp_path):
    model.save(tmp_path / "model")
    code = "import sys, kithlab; kithlab.load('model').recommend('5', reasons=True); print(*sys.modules)"
    assert not {"snakemake", "lightgbm", "sklearn", "implicit"} & set(
        command("python", "-c", code, cwd=tmp_path).text.split()
    )


def test_a_half_life_keeps_its_length_as_the_log_grows():
    def log(*times):
        return pd.DataFrame(
            {"user": [f"u{time}" for time in times], "item": [f"i{time}" for time in times], "time": times}
        )

    model = kithlab.fit(log(0, 50, 100), "popularity", "items", half_life=0.5).refit(log(0, 50, 100, 150, 200))
    assert list(model.score([("u0", f"i{time}") for time in (200, 150, 100, 50)])) == [1, 0.5, 0.25, 0.125]


def test_refit_keeps_the_combiner_and_the_tables_and_knows_the_new_events(model):
    grown = pd.concat([contacts(), pd.DataFrame({"source": "new", "target": ["3", "4"], "time": 20_000})])
    with patch.object(Stacked, "learn", None):
        later = model.refit(grown)
    lists = later.recommend("new", among=["1", "2", "3"]).sort_values("target")
    assert list(lists["label"]) == ["one", "two"] and lists["score"].any() and "new" not in model.ids
    with pytest.raises(kithlab.KithlabError, match="has times"):
        model.refit(grown.drop(columns="time"))
    with pytest.warns(UserWarning, match="the whole log"):
        model.refit(grown[-50:])


def test_refit_and_score_find_the_columns_that_the_first_log_had(tmp_path):
    log = ratings().set_axis(["a", "b", "quantity"], axis=1).astype(int)
    model = kithlab.fit(log, "item_knn", "items", data={"columns": {"user": 1, "item": 2}}, weighted=True)
    log[["b", "quantity", "a"]].to_csv(tmp_path / "later.csv", index=False)
    for later in log[["b", "a", "quantity"]], tmp_path / "later.csv":
        assert model.refit(later).recommend().equals(model.recommend())
    assert list(model.score(log[["b", "a"]])) == list(model.score(log[["a", "b"]].to_numpy()))
    for lacking in log[["a", "b"]], log[["a", "b"]].set_axis(["user", "item"], axis=1):
        with pytest.raises(kithlab.KithlabError, match=r"quantity|weights"):
            model.refit(lacking)


def test_a_model_of_a_frame_that_was_read_reads_the_next_file_alike(tmp_path):
    ratings().assign(basket=np.arange(1200) // 7).to_csv(file := tmp_path / "log.csv", index=False)
    model = kithlab.fit(kithlab.read(file, "items", columns={"user": "basket"}), "item_knn", "items")
    assert model.refit(file).recommend().equals(model.recommend())


def test_a_model_keeps_its_arrays_when_its_class_is_edited_and_says_so(tmp_path, monkeypatch):
    source = Path(__file__).with_name("own.py").read_text()
    (tmp_path / "edited.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    model = kithlab.fit(contacts(), "edited:Paths")
    model.save(tmp_path / "model")
    (tmp_path / "edited.py").write_text(source.replace("1 / np.sqrt", "np.sqrt"))
    shown = command("kithlab", "recommend", "model", 5, "--top", 1, cwd=tmp_path).text
    assert "has changed since" in shown and str(model.recommend(5)["score"][0])[:8] in shown


def test_the_commands_import_nothing_from_a_models_folder(model, tmp_path):
    folder = model.save(tmp_path / "study/model")
    for file in folder / "cffi.py", folder.parent / "mine.py":
        file.write_text("import kithlab; print('it ran')")
    assert "it ran" not in command("kithlab", "recommend", ".", 5, cwd=folder).text
    edit_index(folder, lambda index: index["popular"].update(use="mine:Scorer"))
    assert "needs the class" in command("kithlab", "recommend", ".", 5, cwd=folder.parent, check=False).text


def test_a_stack_of_ratings_keeps_each_ids_coordinates_when_the_codes_shift():
    log = ratings(200, 100, 9000)
    model = kithlab.fit(log, "stacked", "ratings", predictors=["global_mean", "user_mean"])
    later = model.refit(pd.concat([log, pd.DataFrame({"user": ["!"], "item": ["!"], "rating": [3]})]))
    assert np.ptp(model.predict([("1", item) for item in range(100)])) > 0.5
    assert np.abs(later.predict(log) - model.predict(log)).mean() < 0.005
