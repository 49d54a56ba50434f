"""What an error advises leads to the right answer, in Python and on the command line."""

import ast
import re
import shlex

import pytest

import stck
from stck.cli import main, options

PLAYS = ["gameId,playId,player,time,x,y"] + [
    f"{game},{play},{game}{player},2024-05-{7 * game:02} 10:{play}:0{t},{t + player},{play}"
    for game in (1, 2)
    for play in (10, 20)
    for player in (1, 2)
    for t in range(3)
]
TRIPS = ["user_id,trip_id,datetime,lat,lng"] + [
    f"{user},{trip},2024-05-01 {4 * user + trip}:0{t}:00,{user}.00{t},{trip}"
    for user in (3, 4, 5)
    for trip in (1, 2)
    for t in range(4)
]
RUNS = ["run_id,track_id,frame,x,y"] + [
    f"{run},{track},{t},{t},{run + track}" for run in (1, 2) for track in (1, 2) for t in range(4)
]
STORMS = ["id,year,month,day,hour,lat,long"] + [
    f"{name},2024,8,{1 + step // 4},{6 * step % 24},{step},9" for name in "ab" for step in range(6)
]
POINTS = [f"{name},{t},{t},{2 * t}" for name in "ab" for t in range(4)]
CELLS = ["LABEL,ID,TRACK_ID,POSITION_X,POSITION_Y,FRAME", *["Label,Spot ID,Track ID,X,Y,Frame"] * 2]
CELLS += [",,,(micron),(micron),"] + [f"ID{n},{n},{n // 4},{n},1,{n % 4}" for n in range(8)]
COUNTED = [f"{t},{100 * ship + t},{t},{50 * ship},s{ship}" for ship in range(4) for t in range(6)]
SCENES = [f"s{n},{who},{900 * n + t},{t},{who}" for n in (1, 2) for who in (1, 2) for t in range(4)]
# The file; then each trajectory's snapshots, and the first one's duration.
CASES = {
    "a play's id repeats in each game": (PLAYS, [3] * 4, 2),
    "a trip's id repeats for each user": (TRIPS, [4] * 6, 180),
    "the objects have an unusual name": (RUNS, [4] * 2, 3),
    "the time is in four columns": (STORMS, [6] * 2, 30 * 3600),
    "units below the header": (["id,t,x,y", " , ,m,m", *POINTS], [4] * 2, 3),
    "four rows of header": (CELLS, [4] * 2, 3),
    "a clock's digits": (["t,x,y", "095955,0,0", "100000,1,0", "100005,2,0"], [3], 10),
    "a clock that lost its zeros": (["t,x,y", "11455,0,0", "11500,1,0", "11505,2,0"], [3], 10),
    "a receiver's clock": (["t,x,y", "95959.5,0,0", "100000.0,1,0", "100000.5,2,0"], [3], 1),
    "a clock beside a date": (
        ["date,time,x,y", "2024-05-01,235955,0,0", "2024-05-02,5,1,0"],
        [2],
        10,
    ),
    "a date that needs a format too": (
        ["date,time,x,y", "01/05/2024,235955,0,0", "02/05/2024,5,1,0"],
        [2],
        10,
    ),
    "serial dates": (["t,x,y", *(f"{45413.5 + n / 8640:.9f},{n},0" for n in range(4))], [4], 30),
    "serial days": (["date,x,y", "45413,0,0", "45414,1,0"], [2], 86400),
    "minutes beside seconds": (["minute,seconds,x,y", "1,58,0,0", "1,59,1,0", "2,0,2,0"], [3], 2),
    "a clock for each half": (
        ["half,t,x,y", "1,0,0,0", "1,1,1,0", "2,0,2,0", "2,1,3,0"],
        [2, 2],
        1,
    ),
    "a pair in one column": (["t,Position", '0,"20.0,30.0"', '5,"20.1,30.2"'], [2], 5),
    "wide, with words for objects": (["t,nose_x,nose_y,tail_x,tail_y", "0,1,2,3,4"], [1], 0),
    "one track with a state": (["t,x,y,mode", "0,0,0,a", "1,1,0,a", "2,2,0,b", "3,3,0,b"], [4], 3),
    "a heading, and no id": (
        ["t,lat,lon,track", *(f"{t},5.{t},9,{80 + t // 3}" for t in range(9))],
        [9],
        8,
    ),
    "ships called objects": (["object_id,t,lon,lat", *POINTS], [4] * 2, 3),
    "the id counts the points": (["id,t,x,y,vessel", *COUNTED], [6] * 4, 5),
    "a track's id repeats in each scene": (["scene,track_id,t,x,y", *SCENES], [4] * 4, 3),
    "no time": (["id,x,y,speed", "a,0,0,3", "a,1,0,1"], [2], 1),
    "a start beside each line": (
        ["id,x,y,polyline", 'a,0,0,"[[0,0],[1,1]]"', 'b,5,5,"[[5,5],[6,6],[7,7]]"'],
        [2, 3],
        1,
    ),
}
IN_PYTHON = re.compile(r"with (\w+)=(?:, such as )?(\[.*?\]|'.*?')")
ON_THE_COMMAND_LINE = re.compile(r"with (--[\w-]+)(?:, such as)? ('.*?'|[\w,]+?(?=[,.;]\s| or))")


@pytest.mark.parametrize("case", CASES)
def test_in_python(write, case):
    (lines, lengths, duration), given = CASES[case], {}
    for _ in range(3):
        try:
            tracks = stck.read(write(*lines), **given)
            break
        except stck.StckError as error:
            name, value = IN_PYTHON.search(str(error)).groups()
            given[name] = ast.literal_eval(value)
    assert given
    assert (tracks.lengths.tolist(), tracks.durations[0]) == (lengths, duration)


@pytest.mark.parametrize("case", CASES)
def test_on_the_command_line(write, case, capsys, monkeypatch):
    (lines, lengths, duration), given, found = CASES[case], {}, []
    read = options.ReadingOptions.read

    def only_read(*arguments):
        found.append(read(*arguments))
        raise KeyboardInterrupt

    monkeypatch.setattr(options.ReadingOptions, "read", only_read)
    for _ in range(3):
        main(["gram", str(write(*lines)), *(word for pair in given.items() for word in pair)])
        if found:
            break
        name, value = ON_THE_COMMAND_LINE.search(capsys.readouterr().err).groups()
        (given[name],) = shlex.split(value)
    assert given
    assert (found[0].lengths.tolist(), found[0].durations[0]) == (lengths, duration)


def test_the_other_ways_out(read):
    assert read(*PLAYS, id="playId").lengths.tolist() == [6, 6]
    with pytest.raises(stck.StckError, match=r"id=\['run_id', 'track_id'\]"):
        read(*RUNS)
    runs = read(*RUNS, id=["run_id", "track_id"])
    assert runs.ids.tolist() == ["1/1", "1/2", "2/1", "2/2"]
    assert runs.metadata["run_id"].tolist() == ["1", "1", "2", "2"]
    for case, duration in (("a clock's digits", 4050), ("serial days", 1)):
        tracks = read(*CASES[case][0], time_format="s")
        assert (tracks.durations[0], tracks.layout.units.time) == (duration, "s")
