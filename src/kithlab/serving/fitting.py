"""A blueprint, fitted on a whole log."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from kithlab.base.arrays import FloatArray
from kithlab.config.algorithm import Lesson
from kithlab.config.model import Study
from kithlab.config.protocol import Protocol
from kithlab.data.dataset import Dataset
from kithlab.data.ingest import facts_of
from kithlab.data.splitting import Splitter
from kithlab.errors import KithlabError
from kithlab.network.fusion.pool import Pool
from kithlab.network.graph import Graph
from kithlab.network.listing import Candidates, Request
from kithlab.network.scorers.base import Scorer, listed
from kithlab.network.scorers.content import Content
from kithlab.network.scorers.knn import cosine
from kithlab.network.scores import ByTarget, Product, Scores
from kithlab.ratings.matrix import Ratings
from kithlab.serving.blueprint import Blueprint
from kithlab.serving.lister import Lister
from kithlab.serving.voices import RatedVoice, Voice
from kithlab.study.entries import AFFORDABLE_WORK
from kithlab.study.exams import NothingToJudge, as_links, exams, liked
from kithlab.study.plan import resolve
from kithlab.study.predictions import Predictions
from kithlab.study.task import Model, Recipe, task_of
from kithlab.study.unseen import BestPredictor

# Whoever has no link is listed too, after all who have one.
_LEAST_POPULAR = 1e-15
PREDICTING = Predictions(Protocol("ratings", 1, [], [], []), 1)


class Fitted:
    """`parts` holds, by name, all that took fitting. Only those that it lacks are fitted."""

    def __init__(self, blueprint: Blueprint, dataset: Dataset, parts: dict[str, Any], threads: int) -> None:
        self.dataset, self.parts, self.threads, self.blueprint = dataset, parts, threads, blueprint
        self.graph: Graph = self._part("graph", self._graph)
        lister, predictor = self._taught("lister", blueprint.lister), self._taught("predictor", blueprint.predictor)
        unit = blueprint.time_unit or (None if self.graph.links.last is None else float(np.ptp(self.graph.span)))
        self.blueprint = replace(blueprint, lister=lister, predictor=predictor, time_unit=unit)
        self.candidates, self.overall = Candidates.of(self.graph), blueprint.task == "links"

        popular = self._part("popular", lambda: blueprint.popular.fit(self.graph, threads).values.clip(_LEAST_POPULAR))
        self.spares = [self._voice(*each) for each in self._part("spares", self._for_the_new)]
        self.spares.append(self._voice(*self._by_popularity(popular)))
        if predictor:
            self.ratings: Ratings = self._part("ratings", lambda: Ratings.seen_in(dataset.whole(), spare=True))
            self.predictor = Model(self._models("predictor", predictor, self.ratings), predictor.fused)
        self.lister = self._lister(lister) if lister else self._by_predictor()

    def _part(self, name: str, make: Callable[[], Any]) -> Any:
        if name not in self.parts:
            self.parts[name] = make()
        return self.parts[name]

    @cached_property
    def _described(self) -> Dataset:
        """With ids for those who are only in a table."""
        return self.dataset.with_tables(self.dataset.tables)

    def _by_popularity(self, values: FloatArray) -> tuple[Scorer, Scores]:
        return self.blueprint.popular, ByTarget.of(values, values if self.overall else None)

    def _for_the_new(self) -> list[tuple[Scorer, Scores]]:
        """Whatever the method, attributes speak for those who have no event. New targets follow the popular ones."""
        if self.graph.terms is None or not self.graph.new.any():
            return []
        facts, known = (
            facts_of(self._described, self.blueprint.task),
            self._by_popularity(self.parts["popular"] * ~self.graph.new),
        )
        peers, history = (
            [(each, each.fit(self.graph, self.threads))]
            if not each.obstacle(facts) and each.work(facts) < AFFORDABLE_WORK
            else []
            for each in (Content(by="peers"), Content())
        )
        return [*peers, known, *history]

    def _graph(self) -> Graph:
        plan = self.blueprint
        graph = Graph.seen_in(as_links(self._described.whole()), plan.keep_unseen, plan.exclude_followers)
        if not len(graph.links):
            raise KithlabError(
                f"{self.dataset.files[0]}: no pair weighs more than 0, so there is no link to learn from"
            )
        return replace(graph, time_unit=plan.time_unit)

    def _models(self, role: str, recipe: Recipe, train: Any) -> list[Any]:
        return [
            self._part(f"{role} {place}", lambda: setting.fit(train, self.threads))  # noqa: B023
            for place, setting in enumerate(recipe.members or [recipe.setting])
        ]

    def _voice(self, setting: Scorer, scores: Any) -> Voice:
        return Voice(setting, scores, self.graph, self.candidates, self.overall and not self.graph.directed)

    def _lister(self, recipe: Recipe) -> Lister:
        models, plan = self._models("lister", recipe, self.graph), self.blueprint
        voices = list(map(self._voice, recipe.members or [recipe.setting], models))

        def whole() -> tuple[Pool, Any]:
            rankers = [voice.overall for voice in voices]
            pool = Pool.of(rankers, self.graph, Request(plan.top), True, plan.top, self.threads)
            return pool, recipe.fused(pool, self.threads)

        pooled = self._part("pool", whole) if recipe.members and self.overall else None
        return Lister(self.graph, voices, self.spares, recipe.fused, plan.lead, plan.depth, pooled)

    def _by_predictor(self) -> Lister:
        shortlist = BestPredictor.shortlist_for(self.predictor.fused is not None, self.graph, self.blueprint.top)
        setting = BestPredictor(algorithm="", shortlist=shortlist)
        model = self._part("lists", lambda: setting.lister(self.predictor, PREDICTING, self.ratings, self.graph))
        rated = model.fused or model.fitted[0].rows.args[0]
        voice = RatedVoice(setting, model.fitted[0], self.graph, self.candidates, rated=rated)
        return Lister(self.graph, [voice], self.spares, model.fused, 0, model.depth or 0)

    @cached_property
    def alike(self) -> Lister:
        anyone = replace(Candidates.anyone(self.graph), targets=self.graph.targets)
        settings = [_Alike(), *[_AlikeInAttributes(by="profile")] * (self.graph.terms is not None)]
        first, *spares = (Voice(each, each.fit(self.graph, 1), self.graph, anyone) for each in settings)
        popular = Voice(self.blueprint.popular, ByTarget.of(self.parts["popular"]), self.graph, anyone)
        return Lister(self.graph, [first], [*spares, popular])

    def _taught(self, role: str, recipe: Recipe | None) -> Recipe | None:
        """A combiner that has learned nothing yet learns from the periods that a default study would hold out."""
        if not recipe or not recipe.members or recipe.fused is not None:
            return recipe
        dataset, stated = self._described, self.blueprint
        keys = {
            "task": stated.task,
            "data": "",
            "repeats": dataset.repeats,
            "select": "auc" if stated.any_pair else None,
        }
        study = Study.model_validate(keys)
        plan = resolve("model", study, dataset.ids.seed, facts_of(dataset, stated.task))
        contest = plan.lists if role == "lister" and plan.lists else plan.main
        rules = replace(contest.rules, exclude_followers=stated.exclude_followers, keep_unseen=stated.keep_unseen)
        task = task_of(replace(contest.protocol, auc=stated.any_pair, top=stated.top), self.threads)
        folds = Splitter(dataset, plan.split).folds(1, rules.windows, rules.any_pair) if recipe.setting.learns else ()
        lessons: list[Lesson] = []
        for fold in sorted(folds, key=lambda each: each.span[::-1]):
            if dataset.scale and role == "lister":
                fold = liked(
                    fold, dataset.scale.like_threshold if stated.like_threshold is None else stated.like_threshold
                )
            with suppress(NothingToJudge):
                for _, exam, _ in exams([fold], rules):
                    lessons.append(
                        task.lesson(exam, task.pool(exam, recipe.fit(exam.train, self.threads).fitted, stated.depth))
                    )
        return replace(recipe, fused=recipe.setting.learn(lessons, self.threads))


class _Alike(Scorer):
    """The cosine of two items' users, or of two people's contacts."""

    def fit(self, graph: Graph, threads: int) -> Product:
        if graph.items is None:
            return cosine(graph.adjacency("und"), graph.adjacency("und"))
        return cosine(graph.adjacency("in"), graph.adjacency("out"))

    def reason(self, graph: Graph, count: int) -> str:
        return listed(count, "shared contact") if graph.items is None else f"{count} user{'s' * (count != 1)} had both"


class _AlikeInAttributes(Content):
    def reason(self, graph: Graph, count: int) -> str:
        return "their attributes are alike"
