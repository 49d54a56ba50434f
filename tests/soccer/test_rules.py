import numpy as np
import pandas as pd
import pytest

import stck
from stck import StckError, StckWarning
from stck.soccer import Match, game_initiations, possessions, scoring_opportunities
from tests.samples import assert_close
from tests.soccer.matches import KEEPER, ball_of, match_table, summary

HERE, THERE = (0, 20), (10, 20)
LEFT_WING = (5, "home", (-20, 30), (20, 30))


def home(seconds):
    return (seconds, "home", HERE, THERE)


def away(seconds):
    return (seconds, "away", THERE, HERE)


def match_of(*moves, **options):
    return Match.from_frame(match_table(*moves, **options))


@pytest.mark.parametrize(
    ("moves", "expected"),
    [
        ([home(3), away(3), home(4)], [(0, 2.9, "loss"), (6, 9.9, "period end")]),
        ([home(3), away(0.9), home(3)], [(0, 6.8, "period end")]),
        ([home(3), away(1), home(3)], [(0, 2.9, "loss"), (4, 6.9, "period end")]),
        ([home(3), away(0.5), home(0.4), away(3)], [(0, 3.8, "loss")]),
        ([home(3), 2, home(3)], [(0, 7.9, "period end")]),
        ([home(3), 2.1, home(3)], [(0, 2.9, "gap"), (5.1, 8, "period end")]),
        ([home(3), 30, home(3)], [(0, 2.9, "gap"), (33, 35.9, "period end")]),
        ([home(3), (1.5, None, HERE, HERE), home(3)], [(0, 7.4, "period end")]),
        ([home(3), (4, None, HERE, HERE), away(3)], [(0, 2.9, "gap")]),
        ([home(3), (*home(0.1), "dead"), home(3)], [(0, 2.9, "dead ball"), (3.1, 6, "period end")]),
        ([home(3), (1, "home", (0, 35), (0, 36)), away(3)], [(0, 2.9, "ball out")]),
        ([home(3), (1, "home", (0, 34.2), (0, 34.4)), away(3)], [(0, 3.9, "loss")]),
    ],
)
def test_possessions(moves, expected):
    assert summary(possessions(match_of(*moves), "home")) == expected


def slow_spells(frames):
    """Walk the (tenths, owner, is_alive) frames one by one."""
    stretches, last = [], None
    for tenths, owner, is_alive in frames:
        if not is_alive:
            last = None
        elif owner is not None:
            if last is None or tenths - last > 21:
                stretches.append([])
            stretches[-1].append((tenths, owner))
            last = tenths
    spells = []
    for stretch in stretches:
        spells.append([stretch[0][1], stretch[0][0], None])
        for index, (tenths, owner) in enumerate(stretch):
            if owner != spells[-1][0] and owner != stretch[index - 1][1]:
                change = next((t for t, other in stretch[index:] if other != owner), np.inf)
                if change - tenths >= 10:
                    spells.append([owner, tenths, None])
            spells[-1][2] = tenths
    return spells


@pytest.mark.parametrize("seed", range(8))
def test_possessions_agree_with_a_walk_through_the_frames(seed):
    random, moves = np.random.default_rng(seed), [home(1)]
    for seconds in random.choice([0.2, 0.5, 0.9, 1, 1.4, 2, 2.1, 3], 60).tolist():
        choices = [home(seconds), away(seconds)] * 3
        choices += [seconds, (seconds, None, HERE, HERE), (*home(seconds), "dead")]
        moves.append(choices[random.integers(len(choices))])
    table = match_table(*moves)
    ball = table[table["team"] == "ball"]
    owners = [None if pd.isna(owner) else owner for owner in ball["possession"]]
    expected = slow_spells(zip((ball["t"] * 10).round(), owners, ball["in_play"], strict=True))
    for side in ("home", "away"):
        plays = possessions(Match.from_frame(table), side, min_duration=0, min_ball_coverage=0)
        spans = [(first / 10, last / 10) for owner, first, last in expected if owner == side]
        assert [row[:2] for row in summary(plays)] == spans


def test_a_missing_ball_is_dropped_and_counted():
    unseen = (3, "home", None, None)
    match = match_of(home(4), unseen, home(3), away(2), home(1), unseen, away(2), home(1))
    plays = possessions(match, "home")
    assert plays.lengths.tolist() == [70]
    assert plays.metadata["ball_coverage"].tolist() == [0.7]
    assert plays.dropped == {"too short": 1, "with too little of the ball": 1}
    assert "dropped 1 too short, 1 with too little of the ball" in repr(plays)
    assert len(possessions(match, "home", min_ball_coverage=0.8)) == 0


def test_no_play_is_an_empty_set_that_joins_others():
    match = match_of(home(3))
    none = possessions(match, "away")
    assert stck.concat([none, possessions(match, "home")]).metadata["team"].tolist() == ["home"]
    assert len(game_initiations(match, "away")) == len(scoring_opportunities(match, "away")) == 0


HOLD = (1, "home", KEEPER, KEEPER)


@pytest.mark.parametrize(
    ("moves", "expected"),
    [
        ([HOLD, (3, "home", (-45, 0), HERE), away(3)], [(0.9, 3.9, "loss")]),
        ([HOLD, (7.1, "home", (-45, 9), (25, 9))], [(0.9, 7.3, "attacking third")]),
        (
            [HOLD, (3, "home", (-45, 0), HERE), HOLD, (3, "home", (-45, 0), HERE), 9, away(1)],
            [(0.9, 4.8, "next initiation"), (4.9, 7.9, "gap")],
        ),
        (
            [HOLD, (0.5, "home", (-45, 0), (-45, 0)), HOLD, (3, "home", (-45, 0), HERE)],
            [(2.4, 5.4, "period end")],
        ),
        ([(1, "away", KEEPER, KEEPER), home(4)], []),
    ],
)
def test_game_initiations(moves, expected):
    assert summary(game_initiations(match_of(*moves), "home")) == expected


def test_initiations_from_the_own_third_start_again_after_an_attack():
    forth, back = (5.1, "home", (-25, 9), (25, 9)), (5.1, "home", (25, 9), (-25, 9))
    match = match_of(forth, back, forth, away(2), home(3))
    plays = game_initiations(match, "home", start="own_third")
    assert summary(plays) == [(0, 4.3, "attacking third"), (9.4, 14.5, "attacking third")]
    assert plays.dropped["never in the own third"] == 1
    assert game_initiations(match, "home").dropped["without a keeper's pass"] == 2


def test_scoring_opportunities():
    attack, inside = (5.1, "home", (0, 30), (50, 30)), (3, "home", (40, 0), (45, 0))
    match = match_of(attack, away(2), inside, away(2), home(3))
    plays = scoring_opportunities(match, "home")
    assert summary(plays) == [(0, 2.7, "zone")]
    assert (plays.dropped["begun in the zone"], plays.dropped["never in the zone"]) == (1, 1)
    assert summary(scoring_opportunities(match, "home", zone=10)) == [(0, 4.3, "zone")]
    whole = scoring_opportunities(match, "home", until="possession_end")
    assert summary(whole) == [(0, 5, "loss"), (7.1, 10, "loss")]
    assert summary(scoring_opportunities(match, "home", zone="box", until="possession_end")) == [
        (7.1, 10, "loss")
    ]


@pytest.mark.parametrize(
    ("players", "expected"),
    [
        ("deepest", "2 3 4 5"),
        ("highest", "7 8 9 10"),
        ("all", "1 2 3 4 5 6 7 8 9 10"),
        ("Forward", "9 10"),
        (["GK", 8], "1 8"),
        (None, ""),
    ],
)
@pytest.mark.parametrize("team", ["home", "away"])
def test_players(players, expected, team):
    (play,) = possessions(match_of(home(3), away(3)), team, players)
    assert set(play.objects) == {"ball", *expected.split()}


def test_the_default_groups_and_the_opponents():
    match = match_of(HOLD, (7.1, "home", (-45, 9), (45, 9)))
    assert set(game_initiations(match, "home")[0].objects) == {"ball", "2", "3", "4", "5"}
    assert set(scoring_opportunities(match, "home")[0].objects) == {"ball", "7", "8", "9", "10"}
    plays = possessions(match, "home", "highest", opponents="deepest", n_players=1)
    assert plays.groups == ("ball", "opponents", "team")
    assert dict(zip(plays[0].groups, plays[0].positions[0].tolist(), strict=True)) == {
        "ball": [-48, 0],
        "team": [22, -17],
        "opponents": [34, 8],
    }
    assert possessions(match, "home", opponents=True)[0].positions.shape[1] == 21


def test_groups_change_size_with_substitutions_red_cards_and_the_camera():
    table = match_table(home(6))
    is_home, t = table["team"] == "home", table["t"]
    table.loc[is_home & (table["object"] == "9") & (t >= 2), "object"] = "19"
    table = table[~(is_home & (table["object"] == "2") & (t >= 4)) & ~(is_home & (t == 5))]
    plays = possessions(Match.from_frame(table), "home")
    sizes = plays.to_frame().groupby("t").size()
    assert sizes[[0.0, 3.0, 4.0, 5.0]].tolist() == [11, 11, 10, 1]
    assert stck.gram(plays).tolist() == [[1.0]]


@pytest.mark.parametrize("has_roles", [True, False])
def test_one_move_has_the_same_coordinates_in_each_half_and_for_each_team(has_roles):
    by_away = (5, "away", (20, -30), (-20, -30))
    halves = [match_table(LEFT_WING, by_away, period=n, rotated=n == 1) for n in (1, 2)]
    match = Match.from_frame(pd.concat(halves).drop(columns=[] if has_roles else ["role"]))
    plays = stck.concat([possessions(match, team, "deepest") for team in ("home", "away")])
    assert plays.metadata["clock"].tolist() == ["00:00", "45:00", "00:05", "45:05"]
    assert plays.metadata["period"].tolist() == [1, 2, 1, 2]
    for play in plays:
        assert_close(ball_of(play), np.linspace((-20, 30), (20, 30), 50))
        assert play.positions[0, play.objects.index("2")].tolist() == [-30, 25]


def test_a_substitute_keeper_is_found():
    table = match_table(home(3), HOLD, (3, "home", (-45, 0), HERE))
    is_substitute = (table["team"] == "home") & (table["object"] == "1") & (table["t"] > 1)
    table.loc[is_substitute, ["object", "role"]] = ["12", "Substitute"]
    (play,) = game_initiations(Match.from_frame(table), "home")
    assert "12" not in play.objects


def test_possession_and_stoppages_are_inferred_and_that_is_said():
    six, away_nine = (-12, 14), (-20, -5)
    moves = [(3, None, six, six), (0.3, None, away_nine, away_nine), (1, None, HERE, HERE)]
    moves += [(3, None, away_nine, away_nine), (1, None, (0, 40), (0, 40))]
    moves += [(0.1, None, six, six), (3, None, HERE, THERE)]
    with pytest.warns(StckWarning, match="no possession and no ball state"):
        match = Match.from_frame(match_table(*moves).drop(columns=["possession", "in_play"]))
    assert match.inferred == ("possession", "ball state")
    assert summary(possessions(match, "home")) == [(0, 4.2, "loss"), (8.3, 11.3, "period end")]
    assert summary(possessions(match, "away")) == [(4.3, 7.2, "ball out")]


def test_a_window_is_cut_by_the_running_clock():
    match = match_of(home(3), away(3), period=2, start=130)
    window = match.window("away", 2, "47:12", 2834.5)
    assert summary(window) == [(2832, 2834.5, "window")]
    assert ball_of(window[0])[0, 1] == -20
    assert stck.gram(window, possessions(match, "away")).shape == (1, 1)
    with pytest.raises(StckError, match="period 2 runs from 47:10 to 47:15"):
        match.window("away", 2, 132, 134)
    with pytest.raises(StckError, match="has the periods 2, not 1"):
        match.window("away", 1, 132, 134)


def test_plays_of_several_matches_keep_their_match():
    table = match_table(home(3))
    plays = stck.concat(possessions(Match.from_frame(table, name), "home") for name in "AB")
    assert plays.ids.tolist() == ["A/home/1/00:00.00", "B/home/1/00:00.00"]
    assert plays.metadata["match"].tolist() == ["A", "B"]


@pytest.mark.parametrize(
    ("rule", "options", "message"),
    [
        (possessions, {"team": "Leeds"}, "team must be 'home', 'away'"),
        (possessions, {"players": "libero"}, "roles .*'defender'.* not 'libero'"),
        (possessions, {"min_duration": -1}, "min_duration must be"),
        (possessions, {"min_ball_coverage": 50}, "a share of at most 1"),
        (possessions, {"gap": 1}, "not among the thresholds"),
        (game_initiations, {"start": "kick"}, "start must be"),
        (scoring_opportunities, {"zone": 0}, "zone must be"),
    ],
)
def test_bad_parameters(rule, options, message):
    with pytest.raises(StckError, match=message):
        rule(match_of(home(3)), **{"team": "home"} | options)


def test_each_piece_of_a_split_play_has_its_own_times():
    pieces = possessions(match_of(home(3), 2, home(3)), "home").split(gap=1).metadata
    assert pieces["clock"].tolist() == ["00:00", "00:05"]
    assert_close(pieces[["start", "duration"]], [[0, 2.9], [5, 2.9]])
