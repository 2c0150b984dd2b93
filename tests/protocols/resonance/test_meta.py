import pytest

from dissensus import InputError
from dissensus.protocols.resonance import Reply

from .agents import card, exchange, finish, fresh, play, shown, start, to_round, to_stage, words


def reviewed(agent=fresh, **verdict):
    session = to_stage(start(groups=3, rounds=8), "review", agent)
    [request] = session.requests()
    session.submit(Reply(request.id, **verdict))
    following = session.requests()
    finish(session)
    return session.result.reviews[0], following


def same_everywhere(request):
    """The groups differ in their first round alone."""
    return fresh(request) if request.round == 1 else {"text": words(request.round, request.role)}


def test_three_full_groups_open_apart_and_never_see_each_other():
    session = start(groups=3)
    opening = exchange(session)
    assert [(r.group, r.phase) for r in opening] == [
        (g, "scatter") for g in (1, 2, 3) for _ in range(7)
    ]
    assert len({request.sees for request in opening}) == 21
    for request in session.requests():
        own = [words(r.id) for r in opening if r.group == request.group]
        assert (request.phase, [item.text for item in request.sees]) == ("resonance", own)


def test_a_group_that_is_ahead_waits_for_the_review():
    session = to_round(start(groups=3), 5)
    for request in session.requests()[:7]:
        session.submit(Reply(request.id, words(request.id)))
    assert {request.group for request in session.requests()} == {2, 3}


def test_each_group_is_routed_a_different_top_idea_with_its_source():
    review, requests = reviewed(text="None of these narrows anything.")
    assert (review.seizure, review.diversity > 1) == (False, True)
    assert [route.target for route in review.routes] == [1, 2, 3]
    assert len({route.text for route in review.routes}) == 3
    for route in review.routes:
        assert route.source != route.target
        seen = {
            (r.group, i.speaker) for r in requests for i in shown(r, "idea") if i.text == route.text
        }
        assert (route.target, f"group {route.source}") in seen


def test_the_idea_routed_is_the_one_that_the_group_lacks_most():
    def agent(request):
        odd = (request.group, request.role) == (3, "engineer") and request.round == 1
        text = words("odd") if odd else f"{words('topic')} {words(request.id)}"
        return {"text": text, "cards": (card(),) * odd}

    review, _ = reviewed(agent, text="Fine.")
    assert (review.routes[0].target, review.routes[0].text) == (1, words("odd"))


def test_one_attractor_for_all_brings_an_unattributed_disruptor():
    review, requests = reviewed(same_everywhere, text="Let it through.")
    [route] = review.routes
    assert (review.seizure, route.disruptor, route.sent) == (True, True, True)
    seen = {
        (r.group, i.speaker) for r in requests for i in shown(r, "idea") if i.text == route.text
    }
    assert seen == {(route.target, None)}


def test_the_meta_falsifier_can_veto_and_nothing_passes_unreviewed():
    assert [route.sent for route in reviewed(vetoes=(1,))[0].routes] == [True, False, True]
    review, requests = reviewed()
    assert not any(route.sent for route in review.routes)
    assert {len(shown(request, "idea")) for request in requests} == {7}
    with pytest.raises(InputError, match="no route 3"):
        reviewed(vetoes=(3,))


def test_one_group_splits_into_three_after_15_rounds_without_convergence():
    session = start(groups="auto")
    requests = play(session, until=lambda request: request.group > 0)
    assert (requests[-1].round, len(session.requests())) == (15, 21)
    exchange(session)
    assert (
        len({r.sees[-1].text for r in session.requests() if r.sees[-1].speaker == "group 0"}) == 3
    )
    assert finish(session, lambda request: {}).ending == "split"
    assert (session.result.ending, len(session.result.groups)) == ("no_output", 4)
