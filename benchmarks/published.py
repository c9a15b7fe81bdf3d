"""Default studies on the field's own benchmarks. Each figure is worked out again here, from what the study wrote."""

import json
import subprocess

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score

import kithlab
from benchmarks.datasets import real
from benchmarks.measuring import BIN, run_study, seconds, workplace

ENDS = ["source", "target"]
LEAVE_LAST_OUT = {"method": "last", "validation": 1, "test": 1, "refit": False}


class Study:
    def __init__(self, folder, study):
        self.seconds, self.memory = run_study(folder, study)
        self.results = folder / "results" / "study"
        self.summary = json.loads((self.results / "summary.json").read_text())
        self.board = pd.read_csv(self.results / "leaderboard.csv", index_col="algorithm")
        self.winner = self.summary["winner"]

    def figures(self, truth, k, label=None):
        """By user, from the written lists. Their means must be the leaderboard's."""
        label = label or self.winner
        found = by_user(pd.read_parquet(self.results / "predictions" / f"{label}.parquet"), truth, k)
        np.testing.assert_allclose(found.mean(), [self.board.loc[label, f"{name}@{k}"] for name in found], rtol=1e-5)
        return found


def as_pairs(frame):
    return frame.rename(columns=dict(zip(frame.columns[:2], ENDS, strict=True))).astype(dict.fromkeys(ENDS, "str"))


def by_user(lists, truth, k):
    hits, wanted = as_pairs(lists).query("rank <= @k").merge(truth[ENDS]), truth.groupby("source").size()
    count, gain = (
        values.groupby(hits["source"]).sum().reindex(wanted.index, fill_value=0)
        for values in (hits["rank"] > 0, 1 / np.log2(hits["rank"] + 1))
    )
    ideal = np.cumsum(1 / np.log2(np.arange(2, k + 2)))[wanted.clip(upper=k) - 1]
    return pd.DataFrame({"precision": count / k, "recall": count / wanted, "ndcg": gain / ideal})


def without(pairs, others):
    return pairs[~pd.MultiIndex.from_frame(pairs[ENDS]).isin(pd.MultiIndex.from_frame(others[ENDS]))]


def between_known(pairs, seen, network):
    sources, targets = (pd.concat([seen["source"], seen["target"]]),) * 2 if network else (seen[end] for end in ENDS)
    return pairs[pairs["source"].isin(sources) & pairs["target"].isin(targets)]


def row(data, names, figures, published, targets, studies, digits=4):
    met = all(figure >= target for figure, target in zip(figures, targets, strict=True))
    return (
        f"{data}: {names}",
        " / ".join(f"{figure:.{digits}f}" for figure in figures),
        published,
        " / ".join(f"{target:g}" for target in targets) + ", missed" * (not met),
        ", ".join(f"`{winner}`" for winner in dict.fromkeys(each.winner for each in studies)),
        f"{seconds(max(each.seconds for each in studies))}, {max(each.memory for each in studies):.1f} GB",
    )


def next_item(name, tags, published, targets):
    log, table = real(f"{name}/events.csv.gz"), {"items": real(f"{name}/items.csv.gz")} if tags else {}
    events = as_pairs(pd.read_csv(log)).sort_values("time")
    last = events.groupby("source").tail(1)
    judged = last if tags else between_known(last, events.drop(last.index), network=False)
    with workplace(f"{name} {tags}") as folder:
        study = Study(folder, {"task": "items", "data": log, "split": LEAVE_LAST_OUT} | table)
        # As published, a user whose last item nobody had before counts too, as a miss.
        figures = study.figures(judged, 10).sum() / len(last)
    data = f"{name}, {'with' if tags else 'no'} tags"
    return row(data, "HR@10 / nDCG@10", figures[["recall", "ndcg"]], published, targets, [study])


def gowalla():
    split = {"method": "given", "test": real("gowalla/test.csv.gz")}
    with workplace("gowalla") as folder:
        study = Study(folder, {"task": "items", "data": real("gowalla/train.csv.gz"), "split": split, "cutoffs": [20]})
        figures = study.figures(as_pairs(pd.read_csv(split["test"])), 20).mean()
    return row("gowalla", "Recall@20 / nDCG@20", figures[["recall", "ndcg"]], "0.194 / 0.162", (0.2, 0.163), [study])


def any_pair(name, published, target):
    areas, studies = [], []
    for number, parts in pd.read_csv(real(f"seal/{name}.csv.gz"), dtype=str).groupby("split"):
        with workplace(f"{name} {number}") as folder:
            for part, pairs in parts.groupby("part"):
                pairs[ENDS].to_csv(folder / f"{part}.csv", index=False)
            split = {"method": "given", "test": "test.csv", "negatives": "negative.csv"}
            studies.append(study := Study(folder, {"task": "links", "data": "train.csv", "split": split}))
            written = pd.read_parquet(study.results / "pairs" / f"{study.winner}.parquet")
        scores = {frozenset(ends): score for *ends, score in written[[*ENDS, "score"]].itertuples(index=False)}
        asked = parts.query("part != 'train'")
        areas.append(roc_auc_score(asked["part"] == "test", [scores[frozenset(ends)] for ends in asked[ENDS].values]))
        np.testing.assert_allclose(areas[-1], study.board["auc"].iloc[0], atol=2e-3)
    return row(name, "AUC × 100, mean of five splits", [100 * np.mean(areas)], published, [target], studies, 2)


def twitter():
    files = [real(f"twitter/{part}.txt.gz") for part in ("train", "test")]
    train, test = (as_pairs(pd.read_csv(file, sep="\t", header=None)) for file in files)
    linked = pd.concat([train, train.rename(columns=dict(zip(ENDS, ENDS[::-1], strict=True)))])
    truth = without(between_known(test.query("source != target"), train, network=True), linked)
    with workplace("twitter") as folder:
        study = Study(folder, {"task": "contacts", "data": files[0], "split": {"method": "given", "test": files[1]}})
        figures = study.figures(truth, 10).mean()
    return row("twitter", "P@10 / nDCG@10", figures[["precision", "ndcg"]], "0.082 / 0.139", (0.098, 0.168), [study])


def repeats(name, task, data, target):
    events = as_pairs(kithlab.read(task=task, **data))
    events = events if task == "items" else events.query("source != target")
    with workplace(f"{name} repeats") as folder:
        study = Study(folder, {"task": task, "data": data, "repeats": True, "select": "ndcg@10"})
        later = events["time"] >= pd.Timestamp(study.summary["split"]["test_from"])
        before, after = (
            part.assign(weight=part.get("weight", 1)).groupby(ENDS, as_index=False)["weight"].sum()
            for part in (events[~later], events[later])
        )
        truth = between_known(after.query("weight > 0"), before.query("weight > 0"), network=task != "items")
        truth = without(truth, before.query("weight <= 0"))
        ours, *simple = (
            study.figures(truth, 10, each)["ndcg"].mean() for each in (None, "most_frequent", "most_recent")
        )
    names = f"nDCG@10 of {ours:.3f}, over {max(simple):.3f}"
    return row(f"{name} with repeats", names, [ours / max(simple)], "", [target], [study], 2)


def new_items():
    events, table = as_pairs(pd.read_csv(real("beauty/events.csv.gz"))), real("beauty/items.csv.gz")
    tags = pd.read_csv(table, dtype=str).set_index("item")["tags"]
    new = tags.sample(frac=0.1, random_state=0).index
    seen = events[~events["target"].isin(new)]
    truth = events[events["target"].isin(new) & events["source"].isin(seen["source"])]
    with workplace("new items") as folder:
        seen.set_axis(["user", "item", "time"], axis=1).to_csv(folder / "log.csv", index=False)
        new.to_frame().to_csv(folder / "new.csv", index=False)
        study = Study(folder, {"task": "items", "data": "log.csv", "items": table, "split": LEAVE_LAST_OUT})
        with (folder / "lists.csv").open("w") as file:
            subprocess.run(
                [BIN / "kithlab", "recommend", study.results, "--among", folder / "new.csv"], stdout=file, check=True
            )
        ours = by_user(pd.read_csv(folder / "lists.csv"), truth, 10)["recall"].mean()

    vectors = TfidfVectorizer(token_pattern=r"[^|]+").fit_transform(tags)
    cosines = pd.DataFrame((vectors @ vectors[tags.index.get_indexer(new)].T).toarray(), tags.index, new)
    lists = [
        pd.DataFrame({"source": user, "target": cosines.loc[own].sum().nlargest(10).index, "rank": range(1, 11)})
        for user, own in seen[seen["source"].isin(truth["source"])].groupby("source")["target"]
    ]
    plain = by_user(pd.concat(lists), truth, 10)["recall"].mean()
    names = f"recall@10 of {ours:.3f} among them, over tf-idf's {plain:.3f}"
    return row("beauty's new items", names, [ours / plain], "", [1], [study], 2)


def table():
    yield "data and figure", "kithlab", "best published", "target", "winner", "longest study"
    yield next_item("beauty", False, "0.104 / 0.061", (0.106, 0.066))
    yield next_item("beauty", True, "", (0.115, 0.071))
    yield next_item("toys", True, "0.097 / 0.058", (0.128, 0.083))
    yield gowalla()
    for network in ("USAir", "96.6", 98.3), ("PB", "94.7", 95.8), ("Yeast", "97.9", 98.4), ("Power", "87.6", 94.5):
        yield any_pair(*network)
    yield twitter()
    yield repeats("CollegeMsg", "contacts", {"name": "collegemsg"}, 1.15)
    yield repeats("mathoverflow", "contacts", {"path": real("mathoverflow/sx-mathoverflow.txt.gz")}, 1.15)
    yield repeats("company-mail", "contacts", {"path": real("company-mail/out.radoslaw_email.gz")}, 1)
    yield repeats("online-retail", "items", {"path": real("online-retail/invoices.csv.gz")}, 1)
    yield new_items()
