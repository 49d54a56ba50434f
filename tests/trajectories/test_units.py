from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import stck
from stck import StckError, Trajectories
from stck.trajectories.units import Units
from tests.samples import assert_close

TRAFFIC = stck.datasets.make_traffic(90, random_state=0)[0]
USUAL, NEW = TRAFFIC[:60], TRAFFIC[60:]
MORNING = 1_700_000_000


def in_units(tracks, length=None, time=None, scale=1.0, times=lambda seconds: seconds):
    layout = tracks.layout
    positions, units = layout.positions * scale, Units(length, time)
    return Trajectories(
        replace(layout, positions=positions, times=times(layout.times), units=units)
    )


def dated(tracks):
    return in_units(
        tracks, times=lambda t: pd.to_datetime(t + MORNING, unit="s").to_numpy("M8[ns]")
    )


def test_later_input_is_converted_to_the_fitted_units():
    usual = in_units(USUAL, "m", "s")
    other = in_units(NEW, "ft", "ms", 1 / 0.3048, lambda t: 1000 * t)
    detector = stck.AnomalyDetector().fit(usual)
    assert_close(detector.score_samples(other), detector.score_samples(NEW), 1e-6)
    for measure in (stck.DTW(), stck.ZoneKernel(speed_shape=True)):
        assert_close(measure.fit(usual).transform(other), measure.transform(NEW), 1e-6)
    joined = stck.concat([usual, other]).layout
    assert_close(joined.positions, TRAFFIC.layout.positions)
    assert_close(joined.times, TRAFFIC.layout.times)


def test_pixels_are_never_taken_for_metres():
    metres, pixels = in_units(USUAL, "m"), in_units(NEW, "px")
    for mix in (lambda: stck.gram(pixels, metres), lambda: stck.concat([metres, pixels])):
        with pytest.raises(StckError, match="in px cannot be compared with ones in m"):
            mix()


@pytest.mark.parametrize("per_second", [1, 1000])
def test_a_detector_fitted_on_dates_takes_epoch_numbers(per_second):
    detector = stck.AnomalyDetector().fit(dated(USUAL))
    epoch = in_units(NEW, times=lambda t: per_second * (t + MORNING))
    assert_close(detector.score_samples(epoch), detector.score_samples(dated(NEW)), 1e-4)


def test_a_detector_fitted_on_dates_refuses_to_guess(tmp_path):
    stck.save(stck.AnomalyDetector().fit(dated(USUAL)), tmp_path / "a.stck")
    detector, untimed = stck.load(tmp_path / "a.stck"), [track.positions for track in NEW]
    for tracks, words in ((untimed, "frame numbers"), (NEW, "plain numbers")):
        with pytest.raises(StckError, match=rf"{words} cannot .* are dates.*'t \(s\)'"):
            detector.predict(tracks)
    assert (detector.predict(in_units(NEW, time="s")) == 1).mean() > 0.8
    # A kernel that scales time to [0, 1] has no need to know.
    assert np.isfinite(stck.gram(untimed, dated(USUAL))).all()


def test_tracks_without_times_have_no_pace_to_judge():
    findings = stck.AnomalyDetector().fit(USUAL).explain([track.positions for track in NEW])
    assert "pace" not in set(findings["reason"])
    assert findings["is_abnormal"].mean() < 0.2
