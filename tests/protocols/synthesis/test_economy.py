from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dissensus as ds
from dissensus.protocols.synthesis import Config, Outcome, Position, Result, Roles, StakeError
from dissensus.protocols.synthesis.config import DEFAULTS
from dissensus.protocols.synthesis.economy import Economy, Rating

ROLES = Roles("a", "b", "c")


def ended(confidence, *witnesses):
    if confidence is None:
        return Result(Outcome.REJECTED, None, 0.0)
    return Result(Outcome.CONVERGED, Position(b""), confidence, witnesses=witnesses)


def funded(reserve=0, each=1000):
    economy = Economy()
    for name, amount in [*((name, each) for name in "abcd"), (None, reserve)]:
        economy.apply("", economy.grant(name, amount))
    return economy


def run(economy, result, config=DEFAULTS):
    economy.apply("", stake := economy.stake(ROLES, 1, config))
    economy.apply("", settled := economy.settle(stake, result, config))
    return stake, settled


def overturn(economy, stake, settled, result, config=DEFAULTS):
    economy.apply("", reversal := economy.reverse(settled))
    economy.apply("", again := economy.settle(stake, result, config, (settled, reversal)))
    return again


def test_a_full_pot_is_shared_as_the_source_has_it():
    economy = funded(reserve=5000)
    run(economy, ended(0.8, "ada"))
    # Of 1,000: a fee of 50, a dividend of 475 among four, and 0.8 of 475 for labour.
    kept = {"a": 700 + 118 + 114, "b": 700 + 118 + 114, "c": 1118 + 95, "d": 1118, "ada": 57}
    assert (economy.balances, economy.fees) == (kept, 50)
    assert economy.reserve == 5000 - 400 + 3 + 95


def test_the_reserve_tops_up_as_far_as_it_reaches_and_keeps_the_referees_share():
    economy = funded(reserve=200)
    _, settled = run(economy, ended(1.0))
    assert (settled.fee, settled.dividend, economy.reserve) == (40, 95, 57)


def test_a_task_with_no_consensus_gives_the_stakes_back():
    economy = funded()
    run(economy, ended(None))
    assert economy.balances == funded().balances
    assert economy.reputation("a")[0] < 0.5


def test_an_unpaid_stake_refuses_the_task():
    with pytest.raises(StakeError, match="'a' has 299 nutrients, and the stake is 300"):
        funded(each=299).stake(ROLES, 1, Config())


@pytest.mark.parametrize("amount", [-1, 0.5, True, 10**15])
def test_a_grant_is_a_whole_amount_that_json_can_hold(amount):
    with pytest.raises(ds.InputError, match="a grant"):
        funded().grant("a", amount)


def test_the_lottery_follows_reputation_in_each_role():
    economy, rng = funded(), Random(0)
    economy.ratings["a"] = [Rating(1.0), Rating(0.0), Rating(0.5)]
    drawn = [economy.draw(rng) for _ in range(2000)]
    assert Counter(roles.proposer for roles in drawn)["a"] == pytest.approx(800, abs=70)
    assert 0 < Counter(roles.opposer for roles in drawn)["a"] < 30
    with pytest.raises(ds.InputError, match="needs three agents"):
        Economy().draw(rng)


def test_reputation_has_its_half_life():
    economy = funded(each=10**4)
    for _ in range(4):
        run(economy, ended(1.0), Config(half_life=4))
    assert economy.reputation("b") == pytest.approx((0.5, 0.75, 0.5))


def test_an_overturn_leaves_what_the_right_result_would_have():
    corrected, direct = funded(10**4, 10**4), funded(10**4, 10**4)
    first = run(corrected, ended(0.9, "ada"))
    run(direct, ended(0.2))
    for economy in (corrected, direct):
        run(economy, ended(0.6))
    overturn(corrected, *first, ended(0.2))
    assert corrected.balances == direct.balances | {"ada": 0}
    assert (corrected.reserve, corrected.fees) == (direct.reserve, direct.fees)
    assert corrected.reputation("a") == pytest.approx(direct.reputation("a"))


@given(st.integers(0, 2**32))
def test_nutrients_are_conserved_and_never_owed(seed):
    rng, economy, tasks, granted = Random(seed), funded(each=600), [], 2400
    config = Config(stake=rng.randint(0, 50), fee=rng.randint(0, 100), dividend=rng.randint(0, 100))
    for _ in range(80):
        result = ended(
            rng.choice([None, 0.0, 1.0, rng.random()]), *rng.sample("axyz", rng.randrange(4))
        )
        if rng.random() < 0.1:
            granted += (amount := rng.randrange(500))
            economy.apply("", economy.grant(rng.choice([None, *"abex"]), amount))
        elif not tasks or rng.random() < 0.5:
            roles = economy.draw(rng)
            # Up to all that an agent has, so that payouts are often spent before they are reversed.
            importance = min(map(economy.balances.get, roles.names[:2])) / 500 * rng.uniform(0.5, 2)
            try:
                tasks.append([economy.stake(roles, importance, config), None])
            except StakeError:
                continue
            economy.apply("", tasks[-1][0])
        elif (task := rng.choice(tasks))[1]:
            task[1] = overturn(economy, *task, result, config)
        else:
            task[1] = economy.settle(task[0], result, config)
            economy.apply("", task[1])
        amounts = [*economy.balances.values(), economy.reserve, economy.fees, economy.escrow]
        assert all(type(amount) is int and amount >= 0 for amount in amounts)
        assert sum(amounts) == economy.granted == granted
        assert economy.escrow == sum(2 * stake.each for stake, settled in tasks if not settled)
