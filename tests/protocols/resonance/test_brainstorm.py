import random

import pytest

from dissensus import InputError
from dissensus.protocols.resonance import Brainstorm, Reply

from .agents import erratic, start


@pytest.mark.parametrize(("seed", "groups"), [(0, 1), (1, 1), (2, 1), (3, 3), (4, "auto")])
def test_erratic_agents_reach_an_ending_that_replays(seed, groups):
    rng, session = random.Random(seed), start(groups=groups)
    while requests := session.requests():
        for request in rng.sample(requests, len(requests)):
            before = len(session.replies)
            try:
                session.submit(erratic(request, rng))
            except InputError:
                assert len(session.replies) == before
                session.submit(Reply(request.id, "plain text is always legal"))
    assert Brainstorm.from_json(session.to_json()).result == session.result
