from itertools import combinations

import numpy as np
import pytest

import stck
from tests.samples import assert_close

PLAYS, MOVES = stck.datasets.make_linear(n=80, random_state=0)


def squared_mmd(gram, first):
    a, b = np.asarray(first), np.setdiff1d(range(len(gram)), first)
    within = [gram[np.ix_(s, s)][~np.eye(len(s), dtype=bool)].mean() for s in (a, b)]
    return sum(within) - 2 * gram[np.ix_(a, b)].mean()


def test_the_statistic_and_the_p_value_are_those_of_all_splits():
    plays = PLAYS[[0, 1, 4, 8, 2, 3, 5, 6, 9]]
    found = stck.compare(plays[:4], plays[4:], n_clusters=2, n_permutations=20_000)
    K = stck.gram(plays, kernel=stck.Motion())
    statistics = [squared_mmd(K, split) for split in combinations(range(9), 4)]
    assert_close(found.statistic, statistics[0])
    assert found.p_value == pytest.approx(np.mean(np.array(statistics) >= statistics[0]), abs=0.01)


def test_shares_name_the_clusters_that_differ():
    halves = np.arange(80) < 40
    a, b = (
        PLAYS[(MOVES == 0) | ((MOVES > 1) & halves)],
        PLAYS[(MOVES == 1) | ((MOVES > 1) & ~halves)],
    )
    found = stck.compare(a, b, names=("north", "south"))
    table = found.shares.sort_values("share_a")
    assert table["share_a"].tolist() == [0, 0.25, 0.25, 0.5]
    assert table["n_b"].tolist() == [20, 10, 10, 0]
    assert (table["p_value"] <= 0.05).tolist() == [True, False, False, True]
    assert "north and south differ by more than chance explains (p = 0.001)" in repr(found)


def test_one_source_gives_few_small_p_values():
    random, kernel = np.random.default_rng(0), stck.STCK().fit(PLAYS)
    splits = (np.split(random.permutation(80)[:30], [12]) for _ in range(100))
    found = [
        stck.compare(PLAYS[a], PLAYS[b], kernel, n_clusters=3, n_permutations=99) for a, b in splits
    ]
    assert 0.1 <= np.mean([result.p_value <= 0.2 for result in found]) <= 0.3
    assert np.mean([result.shares["p_value"].min() <= 0.2 for result in found]) <= 0.3


def test_bad_sets():
    with pytest.raises(stck.StckError, match="at least 2"):
        stck.compare(PLAYS[:1], PLAYS)
    with pytest.raises(stck.StckError, match="'all' and the other 'Ajax'"):
        stck.compare(PLAYS, PLAYS.to_frame().assign(group="Ajax"))
