import numpy as np
import pandas as pd
import pytest

import stck
from stck.errors import StckError

START = pd.Timestamp("2021-12-31 22:59")
SECONDS = np.array([55, 58, 61, 125, 3700, 90_000])
FRACTIONS = SECONDS + np.array([0, 0.04, 0.5, 0, 0.125, 0])


@pytest.fixture(params=["csv", "xlsx", "frame"])
def read(request, tmp_path):
    def times_of(times, **options):
        table = pd.DataFrame({"id": 1, "time": list(times), "x": range(len(times)), "y": 0})
        if request.param == "frame":
            return stck.Trajectories.from_frame(table, **options)[0].times
        path = tmp_path / f"log.{request.param}"
        (table.to_csv if request.param == "csv" else table.to_excel)(path, index=False)
        return stck.read(path, **options)[0].times

    return times_of


def spans(seconds):
    return pd.to_timedelta(seconds, "s").round("ms")


@pytest.mark.parametrize("seconds", [SECONDS, FRACTIONS, 86400 * SECONDS[:4]])
@pytest.mark.parametrize(
    "spell",
    [
        lambda seconds: spans(seconds).astype(str),
        lambda seconds: map(str, spans(seconds).to_pytimedelta()),
        lambda seconds: (span.isoformat() for span in spans(seconds)),
        lambda seconds: (f"PT{second}S" for second in seconds),
        lambda seconds: (f"{second}s" for second in seconds),
        lambda seconds: (f"{1000 * second:.0f} ms" for second in seconds),
        lambda seconds: (f"{second // 60:02.0f}:{second % 60:06.3f}" for second in seconds),
        lambda seconds: (
            f"{s // 3600:.0f}:{s // 60 % 60:02.0f}:{s % 60:06.3f}".replace(".", ",")
            for s in seconds
        ),
    ],
)
def test_durations_are_seconds(read, spell, seconds):
    np.testing.assert_allclose(read(list(spell(seconds))), seconds, rtol=0, atol=1e-8)


def test_durations_may_be_negative(read):
    assert read(spans([-65, 0, 5]).astype(str)).tolist() == [-65, 0, 5]
    assert read(["-0:01:05", "0:00:05"]).tolist() == [-65, 5]


@pytest.mark.parametrize(
    ("spelling", "kind", "seconds"),
    [
        ("%Y%m%d", int, 86400 * np.array([0, 1, 31, 60])),
        ("%Y%m%d%H", int, 3600 * np.array([0, 1, 2, 50])),
        ("%Y%m%d%H%M", float, 60 * SECONDS),
        ("%Y%m%d%H%M%S", int, SECONDS),
        ("%Y%m%d%H%M%S", str, SECONDS),
        ("%Y%m%d%H%M%S.%f", float, SECONDS + 0.5),
        ("%Y%m%d%H%M%S%f", lambda digits: digits[:17], FRACTIONS),
        ("%Y:%m:%d %H:%M:%S", str, SECONDS),
        ("%Y-%m-%d %H:%M:%S,%f", str, FRACTIONS),
        ("%d.%m.%Y %H:%M:%S,%f", str, FRACTIONS),
        ("%m/%d/%y %H:%M:%S", str, SECONDS),
        ("%m/%d/%y %I:%M:%S %p", str, SECONDS),
    ],
)
def test_dates(read, spelling, kind, seconds):
    written = (START + spans(seconds)).strftime(spelling)
    expected = pd.to_datetime(written, format=spelling).to_numpy()
    assert np.array_equal(read(list(map(kind, written))), expected)


@pytest.mark.parametrize(
    "numbers",
    [
        [20210331, 20210332],
        [20210320, 202103201],
        [20210320.5, 20210321.0],
        [1711846790, 1711846791],
        [2001010123, 2001010124],
    ],
)
def test_numbers_that_are_not_all_dates_stay_numbers(read, numbers):
    assert read(numbers).tolist() == numbers


def test_a_row_without_a_position_needs_no_packed_date():
    table = pd.DataFrame({"id": 1, "t": [np.nan, 20210331, 20210401], "x": [np.nan, 0, 1], "y": 0})
    with pytest.warns(stck.errors.StckWarning, match="Skipped 1 rows"):
        assert stck.Trajectories.from_frame(table).durations.tolist() == [86400]


@pytest.mark.parametrize(
    ("date", "choices"),
    [
        ("20/03/21 12:59", "'%d/%m/%y %H:%M', '%y/%m/%d %H:%M'"),
        ("20-MAR-21", "'%d-%b-%y', '%y-%b-%d'"),
        ("1.2.21", "'%d.%m.%y', '%m.%d.%y'"),
    ],
)
def test_a_short_year_that_could_be_a_day_lists_the_choices(read, date, choices):
    with pytest.raises(StckError, match=f"first; choose among {choices} with time_format="):
        read([date])


def test_two_fields_need_a_format(read):
    with pytest.raises(StckError, match="hours and minutes, or minutes and seconds"):
        read(["00:55", "01:05"])
    assert read(["00:55", "45:00", "91:05"], time_format="%M:%S").tolist() == [55, 2700, 5465]
    assert np.diff(read(["00:55", "01:05"], time_format="%H:%M")) == np.timedelta64(600, "s")


@pytest.mark.parametrize(
    ("times", "time_format"), [(["59:58.5", "00:01.0"], None), (["59:58", "00:01"], "%M:%S")]
)
def test_a_clock_that_lost_its_hours_is_refused(read, times, time_format):
    with pytest.raises(StckError, match="passes the hour"):
        read(times, time_format=time_format)


@pytest.mark.parametrize("times", [["1 s", "1,5 s"], ["1 s", "2"], ["PT1S", "PT"], ["0:01.5", "3"]])
def test_a_time_unlike_the_others_is_named(read, times):
    with pytest.raises(StckError, match=f"holds '{times[1]}'"):
        read(times)


def test_damaged_times_are_read_or_refused():
    random = np.random.default_rng(0)
    sound = ["20 Mar 2021 1:00 PM", "3/20/21 12:59", "2021:03:20 12:59:55", "20210320125955"]
    sound += ["1 days 00:00:55.5", "61:40.5", "P1DT2H5.5S", "55 min", "12:59:55,5"]
    for time in sound:
        assert len(stck.Trajectories.from_frame(pd.DataFrame({"t": [time], "x": 0, "y": 0}))) == 1
    pieces, outcomes = [*"019:.,-/ TP%", "", "9" * 10, "9" * 25, "Mar", " days "], set()
    for time in random.choice(sound, 400):
        at, piece = random.integers(len(time)), random.choice(pieces)
        times = random.permutation([time, time[:at] + piece + time[at + random.integers(2) :]])
        try:
            tracks = stck.Trajectories.from_frame(pd.DataFrame({"t": times, "x": 0, "y": 0}))
            outcomes.add(bool(tracks.durations[0] >= 0))
        except StckError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}
