"""Cards, scores, pairs, the graveyard, the endings and the result."""

import pytest

import dissensus as ds
from dissensus import InputError
from dissensus.protocols.resonance import Attack, Fork, Proposal, Reply, Ruling, Salvage

from .agents import asked, card, exchange, finish, fresh, shown, start, to_round, words

# In the first round each agent has one idea, and they are numbered in the order of the roster.
ENGINEERS, FALSIFIERS = 3, 4
FORK = Fork("Demand is steady.", ENGINEERS, FALSIFIERS)


def kill(idea):
    return {"attacks": (Attack(idea, words("fatal", idea), fatal=True),)}


def paired(**options):
    session = to_round(start(**options), 2)
    exchange(session, falsifier=kill(ENGINEERS), historian={"forks": (FORK,)})
    return session


def test_a_card_needs_all_six_fields():
    session = start(rounds=1)
    exchange(session, engineer={"cards": (card(),)}, physicist={"cards": (card(mechanism=" "),)})
    result = finish(session)
    assert [idea.number for idea in result.ranking] == [ENGINEERS]
    assert [(b.role, b.rule) for b in result.breaches] == [("physicist", "incomplete_card")]


def test_the_score_rises_with_aspects_domains_and_attacks_and_falls_with_length():
    text = "A shorter queue at the clinic leaves the nurses rested"
    session = to_round(start(rounds=3), 2)
    exchange(session, crystallizer={"ideas": (Proposal(text, (1, 2)),), "cards": (card(), card(1))})
    attack = {"attacks": (Attack(7, words("a")), Attack(7, words("b")), Attack(7, words("b")))}
    exchange(session, falsifier=attack, crystallizer={"attacks": (Attack(7, words("own")),)})
    best, unattacked = (idea.score for idea in finish(session).ranking)
    assert (best.aspects, best.domains, best.survived) == (2, 2, 2)
    assert best.length == ds.lz76(f"{text} mechanism".lower()) / 32
    assert best.value == 27 / (1 + best.length)
    assert unattacked.value == 1 / (1 + unattacked.length)


def test_the_naturalist_salvages_each_dead_idea_for_later_use():
    session = to_round(start(rounds=4), 2)
    exchange(session, falsifier=kill(0))
    assert [r.role for r in session.requests() if "salvage" in r.moves] == ["naturalist"]
    exchange(session, naturalist={"salvage": (Salvage(0, "the timing"),)})
    assert all(shown(r, "salvaged from idea")[0].text == "the timing" for r in session.requests())
    exchange(session, falsifier=kill(1))
    [last] = session.requests()
    session.submit(Reply(last.id, salvage=(Salvage(1, "the form"),)))
    graves = [(grave.idea.number, grave.salvage) for grave in finish(session).graveyard]
    assert graves == [(0, "the timing"), (1, "the form")]


def test_both_ideas_of_a_pair_survive():
    session = paired(rounds=3)
    exchange(session, falsifier=kill(ENGINEERS))
    result = finish(session)
    [pair] = result.pairs
    assert (pair.status, pair.if_true.status, pair.if_false.status) == ("open", "alive", "alive")
    assert ("assumption", FORK.assumption) in [(s.kind, s.text) for s in result.blind_spots]


def test_a_pair_sets_the_falsifier_against_another_and_only_the_historian_names_it():
    session = to_round(start(), 2)
    with pytest.raises(InputError, match="one idea of the Falsifier's"):
        session.submit(Reply(asked(session, "historian").id, forks=(Fork("x", 0, 1),)))
    with pytest.raises(InputError, match="forks is not allowed"):
        session.submit(Reply(asked(session, "engineer").id, forks=(FORK,)))


@pytest.mark.parametrize(
    ("rulings", "status", "dead"),
    [
        ([], "retired", []),
        ([True], "holds", [FALSIFIERS]),
        ([False], "fails", [ENGINEERS]),
        ([True, False], "retired", []),
    ],
)
def test_a_pair_is_tested_or_retired_after_six_rounds(rulings, status, dead):
    session = to_round(paired(rounds=10), 7)
    assert not shown(asked(session, "engineer"), "due pair")
    assert shown(asked(to_round(session, 9), "engineer"), "due pair")  # Round 8 is Silence.
    exchange(
        session, engineer={"rulings": tuple(Ruling(0, holds, "we counted") for holds in rulings)}
    )
    result = finish(session)
    assert (result.pairs[0].status, [g.idea.number for g in result.graveyard]) == (status, dead)


def test_stability_makes_the_top_card_the_winner():
    session = start()
    exchange(session, engineer={"cards": (card(),)})
    result = finish(session)
    assert (result.ending, len(result.readings)) == ("stability", 6)
    assert [idea.number for idea in result.winners] == [ENGINEERS]
    assert result.blind_spots[0].kind == "unattacked"


def test_ship_mode_at_twenty_rounds_gives_a_mainline_a_hedge_and_a_discard():
    def undecided(request):
        return (
            fresh(request) | {"cards": (card(0), card(1), card(2))}
            if request.stage == "cards"
            else fresh(request)
        )

    session = to_round(start(), 2)
    exchange(session, falsifier=kill(5))
    result = finish(session, undecided)
    assert (result.ending, result.winners, result.readings[-1].round) == ("out_of_rounds", (), 20)
    ship = result.ship
    assert {ship.mainline.number, ship.hedge.number} < {0, 1, 2}
    assert (ship.mainline != ship.hedge, ship.discarded.number) == (True, 5)
    assert 0.85 <= result.resonance_share <= 0.95
    with pytest.raises(InputError, match="from 1 to 20"):
        start(rounds=21)


def test_the_hedge_is_the_other_side_of_the_mainlines_pair():
    session = paired(rounds=3)
    exchange(session, engineer={"cards": (card(ENGINEERS),)})
    ship = finish(session).ship
    assert (ship.mainline.number, ship.hedge.number) == (ENGINEERS, FALSIFIERS)


@pytest.mark.parametrize(("rounds", "groups"), [(1, 1), (20, 1), (20, 3)])
def test_without_replies_it_ends_with_no_winner(rounds, groups):
    session = start(rounds=rounds, groups=groups)
    finish(session, lambda request: {"text": "?!"})
    assert (session.result.ending, session.result.winners, session.result.ship) == (
        "no_output",
        (),
        None,
    )


def test_the_result_has_a_map_and_names_its_blind_spots():
    session = start(rounds=1)
    queue = {"text": "Text the clinic queue a ticket number"}
    exchange(
        session,
        engineer=queue,
        physicist=queue,
        naturalist=queue,
        historian={"text": "", "question": "Why?"},
    )
    result = finish(session)
    regions = [(region.kind, region.mentions) for region in result.map.regions]
    assert regions == [("explored", 3), *[("frontier", 1)] * 3, ("empty", 0)]
    assert [(spot.kind, spot.text) for spot in result.blind_spots[:-1]] == [
        ("aspect", "Keep the nurses rested."),
        ("question", "Why?"),
        ("absent", "historian"),
    ]
    assert result.blind_spots[-1].kind == "shared_training"
