import numpy as np
import pandas as pd
import pytest

from stck import KMedoids, StckWarning, concat, soccer

RULES = (soccer.possessions, soccer.game_initiations, soccer.scoring_opportunities)
# Bayern's keeper, left back and right back.
NEUER, DAVIES, PAVARD = "6627", "17902", "1298"


def counts(match):
    return [
        len(rule(match, side, min_duration=0.44)) for rule in RULES for side in ("home", "away")
    ]


@pytest.fixture(scope="module")
def match():
    with pytest.warns(StckWarning, match="no ball state"):
        return soccer.load(*soccer.sample_files())


def test_a_medoid_lasts_about_as_long_as_its_cluster(match):
    plays = concat([soccer.possessions(match, side) for side in ("home", "away")])
    model = KMedoids(4).fit(plays)
    usual = pd.Series(plays.durations).groupby(model.labels_).median()
    assert np.exp(abs(np.log(plays.durations[model.medoid_indices_] / usual)).mean()) < 1.25


def test_the_broadcast_match(match):
    assert counts(match) == [200, 168, 34, 22, 50, 23]
    plays = soccer.possessions(match, "Bayern").to_frame()
    places = plays.groupby(["object", "period"], observed=True)[["x", "y"]].mean()
    assert (places.loc[NEUER, "x"] < -30).all()
    assert (places.loc[DAVIES, "y"] > 15).all()
    assert (places.loc[PAVARD, "y"] < -15).all()


def test_the_tracked_minutes(real_data):
    table = pd.read_parquet(real_data / "soccer_25hz.parquet")
    match = soccer.Match.from_frame(table)
    assert counts(match) == [13, 12, 3, 2, 3, 1]
    with pytest.warns(StckWarning, match="no possession"):
        guessed = soccer.Match.from_frame(table.drop(columns=["possession", "role"]))
    given, inferred = (set(soccer.possessions(m, "home").layout.times) for m in (match, guessed))
    assert len(given & inferred) > 0.8 * len(given | inferred)
