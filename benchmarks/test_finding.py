"""Finding a moment in long recordings: how fast, and how often an excerpt comes first."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from dtaidistance.subsequence.dtw import subsequence_alignment
from scipy.ndimage import gaussian_filter1d

import stck
from benchmarks.measuring import measured, timed
from benchmarks.workloads import walks
from stck import soccer

pytestmark = pytest.mark.filterwarnings("ignore::stck.StckWarning")
FOLDER = os.environ.get("STCK_DATA")
# A season's 300 take over a minute, so they are searched only on request.
N_MATCHES = int(os.environ.get("STCK_MATCHES", "20"))
N_EXCERPTS, N_WINDOWS = 50, 1000


def test_dtw_against_dtaidistance(compare):
    (recording,) = walks([1_000_000], 2)
    query = recording[5000:5150] + np.random.default_rng(1).normal(0, 0.1, (150, 2))
    recordings = stck.Trajectories.from_arrays([recording])
    hits, best = compare(
        "find with DTW, 150 frames in 1,000,000",
        lambda: stck.find(query, recordings, stck.DTW()),
        "dtaidistance",
        lambda: subsequence_alignment(query, recording, penalty=0, use_c=True).best_match(),
        at_least=20,
    )
    assert hits.loc[0, ["start", "end"]].tolist() == best.segment
    assert hits["distance"][0] == pytest.approx(best.distance)


def six_minutes():
    if FOLDER:
        return pd.read_parquet(Path(FOLDER) / "soccer_25hz.parquet"), "real"
    random = np.random.default_rng(0)
    drift = gaussian_filter1d(random.normal(size=(9000, 23, 2)), 100, axis=0)
    x, y = (100 * drift + random.uniform(-20, 20, (23, 2))).reshape(-1, 2).T
    frames, objects = np.divmod(np.arange(len(x)), 23)
    teams = np.array(["ball"] + ["home"] * 11 + ["away"] * 11)[objects]
    owners = np.where(frames // 500 % 2, "home", "away")
    columns = {"t": frames / 25, "object": objects, "team": teams, "x": x, "y": y}
    return pd.DataFrame(columns | {"possession": owners, "in_play": True}), "generated"


@cache
def match_and_play():
    """Six minutes fifteen times over, each time moved a little, and 6 s of them."""
    table, source = six_minutes()
    shifts = enumerate(np.random.default_rng(0).normal(size=(15, 2)))
    parts = [
        table.assign(t=table.t + 360 * k, x=table.x + x, y=table.y + y) for k, (x, y) in shifts
    ]
    match = soccer.Match.from_frame(pd.concat(parts))
    start = soccer.possessions(match, "home", min_duration=8).metadata["start"][1]
    return match, match.window("home", 1, start, start + 6), source


def test_a_match_against_cutting_every_window(record):
    """All windows would take hours, so the baseline is timed on a sample of them."""
    match, play, source = match_and_play()
    runs = [timed(lambda: match.find(play, "home", mirror=False)) for _ in range(4)]
    hits, ours = runs[0][0], min(seconds for _, seconds in runs)
    spells = list(soccer.possessions(match, "home", min_duration=4))
    arrays = [(spell.positions, spell.times, spell.groups) for spell in spells]
    # 4 to 9 s are 101 to 226 frames.
    sizes = [(k, n) for k, spell in enumerate(spells) for n in range(101, min(len(spell), 226) + 1)]
    counts = np.array([len(spells[k]) - n + 1 for k, n in sizes])
    random = np.random.default_rng(0)
    chosen = random.choice(len(sizes), N_WINDOWS, p=counts / counts.sum())
    windows = [
        (sizes[i][0], slice(a := random.integers(counts[i]), a + sizes[i][1])) for i in chosen
    ]
    measure = stck.Motion().fit(play)

    def by_windows():
        positions, times = ([arrays[k][part][span] for k, span in windows] for part in (0, 1))
        cut = stck.Trajectories.from_arrays(positions, times, arrays[0][2])
        return stck.NearestNeighbors(measure).fit(cut).kneighbors(play, N_WINDOWS)

    (distances, order), theirs = min((timed(by_windows) for _ in range(2)), key=lambda run: run[1])
    theirs *= counts.sum() / N_WINDOWS
    work = f"match.find, 6 s in 90 minutes ({source})"
    baseline = f"NearestNeighbors, {counts.sum():,} windows, from {N_WINDOWS:,}"
    record(work, baseline, f"{ours:.3f} s / {theirs:.0f} s", theirs / ours, at_least=50)
    found = hits.metadata["distance"].to_numpy()
    assert stck.distances(play, hits, measure)[0] == pytest.approx(found)
    spans = np.array([arrays[k][1][span][[0, -1]] for k, span in windows])[order[0]]
    is_other = (spans[:, 1] < play[0].times[0]) | (play[0].times[-1] < spans[:, 0])
    assert found[0] <= distances[0, is_other].min() + 1e-9


def test_a_season(record):
    """One match stands for all, since a search keeps nothing of the one before."""
    match, play, source = match_and_play()
    match.find(play, "home")
    hits, seconds, added, _ = measured(
        lambda: stck.concat([match.find(play, "home") for _ in range(N_MATCHES)])
    )
    figures = f"{seconds:.1f} s, {added / 2**20:.0f} MiB"
    record(f"match.find with its mirror image, {N_MATCHES} matches ({source})", "", figures, None)
    assert len(hits) == 10 * N_MATCHES


def excerpts(tracks, noise):
    """A third to two thirds of a track, at 0.7 to 1.4 times its duration, with jitter."""
    random = np.random.default_rng(0)
    for index in random.choice(np.flatnonzero(tracks.lengths >= 40), N_EXCERPTS, replace=False):
        track, factor = tracks[int(index)], random.uniform(0.7, 1.4)
        n = int(min(len(track), 200) * random.uniform(1 / 3, 2 / 3))
        span = slice(first := random.integers(len(track) - n), first + n)
        times, groups = track.times[span], track.groups
        part = stck.Trajectories.from_arrays([track.positions[span]], [factor * times], groups)
        (part,) = part.resample(round(factor * n))
        moved = part.positions + random.normal(0, noise, part.positions.shape)
        query = stck.Trajectories.from_arrays([moved], [part.times], part.groups)
        yield query, index, times[0], times[-1]


def covers(start, end, first, last):
    return min(end, last) - max(start, first) > (last - first) / 2


@pytest.mark.skipif(not FOLDER, reason="STCK_DATA does not name the folder of public data sets")
@pytest.mark.parametrize("name", ["vmt", "edinburgh"])
def test_excerpts_of_tracks_come_first(name, record):
    tracks, found = stck.read(Path(FOLDER) / f"{name}.parquet"), []
    for query, index, *span in excerpts(tracks, noise=1):
        (hit,) = stck.find(query, tracks, n=1).itertuples()
        found.append(hit.trajectory == tracks.ids[index] and covers(hit.start, hit.end, *span))
    work = f"Excerpts of {name} found first, 1 px of jitter"
    record(work, "", f"{sum(found)} of {len(found)}", np.mean(found), at_least=0.95)


def test_excerpts_of_the_demo_match_come_first(record):
    match, found = soccer.load(*soccer.sample_files()), []
    plays = soccer.possessions(match, "home")
    for query, index, *span in excerpts(plays, noise=0.5):
        (hit,) = match.find(query, "home", n=1).metadata.itertuples()
        is_then = covers(hit.start, hit.start + hit.duration, *span)
        found.append(is_then and hit.period == plays.metadata["period"][index])
    work = "Excerpts of the demo match found first, 0.5 m of jitter"
    record(work, "", f"{sum(found)} of {len(found)}", np.mean(found), at_least=0.95)
