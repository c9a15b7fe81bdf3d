import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from kithlab.base.pairs import distinct, order_by, pair_ends, pair_keys

rows = st.lists(st.tuples(st.sampled_from([-(2**31), -1, 0, 2**31 - 1]), st.sampled_from([0, 1, 2**31 - 1])))


@given(rows)
def test_keys_order_and_merge_as_their_pairs_do(pairs):
    keys = distinct(pair_keys(*np.array(pairs, np.int32).reshape(-1, 2).T))
    assert list(zip(*pair_ends(keys), strict=True)) == sorted(set(pairs))


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 2), st.integers(0, 2))))
def test_order_by_sorts_as_python_does(triples):
    order = order_by(*np.array(triples, np.int64).reshape(-1, 3).T)
    assert [triples[place] for place in order] == sorted(triples)
