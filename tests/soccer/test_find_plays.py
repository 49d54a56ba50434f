import io
from functools import partial

import numpy as np
import pandas as pd
import pytest

import stck
from stck import StckError, soccer
from stck.cli import main
from tests.soccer.matches import ball_of, match_table


def attack(seconds, owner="home", wing=1):
    """Down one wing, and a cross."""
    corner = (40, 28 * wing)
    return [(0.7 * seconds, owner, (0, 25 * wing), corner), (0.3 * seconds, owner, corner, (45, 0))]


def idle(owner):
    return 10, owner, (-30, -5), (-20, 5)


# The attacks begin at 0:10, 0:36 and 1:01, and in the second half at 45:10.
TABLE = pd.concat(
    [
        match_table(
            *[idle("home"), *attack(6), idle("away")],
            *[idle("home"), *attack(5, wing=-1), idle("home")],
            *[idle("away"), *attack(6, "away"), idle("away")],
        ),
        match_table(idle("home"), *attack(8), idle("home"), period=2, rotated=True),
    ]
)
MATCH = soccer.Match.from_frame(TABLE)
PLAY = MATCH.window("home", 1, 10, 15.9)
find = partial(MATCH.find, n_jobs=1)


def starts(plays):
    return plays.metadata["start"].tolist()


def test_hits_are_plays_in_the_teams_direction_and_mirrored():
    hits = find(PLAY, "home", 5)
    assert isinstance(hits, soccer.Plays)
    assert hits.groups == ("ball", "team")
    assert hits.metadata["distance"].is_monotonic_increasing
    best = hits.metadata[:2].sort_values("start")
    assert best["start"].tolist() == pytest.approx([36, 2710], abs=1)
    assert best["mirrored"].tolist() == [True, False]
    assert all(ball_of(hit)[-1, 0] > 40 for hit in hits[:2])
    assert all(hit.times[-1] < 10 or hit.times[0] > 15.9 for hit in hits)


def test_the_distance_is_the_measures_own():
    hits = find(PLAY, "home", 3, mirror=False)
    assert not hits.metadata["mirrored"].any()
    assert starts(hits)[0] == pytest.approx(2710, abs=1)
    expected = stck.distances(PLAY, hits, stck.Motion().fit(PLAY), n_jobs=1)[0]
    assert hits.metadata["distance"].tolist() == pytest.approx(expected)


def test_the_ball_alone_and_without_possession():
    hits = find(PLAY.select("ball"), "home", 1, in_possession=False)
    assert (hits.groups, starts(hits)) == (("ball",), [61])
    assert 61 not in starts(find(PLAY.select("ball"), "home"))


@pytest.mark.parametrize(("players", "size"), [("highest", 4), (["forward", "8"], 3)])
def test_players_are_chosen_as_in_the_query(players, size):
    hits = find(MATCH.window("home", 1, 10, 15.9, players, opponents="deepest"), "home", 1)
    assert hits.to_frame().groupby("group", observed=True)["object"].nunique().to_dict() == {
        "ball": 1,
        "team": size,
        "opponents": 4,
    }


def test_bad_plays_are_explained():
    with pytest.raises(StckError, match=r"cut it with match\.window"):
        find(np.zeros((9, 2)), "home")
    with pytest.raises(StckError, match="longer than every recording"):
        find(MATCH.window("home", 1, 0, 70), "home")
    with pytest.raises(StckError, match="in_possession=False"):
        soccer.Match.from_frame(match_table(idle("away"))).find(PLAY, "home")


def test_the_command_ranks_the_hits_of_several_matches(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    soccer.possessions(MATCH, "home").to_frame().to_csv("plays.csv", index=False)
    TABLE.to_parquet("first.parquet")
    match_table(idle("away")).to_parquet("lost.parquet")
    (tmp_path / "season").mkdir()
    match_table(idle("home"), *attack(6), start=600).to_parquet("season/second.parquet")
    query = "plays.csv --like match/home/1/00:00.00 --start 00:10 --end 15.9"
    options = "--team home -n 3 --jobs 1 --clips clips.csv"
    assert main(f"find {query} first.parquet lost.parquet season {options}".split()) == 0
    out, err = capsys.readouterr()
    hits = pd.read_csv(io.StringIO(out))
    assert hits["match"].tolist() == ["second", "first", "first"]
    assert hits.loc[0, ["start", "end", "clock"]].tolist() == [610, 615.9, "10:10"]
    assert "warning: lost: 'home' never has" in err
    assert stck.read("clips.csv").ids.tolist() == hits["trajectory"].tolist()
