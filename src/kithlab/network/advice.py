"""Turning a ranking into recommendations: full lists, and a reason for each."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kithlab.base.arrays import Array, BoolArray, IntArray
from kithlab.base.compiled import in_threads, kernel
from kithlab.base.pairs import pair_keys
from kithlab.network.graph import Graph
from kithlab.network.listing import Candidates, Listing, Request
from kithlab.network.loop.arguments import Csr
from kithlab.network.loop.packing import pattern
from kithlab.network.ranking import rank
from kithlab.network.scores import ByTarget

NAMED_CONTACTS = 3
_FILLER = "popular; the model has no more to offer"


def filled(listing: Listing, graph: Graph, overall: bool, top: int, threads: int) -> tuple[Listing, BoolArray]:
    """Lengthen short lists with the most linked candidates, at score 0. Also says which pairs those are."""
    candidates = Candidates.of(graph, overall)
    lengths = np.bincount(listing.source, minlength=graph.size)
    short = candidates.sources[lengths[candidates.sources] < top]
    if len(listing) >= top if overall else not len(short):
        return listing, np.zeros(len(listing), bool)
    popular = graph.degree("in") + 1
    request = Request(top, None if overall else short)
    spare = rank(ByTarget.of(popular, popular if overall else None), candidates, request, threads)
    known = listing if overall else listing.take(lengths[listing.source] < top)
    spare = spare.take(~np.isin(pair_keys(spare.source, spare.target), pair_keys(known.source, known.target)))
    spare = spare.take(spare.ranks(overall) <= top - (len(listing) if overall else lengths[spare.source]))
    source, target = np.append(listing.source, spare.source), np.append(listing.target, spare.target)
    whole = Listing(source, target, np.append(listing.score, np.zeros(len(spare), np.float32)))
    order = np.arange(len(whole)) if overall else np.argsort(source, kind="stable")
    return whole.take(order), order >= len(listing)


def reasons(graph: Graph, source: IntArray, target: IntArray, filler: BoolArray, threads: int) -> pa.Array:
    def words(*choices: str) -> pa.Array:
        return pa.array(choices, pa.large_string())

    plain = words("", _FILLER).take(filler.astype(np.int8))
    if graph.items is not None:
        return plain
    counts, named = shared_contacts(graph, source, target, threads)
    starts = np.concatenate([[0], np.cumsum(np.minimum(counts, NAMED_CONTACTS))])
    names = pc.binary_join(pa.LargeListArray.from_arrays(starts, graph.ids.take(named[named >= 0])), words(", ")[0])
    distinct, which = np.unique(counts, return_inverse=True)
    openings = [
        f"{count} shared contact{'s' * (count != 1)}{', such as' if count > NAMED_CONTACTS else ':'} "
        for count in distinct.tolist()
    ]
    shared = pc.binary_join_element_wise(words(*openings).take(which), names, words("")[0])
    return pc.if_else((counts > 0) & ~filler, shared, plain)


def shared_contacts(graph: Graph, source: IntArray, target: IntArray, threads: int) -> tuple[IntArray, IntArray]:
    """For each pair, how many contacts it shares, and the least linked of them (-1 where there are fewer)."""
    # A foe is no reason, even one with a link in the other direction.
    contacts = pattern(graph.adjacency("und") > graph.foes + graph.foes.T)
    counts, named = np.zeros(len(source), np.int32), np.full((len(source), NAMED_CONTACTS), -1, np.int32)

    def find(start: int) -> None:
        block = slice(start, start + 65_536)
        _intersect(contacts, source[block], target[block], counts[block], named[block])

    in_threads(find, range(0, len(source), 65_536), threads)
    return counts, named


@kernel(allocates=False)
def _intersect(contacts: Csr, source: Array, target: Array, counts: Array, named: Array) -> None:
    for pair in range(len(source)):
        # Nodes are numbered by falling degree: the higher number has the shorter row, and a row ends
        # in its least linked contacts, which say the most.
        fewer, more = max(source[pair], target[pair]), min(source[pair], target[pair])
        floor, ceiling = np.int64(contacts.starts[more]), np.int64(contacts.starts[more + 1])
        for entry in range(np.int64(contacts.starts[fewer + 1]) - 1, np.int64(contacts.starts[fewer]) - 1, -1):
            contact, low = contacts.columns[entry], floor
            while low < ceiling:
                middle = (low + ceiling) >> 1
                low, ceiling = (middle + 1, ceiling) if contacts.columns[middle] <= contact else (low, middle)
            if ceiling > floor and contacts.columns[ceiling - 1] == contact:
                if counts[pair] < named.shape[1]:
                    named[pair, counts[pair]] = contact
                counts[pair] += 1
