"""From a config's `algorithms` to checked sweeps."""

from dataclasses import dataclass, replace
from typing import Any

from kithlab.config.algorithm import Algorithm, Combiner, Facts, Sweep, Task, as_grid, expand
from kithlab.config.protocol import Protocol
from kithlab.config.registry import find
from kithlab.errors import KithlabError, unknown

# Nanoseconds for one fit and its scoring. A default that would take longer is left out.
AFFORDABLE_WORK = 6e10


@dataclass(frozen=True)
class Entry:
    use: str
    sweep: Sweep
    members: tuple[str, ...] = ()
    """For a combiner, the labels that it combines."""

    @property
    def combines(self) -> bool:
        return issubclass(self.sweep.algorithm, Combiner)

    @property
    def tried(self) -> dict[str, list[Any]]:
        """The values of each parameter, checked. A class of the user's own may hold anything, so it shows none."""
        settings = [] if ":" in self.use else [setting.model_dump(mode="json") for setting in self.sweep.settings]
        names = () if not settings else set(settings[0]) - {getattr(self.sweep.algorithm, "members_field", "")}
        values = {name: list(dict.fromkeys(each[name] for each in settings)) for name in sorted(names)}
        return values | {"use": [self.use], "members": list(self.members), "staged": [self.sweep.staged_by]}


def stated_entry(label: str, stated: dict[str, Any] | None, task: Task, place: str, select: list[str]) -> Entry:
    """Checks all that can be checked without the data."""
    params = dict(stated or {})
    use, staged = params.pop("use", label), params.pop("staged", False)
    try:
        path, algorithm = find(str(use), task)
    except KithlabError as error:
        hint = "" if "use" in (stated or {}) else ". A label of your own needs `use: NAME`"
        raise KithlabError(f"{place}: {error}{hint}") from None
    if staged and not algorithm.search_steps:
        raise KithlabError(f"{place}.staged: {use} has no staged search")
    if isinstance(staged, str) and staged not in select:
        raise KithlabError(f"{place}.staged: {unknown('selecting metric', staged, select)}")
    sweep = Sweep(
        path, as_grid(algorithm, params), staged if isinstance(staged, str) else select[0] if staged else None
    )
    expand(algorithm, sweep.grid, place)
    return Entry(use, sweep)


def resolve_entries(
    stated: dict[str, Any], by_default: bool, facts: Facts, protocol: Protocol, place: str, pools: int = 1
) -> tuple[dict[str, Entry], list[str]]:
    """The entries to run, and a note for each default that is left out for its cost or the protocol."""
    entries, notes, dear = {}, [], []
    for label, params in stated.items():
        entry = stated_entry(label, params, facts.task, f"{place}.{label}", protocol.select)
        thinned = False
        if not entry.sweep.grid:
            swept = replace(entry.sweep, grid=entry.sweep.algorithm.default_sweep(facts))
            works = [setting.work(facts) for setting in swept.settings]
            thinned = len(works) > 1 and sum(works) > AFFORDABLE_WORK
            entry = entry if thinned else replace(entry, sweep=swept)
        settings: list[Algorithm] = entry.sweep.settings
        misfit = next(filter(None, (setting.obstacle(facts) for setting in settings)), None)
        obstacle = misfit or _protocol_obstacle(entry, protocol)
        if obstacle and not by_default:
            raise KithlabError(f"{place}.{label}: {obstacle}; take it out, or change that")
        work = max(setting.work(facts) for setting in settings)
        if by_default and not obstacle and not entry.combines and work > AFFORDABLE_WORK:
            obstacle = f"one fit would take some {work / 1e9:,.0f} core-seconds on this data; name it to run it"
        if not obstacle:
            entries[label] = entry
            dear += [label] * (by_default and not entry.combines and work * pools > AFFORDABLE_WORK)
            notes += [f"Left out the sweep of {label}, for its cost; its default setting runs."] * thinned
        elif not misfit:
            notes.append(f"Left out {label}: {obstacle}.")
    plain = [label for label, entry in entries.items() if not entry.combines]
    usual = [label for label in plain if entries[label].use != "random"]
    if dear := [label for label in usual if label in dear and len(plain) < len(entries)]:
        usual = [label for label in usual if label not in dear]
        notes.append(f"The combiners leave out {', '.join(dear)}, for the cost of a fit in every window.")
    for label, entry in entries.items():
        if entry.combines:
            field = entry.sweep.algorithm.members_field
            if by_default and field in entry.sweep.grid:
                # A default may name a ranker that was left out.
                present = [name for name in entry.sweep.grid[field][0] if name in plain]
                entry = replace(entry, sweep=replace(entry.sweep, grid=entry.sweep.grid | {field: [present]}))
            entries[label] = replace(entry, members=_members(entry, plain, usual, f"{place}.{label}"))
    return entries, notes


def _protocol_obstacle(entry: Entry, protocol: Protocol) -> str | None:
    if entry.combines and entry.sweep.algorithm.learns and not protocol.validated:
        return "it learns from the periods up to validation, and split.validation is 0, so it cannot run"
    if entry.combines and protocol.any_pair and not entry.sweep.algorithm.scores_any_pair:
        return f"it only merges lists, so it cannot be selected by {protocol.select[0]}"
    return None


def _members(entry: Entry, plain: list[str], usual: list[str], place: str) -> tuple[str, ...]:
    field = entry.sweep.algorithm.members_field
    members = getattr(entry.sweep.settings[0], field)
    for member in members or ():
        if member not in plain:
            raise KithlabError(f"{place}.{field}: {unknown('label', member, plain)}")
    if not (members := usual if members is None else members):
        raise KithlabError(f"{place}: there is nothing to combine; add other algorithms to the study")
    return tuple(dict.fromkeys(members))
