"""What a job will need, estimated from the data's size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from kithlab.config.protocol import WINDOW_LINKS, default_top
from kithlab.errors import KithlabError
from kithlab.study.plan import Contest, Plan

_MOST_THREADS = 8
_INTERPRETER = 450e6
# A combiner's library and its sample of a pool.
_LEARNER_BYTES = 300e6
_WORK_PER_RANGE = 1.2e12


@dataclass(frozen=True)
class Cost:
    threads: int
    mem_mb: int
    runtime: int
    """Minutes, with room to spare: a scheduler kills a job that outlasts it."""


DRAWING = Cost(1, 1000, 15)


def holding(contest: Contest, work: float = 0, memory: float = 0, parallel: bool = False) -> Cost:
    """Of a job that holds the data, with this much work (ns) and memory (bytes) on top."""
    links = contest.facts.links
    threads = _MOST_THREADS if parallel and (contest.facts.large or work > 4e10) else 1
    minutes = 4 * (work + 3000 * links * contest.protocol.folds) / 6e10
    return Cost(threads, math.ceil((_INTERPRETER + 200 * links + memory) / 1e6), 10 + math.ceil(minutes))


def _listed(contest: Contest, per_user: int) -> float:
    """The pairs in one algorithm's lists."""
    facts, protocol = contest.facts, contest.protocol
    if protocol.overall:
        return min(protocol.top or default_top(facts.links), facts.sources * facts.targets)
    return 0 if protocol.task == "ratings" else facts.sources * min(per_user, facts.targets)


def _works(contest: Contest, label: str) -> list[float]:
    """Of each setting, over all folds and stages."""
    exams = contest.protocol.folds * (len(contest.protocol.stages) + 2 * contest.rules.choose_on_windows)
    return [setting.work(contest.facts) * exams for setting in contest.entries[label].sweep.settings]


def _model(contest: Contest, label: str) -> float:
    return float(max(setting.memory(contest.facts) for setting in contest.entries[label].sweep.settings))


def ranges(contest: Contest, label: str) -> range:
    """The ranges of users that one algorithm's scoring is split into; none if it takes one job."""
    entry, works = contest.entries[label], _works(contest, label)
    parts = contest.shards or min(math.ceil((sum(works) + max(works)) / _WORK_PER_RANGE), 64)
    # In these cases each step needs the figures of all users from the step before.
    together = entry.combines or entry.sweep.staged_by or contest.protocol.every_auc or contest.protocol.negatives
    return range(0 if parts < 2 or together else parts)


def scoring(contest: Contest, label: str) -> Cost:
    if members := contest.entries[label].members:
        return _combining(contest, len(members), ())
    works, memory = _works(contest, label), 50 * _listed(contest, contest.protocol.top or 0) + _model(contest, label)
    work = (sum(works) + max(works)) / max(len(ranges(contest, label)), 1)
    return holding(contest, work, memory, contest.facts.large or len(contest.entries) == 1)


def tuning(contest: Contest) -> Cost:
    swept = [label for label in contest.pooled if len(contest.entries[label].sweep.settings) > 1]
    work = sum(sum(_works(contest, label)) for label in swept) / len(contest.protocol.stages)
    memory = 50 * _listed(contest, max(contest.protocol.cutoffs)) + max(
        (_model(contest, each) for each in swept), default=0
    )
    return holding(contest, work, memory, parallel=True)


def pooling(contest: Contest) -> Cost:
    return _combining(contest, len(contest.pooled), contest.pooled, learns=False)


def refitting(plan: Plan) -> Cost:
    """Of fitting the winner, which is not known yet."""
    costs = (_combining(contest, len(contest.pooled), contest.plain) for contest in plan.contests.values())
    return max(costs, key=lambda cost: cost.mem_mb)


def _combining(contest: Contest, members: int, fitted: Sequence[str], learns: bool = True) -> Cost:
    """Of a job that holds a pool of so many members, and fits these."""
    facts, ratings = contest.facts, contest.protocol.task == "ratings"
    depth = contest.protocol.depth_for(len(contest.pooled))
    pairs = min(0.6 * members * _listed(contest, depth), facts.sources * facts.targets)
    pool = facts.links * (60 + 8 * members) * (members > 0) if ratings else pairs * (60 + 4 * members)
    work = sum(max(_works(contest, label)) for label in fitted) + 100 * pool * contest.protocol.folds
    if learns and not ratings:
        # Validation's pool and the windows' are held too, each with little but its members' scores.
        sampled = min(WINDOW_LINKS / facts.sources, 1)
        sampled = 1 if contest.protocol.overall or contest.protocol.any_pair else sampled
        pool += (1 + contest.rules.windows * sampled) * pairs * (16 + 4 * members)
    pool += _LEARNER_BYTES * (members > 0 and not ratings)
    # A fitted model is far smaller than the most that fitting it takes.
    models = max((_model(contest, label) for label in fitted), default=0)
    return holding(contest, work, max(pool, models) + min(pool, models) / 2, parallel=True)


def refuse_what_cannot_fit(plan: Plan, memory_mb: int | None) -> None:
    own = "Lower its size, if it has one (max_nodes, factors, k, keep), or the study's `top`, or take it out"
    jobs = [
        (f"{each.place}.{label}", scoring(each, label), own)
        for each in plan.contests.values()
        for label in each.entries
    ]
    jobs.append((plan.main.name, refitting(plan), "Use less data, fewer algorithms or a lower `top`"))
    for place, cost, cure in jobs:
        if memory_mb and cost.mem_mb > memory_mb:
            raise KithlabError(
                f"{place}: needs about {cost.mem_mb:,} MB, but {memory_mb:,} MB are available. {cure}; "
                f"or give the run more with --resources mem_mb={max(cost.mem_mb for _, cost, _ in jobs)}"
            )
