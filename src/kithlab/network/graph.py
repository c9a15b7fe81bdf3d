"""The network that a scorer is fitted on."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pyarrow as pa
from scipy import sparse

from kithlab.base.arrays import BoolArray, FloatArray, HashArray, IntArray, Sparse
from kithlab.base.pairs import order_by, oriented, pair_ends, pair_keys, run_starts
from kithlab.data.attributes import by_node, terms_by_code
from kithlab.data.dataset import FINAL, Events, Fold
from kithlab.errors import KithlabError

Orientation = Literal["out", "in", "und", "mutual"]
REVERSED: dict[Orientation, Orientation] = {"out": "in", "in": "out", "und": "und", "mutual": "mutual"}

# A link never fades to nothing: products of three faded links must stay above float32's zero.
_FAINTEST = 1e-10


@dataclass(frozen=True)
class Links:
    """Distinct links, each with its summed weight and the times of its first and last event."""

    source: IntArray
    target: IntArray
    weight: FloatArray
    first: FloatArray | None = None
    last: FloatArray | None = None
    wanted: BoolArray | None = None
    """Which have an event of a type that is to be predicted, if not all do."""

    @classmethod
    def with_foes(cls, events: Events, directed: bool) -> tuple[Self, Self]:
        """Merge repeated pairs and drop self-loops. The pairs that weigh 0 or less are no links, and come second."""
        (source, target), weight, time = oriented(events.first, events.second, directed), events.value, events.time
        keys = pair_keys(source, target)
        if weight is None and time is None and events.wanted is None:
            # With nothing to carry along, the keys themselves are sorted, which is several times faster.
            keys = np.sort(keys[source != target])
            starts = run_starts(keys)
            pairs = cls(*pair_ends(keys[starts]), np.diff(starts, append=len(keys)).astype(np.float64))
            return pairs, pairs.take(slice(0))
        # Fractions must be added in one order, whatever the order of the rows.
        order = order_by(keys, weight) if weight is not None and (weight % 1).any() else np.argsort(keys)
        order = order[(source != target)[order]]
        starts = run_starts(keys[order])
        weight = np.ones(len(order)) if weight is None else weight[order].astype(np.float64)
        pairs = cls(source[order[starts]], target[order[starts]], np.add.reduceat(weight, starts))
        if events.wanted is not None:
            pairs = replace(pairs, wanted=np.logical_or.reduceat(events.wanted[order] & (weight > 0), starts))
        if time is not None:
            # An event that speaks against a link does not make it fresh.
            time = np.where(weight > 0, time[order], np.nan)
            pairs = replace(pairs, first=np.fmin.reduceat(time, starts), last=np.fmax.reduceat(time, starts))
        # 0.1 + 0.2 − 0.3 is no link.
        linked = pairs.weight > 1e-9 * np.add.reduceat(abs(weight), starts)
        return pairs.take(linked), pairs.take(~linked)

    def take(self, kept: BoolArray | slice) -> Self:
        return replace(self, **{name: column[kept] for name, column in vars(self).items() if column is not None})

    def among(self, local: IntArray) -> Self:
        """The pairs of nodes that have one of these `local_codes`, in those codes."""
        pairs = replace(self, source=local[self.source], target=local[self.target])
        known = (pairs.source >= 0) & (pairs.target >= 0)
        return pairs if known.all() else pairs.take(known)

    def __len__(self) -> int:
        return len(self.source)


def matrix_of(source: IntArray, target: IntArray, values: FloatArray, size: int) -> Sparse:
    """A square matrix of distinct pairs, with sorted rows, by two counting sorts."""
    pairs = sparse.coo_array((values, (source, target)), shape=(size, size))
    # This spares the search for repeats, which would sort by comparison.
    pairs.has_canonical_format = True
    return pairs.tocsc().tocsr()


def pattern_of(source: IntArray, target: IntArray, size: int) -> Sparse:
    """`matrix_of` with ones. With no values to carry along, one vectorised sort is faster."""
    shift = size.bit_length()
    kind: Any = np.uint32 if 2 * shift <= 32 else np.int64
    keys = np.sort((source.astype(kind) << shift) | target.astype(kind))
    starts = np.searchsorted(keys, np.arange(size + 1, dtype=kind) << shift).astype(np.int32)
    return sparse.csr_array((np.ones(len(keys)), (keys & (2**shift - 1)).astype(np.int32), starts), shape=(size, size))


def entry_rows(matrix: Sparse) -> IntArray:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def scaled(matrix: Sparse, rows: FloatArray | None = None, columns: FloatArray | None = None) -> Sparse:
    """diag(rows) · matrix · diag(columns)."""
    values = matrix.data if rows is None else matrix.data * np.repeat(rows, np.diff(matrix.indptr))
    values = values if columns is None else values * columns[matrix.indices]
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def inverse(values: FloatArray) -> FloatArray:
    """1 / values, and 1 where a value is 0: a node without links, which no path crosses."""
    return 1 / np.where(values > 0, values, 1)


@dataclass(frozen=True)
class Graph:
    """Training links between nodes numbered from the most linked down, items before users.

    That order keeps the nodes that most paths reach close together in memory, and brings the best
    candidates early.
    """

    links: Links
    foes: Sparse
    """Row u holds those with whom u's events weigh 0 or less. They are no evidence, and no candidates."""
    nodes: IntArray
    """Each node's code in the whole study."""
    hashes: HashArray
    """Each node's seeded hash."""
    directed: bool
    items: int | None = None
    """In bipartite data, how many of the first nodes are items."""
    exclude_followers: bool = True
    ids: pa.Array = None
    """Each node's id in the user's data, as text."""
    fold: int = 0
    stage: str = FINAL
    attributes: dict[str, pa.Array] = field(default_factory=dict)
    """Each column of the study's tables as text, with a row for each node."""
    time_unit: float | None = None
    """What ages are shares of; by default the span of these links."""
    terms: Sparse | None = None
    """The attributes that scorers can use: a row for each node, and a column for each tag, word or band of numbers."""
    repeats: bool = False
    events: Events | None = None
    """Where linked pairs can be candidates, the single events that speak for a link."""
    later: "Graph | None" = None
    """Under `refit: false`, the same nodes with the validation links too."""
    _matrices: dict[tuple[Orientation, bool, float | None], Sparse] = field(
        default_factory=dict, init=False, repr=False
    )

    @classmethod
    def seen_in(cls, fold: Fold, keep_unseen: bool = False, exclude_followers: bool = True) -> Self:
        seen, ids, directed, hashes = fold.seen, fold.seen.ids, fold.seen.directed, fold.seen.ids.hashes
        logs = [seen.events] if fold.since is None else [seen.events, seen.events.followed_by(fold.since)]
        merged = [Links.with_foes(events, directed) for events in logs]
        is_item = None if ids.users is None else np.arange(len(hashes)) >= ids.users
        degrees = [sum(np.bincount(end, minlength=len(hashes)) for end in (a.source, a.target)) for a, _ in merged]
        degree, known = np.asarray(degrees[0]), np.asarray(sum(degrees)) > 0
        if (terms := terms_by_code(seen.tables, ids.text, ids.users)) is not None and not seen.scale:
            known |= np.diff(terms.indptr) > 0
        nodes = np.argsort(hashes)
        # One integer key sorts several times faster than three keys in turn.
        standing = degree if is_item is None else degree + is_item * (degree.max() + 1)
        nodes = nodes[np.argsort(pair_keys(-standing[nodes], np.arange(len(nodes))))]
        nodes = (nodes if keep_unseen else nodes[known[nodes]]).astype(np.int32)
        local, text = local_codes(nodes, len(hashes)), ids.text.take(nodes)
        items = None if is_item is None else int(is_item[nodes].sum())
        shared: dict[str, Any] = {"nodes": nodes, "hashes": hashes[nodes], "directed": directed, "items": items}
        shared |= {"exclude_followers": exclude_followers and not seen.repeats, "repeats": seen.repeats}
        shared |= {"ids": text, "fold": fold.number, "stage": fold.stage}
        shared |= {"attributes": by_node(seen.tables, text, items), "terms": None if terms is None else terms[nodes]}
        graph = None
        for events, (links, foes) in zip(logs[::-1], merged[::-1], strict=True):
            foes = foes.among(local)
            barred = pattern_of(foes.source, foes.target, len(nodes))
            single = _for_links(events, local, directed) if seen.linked_can_come else None
            barred = barred if directed else barred + barred.T
            graph = cls(links.among(local), barred, **shared, events=single, later=graph)
        assert graph
        return graph

    @property
    def history(self) -> "Graph":
        """What each source has had. A scorer learns from the graph itself, and asks with this."""
        return self.later or self

    @property
    def size(self) -> int:
        return len(self.nodes)

    @property
    def targets(self) -> int:
        """Nodes below this number can be recommended."""
        return self.size if self.items is None else self.items

    @cached_property
    def linked(self) -> int:
        """How many targets have a link. They come first."""
        return int(np.count_nonzero(~self.new[: self.targets]))

    @property
    def sources(self) -> IntArray:
        """The nodes that get recommendations."""
        return np.arange(self.items or 0, self.size, dtype=np.int32)

    @property
    def seed(self) -> int:
        """A seed for libraries, drawn from the study's seed."""
        return int(self.hashes[0] >> np.uint64(33))

    @property
    def identity(self) -> Sparse:
        return sparse.eye_array(self.size, format="csr")

    def adjacency(self, orientation: Orientation, weighted: bool = False, half_life: float | None = None) -> Sparse:
        """Row u holds Γ(u): ones, or weights, times `recency(half_life)`. Treat it as read-only."""
        key = (orientation if self.directed else "und", weighted, half_life)
        if (matrix := self._matrices.get(key)) is None:
            # Plain matrices serve every setting; the others only the settings that come together.
            for old in list(self._matrices) if weighted or half_life else ():
                if old[1:] not in ((False, None), key[1:]):
                    self._matrices.pop(old, None)
            matrix = self._matrices[key] = self._build(*key)
        return matrix

    def _build(self, orientation: Orientation, weighted: bool, half_life: float | None) -> Sparse:
        if orientation == "out" or not self.directed:
            source, target = self.links.source, self.links.target
            if not self.directed:
                source, target = np.append(source, target), np.append(target, source)
            if not (weighted or half_life):
                return pattern_of(source, target, self.size)
            values = self.links.weight if weighted else np.ones(len(self.links))
            values = values * self.recency(half_life) if half_life else values
            return matrix_of(source, target, np.resize(values, len(source)), self.size)
        forward = self.adjacency("out", weighted, half_life)
        if orientation == "in":
            return forward.T.tocsr()
        backward = self.adjacency("in", weighted, half_life)
        either = forward + backward if weighted else forward.maximum(backward)
        return either.multiply(forward.minimum(backward) > 0) if orientation == "mutual" else either

    def degree(self, orientation: Orientation, weighted: bool = False, half_life: float | None = None) -> FloatArray:
        """|Γ(u)| for every node; its strength if weighted."""
        matrix = self.adjacency(orientation, weighted, half_life)
        sizes: FloatArray = matrix.sum(axis=1) if weighted or half_life else np.diff(matrix.indptr).astype(float)
        return sizes

    def age(self, times: FloatArray) -> FloatArray:
        """How long before the end of the training data, as a share of its span, so that no unit matters."""
        start, end = self.span
        return (end - np.clip(times, start, end)) / (self.time_unit or end - start or 1)

    def left_of(self, times: FloatArray | None, half_life: float) -> FloatArray:
        """What is left of events at these times, if it halves with each `half_life` of age."""
        if times is None:
            raise KithlabError("half_life needs a time column")
        return np.maximum(0.5 ** (self.age(times) / half_life), _FAINTEST)

    def recency(self, half_life: float) -> FloatArray:
        """Per link: what is left of its last event."""
        return self.left_of(self.links.last, half_life)

    @cached_property
    def span(self) -> tuple[float, float]:
        """Without strays: the few times at either end that a wide gap parts from the rest."""
        assert self.links.first is not None and self.links.last is not None
        times = np.sort(np.append(self.links.first, self.links.last))
        few, gaps = len(times) // 50, np.diff(times)
        rest = times[few : len(times) - few]
        # Years lie far apart throughout, so a gap must also stand out from those of the rest.
        span, usual = np.ptp(rest) or np.inf, 2 * np.diff(rest).max()
        # Real logs often start with a trickle, which only stretches ages. A late stray fades every other link.
        early = np.flatnonzero(gaps[:few] > max(span / 2, usual))
        late = np.flatnonzero(gaps[::-1][:few] > max(span / 10, usual))
        return float(times[early.max(initial=-1) + 1]), float(times[-2 - late.max(initial=-1)])

    @cached_property
    def new(self) -> BoolArray:
        """Which nodes have no link at all."""
        links = self.links
        return np.logical_not(np.bincount(np.append(links.source, links.target), minlength=self.size))

    def with_a_new_end(self, source: IntArray, target: IntArray) -> BoolArray:
        """A source is known by its history, but a target only by what models learn from."""
        return self.history.new[source] | self.new[target]

    @property
    def had(self) -> "Graph":
        """The history's links that have an event of a type that is to be predicted."""
        graph = self.history
        return graph if graph.links.wanted is None else replace(graph, links=graph.links.take(graph.links.wanted))

    @cached_property
    def excluded(self) -> Sparse:
        """Row u holds the nodes, besides u, that are no candidates for u."""
        if self.repeats:
            return self.history.foes
        linked, foes = (
            self.had.adjacency("und" if self.exclude_followers and self.items is None else "out"),
            self.history.foes,
        )
        return linked + foes if foes.nnz else linked


def _for_links(events: Events, local: IntArray, directed: bool) -> Events:
    """In `local_codes`, and in an order that does not depend on the file's."""
    source, target = oriented(local[events.first], local[events.second], directed)
    weight = np.ones(len(events)) if events.value is None else events.value
    events = Events(source, target, weight, events.time, wanted=events.wanted)
    events = events.take((source >= 0) & (target >= 0) & (source != target) & (weight > 0))
    ties: list[Any] = [each for each in (events.time, events.value) if each is not None]
    return events.take(order_by(pair_keys(events.first, events.second), *ties))


def local_codes(nodes: IntArray, size: int) -> IntArray:
    """For each study code, its place in `nodes`, or -1."""
    local = np.full(size, -1, np.int32)
    local[nodes] = np.arange(len(nodes), dtype=np.int32)
    return local
