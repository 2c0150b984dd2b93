"""A ratio means something only if the peer does the same work, so each must give our answer."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

from dissensus.bench import inputs
from dissensus.bench.contest import OURS, Contest
from dissensus.bench.workloads import Workload

OFFSETS = np.array([0, 3, 700, 790])
CASES = [
    ("cosine", partial(inputs.vectors, 2, (9, 40))),
    ("cosine", partial(inputs.one_to_many, (9, 40))),
    ("cosine_matrix", partial(inputs.matrices, 5, 7, 40)),
    ("disagreement", partial(inputs.vectors, 3, (9, 40))),
    ("project", partial(inputs.one_to_many, (50, 6))),
    ("entropy", partial(inputs.weights, (9, 40))),
    ("softmax_entropy", partial(inputs.weights, (9, 40))),
    ("lz76", partial(inputs.symbols, (3000,))),
    ("rolling_lz76", partial(inputs.windows, 300, 64, 9)),
    ("rolling_lz76", partial(inputs.ragged_windows, OFFSETS)),
    ("symbolize", partial(inputs.ideas, (1200, 64), 500, 0.83)),
    ("symbolize", partial(inputs.ideas, (4, 50, 64), 20)),
    ("symbolize", partial(inputs.ragged_ideas, OFFSETS)),
]


@pytest.mark.peer
@pytest.mark.parametrize(("kernel", "make"), CASES, ids=[kernel for kernel, _ in CASES])
def test_peers_give_our_answer(kernel, make):
    contest = Contest(Workload(kernel, "", make))
    assert contest.error() < 2e-6
    with contest.calls(1) as calls:
        ours = np.ravel(calls.pop(OURS)())
        assert calls
        for name, call in calls.items():
            theirs = np.asarray(call())
            if name in ("SimSIMD", "NumKong"):  # They give cosine distances.
                theirs = 1 - theirs
                if kernel == "disagreement":
                    p, q, r = np.maximum(theirs, 0)
                    theirs = -np.log2((1 + p + q) * (1 + p + r) * (1 + q + r) / 27) / 3
            assert_allclose(theirs.ravel(), ours, atol=1e-4, err_msg=name)


@pytest.mark.peer
def test_threads_share_all_rows_among_a_peers_calls():
    contest = Contest(Workload("symbolize", "", partial(inputs.ragged_ideas, OFFSETS * 2)))
    with contest.calls(2) as calls:
        assert np.hstack(calls["NumPy"]()).tolist() == calls[OURS]().tolist()
