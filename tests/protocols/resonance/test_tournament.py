import itertools

from dissensus.protocols.resonance import Attack, roles

from .agents import (
    asked,
    card,
    exchange,
    finish,
    fresh,
    play,
    shown,
    start,
    to_round,
    to_stage,
    words,
)

CALL = {"converge": True}


def entered(*numbers):
    """A session at the Seed of a tournament among these ideas of its first round."""
    session = start()
    exchange(session, lambda request: fresh(request) | CALL)
    exchange(session, lambda request: {}, engineer={"cards": tuple(map(card, numbers))})
    return session


def field(session):
    return [item.number for item in shown(session.requests()[0], "card for idea")]


def voting(*votes, prefers=()):
    def agent(request):
        vote = (*votes, *[None] * 7)[roles.AGENTS.index(request.role)]
        parts = {"text": f"{request.stage} text", "vote": vote, "prefers": prefers}
        return {move: parts[move] for move in request.moves if move in parts}

    return agent


def stages(requests):
    exchanges = dict.fromkeys((r.id.rpartition(".")[0], r.stage) for r in requests)
    return [stage for _, stage in exchanges]


def test_a_call_for_convergence_needs_three_others_to_agree():
    session = start()
    exchange(session, engineer=CALL)
    assert shown(asked(session, "physicist"), "call")
    exchange(session, engineer=CALL, physicist=CALL, historian=CALL)
    assert session.requests()[0].phase == "resonance"
    exchange(session, falsifier=CALL)
    assert session.requests()[0].phase == "crystallize"


def test_only_ideas_with_cards_enter():
    assert sorted(field(entered(1, 5))) == [1, 5]
    result = entered().result
    assert (result.ending, result.winners, result.ship.mainline.card) == ("undecided", (), None)


def test_a_round_is_seed_build_attack_distill_and_a_vote():
    session = entered(1, 5)
    best, other = field(session)
    requests = play(session, voting(*["accept"] * 4, prefers=(other,)))
    assert stages(requests) == ["seed", "build", "build", "attack", "distill", "vote"]
    speakers = {s: [r.role for r in rs] for s, rs in itertools.groupby(requests, lambda r: r.stage)}
    assert speakers["seed"] == [roles.AGENTS[best]]
    assert (speakers["attack"], speakers["distill"]) == (["falsifier"], ["crystallizer"])
    assert shown(requests[-1], "leading idea")[0].text == "distill text"
    [winner] = session.result.winners
    assert (session.result.ending, winner.number, winner.statement) == (
        "accepted",
        other,
        "distill text",
    )


def test_ideas_are_paired_and_every_agent_argues_both_sides():
    session = entered(0, 1, 2, 3, 4)
    _, b, c, d, e = field(session)
    to_stage(session, "build")
    matches = [item.text for item in shown(session.requests()[0], "match")]
    assert matches == [f"idea {b} against idea {e}", f"idea {c} against idea {d}"]
    first, second = exchange(session), exchange(session)
    assert roles.ARGUE.format(b, e) in first[0].mandate
    assert roles.ARGUE.format(e, b) in first[1].mandate
    assert roles.ARGUE.format(e, b) in second[0].mandate


def test_a_tie_earns_a_third_build_and_then_goes_to_the_score():
    session = entered(1, 5)
    best, _ = field(session)
    assert stages(play(session, voting(*["accept"] * 7))).count("build") == 3
    assert session.result.winners[0].number == best


def test_the_historian_may_play_the_root_note():
    requests = to_stage(entered(1), "build").requests()
    assert [r.role for r in requests if roles.ROOT_NOTE in r.mandate] == ["historian"]


def test_an_agent_in_dreamer_mode_joins_the_attack():
    session = to_stage(entered(1), "build")
    exchange(session, physicist={"question": "What would a glacier do?"})
    assert [r.role for r in to_stage(session, "attack").requests()] == ["physicist", "falsifier"]


def test_without_a_majority_it_ends_undecided_after_three_rounds():
    session = entered(*range(7))
    requests = play(session, voting("accept", "accept", "accept", "modify"))
    assert stages(requests).count("vote") == 3
    assert (session.result.ending, session.result.winners) == ("undecided", ())
    assert session.result.ship.mainline.card is not None


def test_a_rejected_or_killed_leader_cannot_win():
    session = entered(1, 5)
    best, other = field(session)
    to_round(session, 3, voting(*["reject"] * 4))
    assert field(to_stage(session, "attack")) == [other]
    exchange(session, falsifier={"attacks": (Attack(other, words("fatal"), fatal=True),)})
    result = finish(session, voting(*["accept"] * 7))
    assert (result.winners, result.ranking) == ((), ())
    assert result.ship.discarded.number == best
