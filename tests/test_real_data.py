import io

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import normalized_mutual_info_score, roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import stck
from stck.cli import main
from tests import oracle
from tests.samples import assert_close


def test_the_command_recovers_the_vehicle_routes(real_data, tmp_path):
    file, output = real_data / "vmt.parquet", tmp_path / "labels.csv"
    assert main(["cluster", str(file), "-k", "15", "-o", str(output)]) == 0
    labels = pd.read_csv(output)
    truth = pd.read_parquet(file).groupby("trajectory")["label"].first()[labels["trajectory"]]
    assert normalized_mutual_info_score(truth, labels["cluster"]) >= 0.93


@pytest.mark.parametrize(("kernel", "least"), [(stck.STCK(), 0.9), (stck.Motion(), 0.93)])
def test_a_pipeline_tells_passes_from_rushes(real_data, kernel, least):
    plays = stck.read(real_data / "nfl_snaps.parquet")
    pipeline = make_pipeline(kernel, SVC(C=100, kernel="precomputed"))
    scores = cross_val_score(pipeline, plays, plays.metadata["label"], cv=5, scoring="roc_auc")
    assert scores.mean() >= least


def test_players_routes_cluster_by_shape_and_not_by_side(real_data):
    table = pd.read_parquet(real_data / "nfl_snaps.parquet")
    players = table[(table["group"] == "offense") & (table["label"] == "pass")][:60_000]
    runs = stck.Trajectories.from_frame(
        players[["trajectory", "object", "t", "x", "y"]], id=["trajectory", "object"]
    )
    model = stck.GraphClustering(metric=stck.Motion(origin="start", mirror="y")).fit(runs)
    moves = np.array([run.positions[-1] - run.positions[0] for run in runs])
    facts = pd.DataFrame(
        {"ahead": moves[:, 0], "across": abs(moves[:, 1]), "side": moves[:, 1] > 0}
    )
    explained = facts.groupby(model.labels_).transform("mean").var() / facts.var()
    assert explained["ahead"] > 0.8
    assert explained["across"] > 0.5
    assert explained["side"] < 0.05


def test_real_plays_match_the_oracle(real_data):
    plays = stck.read(real_data / "nfl_snaps.parquet")[:3]
    tracks = [play.positions[:, pd.Series(play.groups).argsort()] for play in plays]
    times = [play.times for play in plays]
    expected = oracle.gram(
        tracks, oracle.distribution(10), oracle.gaussian(), sorted(plays[0].groups), times
    )
    assert_close(stck.gram(plays, kernel=stck.STCK(stck.spatial.Distribution(10))), expected)


def test_repeated_times_are_averaged_with_one_warning(real_data):
    with pytest.warns(stck.StckWarning, match="averaged") as caught:
        assert len(stck.read(real_data / "edinburgh.parquet")) == 1408
    assert len(caught) == 1


@pytest.fixture(scope="module")
def vehicles(real_data):
    return stck.read(real_data / "vmt.parquet")


@pytest.mark.thorough
def test_gak_and_banded_dtw_equal_tslearns(vehicles):
    metrics = pytest.importorskip("tslearn.metrics")
    tracks = [np.array(track.positions) for track in vehicles[::100]]
    for sigma in 40, 800:
        expected = metrics.cdist_gak(tracks, sigma=sigma)
        np.testing.assert_allclose(stck.gram(tracks, kernel=stck.GAK(sigma)), expected, rtol=1e-9)
    expected = metrics.cdist_dtw(tracks, sakoe_chiba_radius=4)
    assert_close(stck.distances(tracks, metric=stck.DTW(band=4)), expected, 1e-9)


def test_dtw_equals_dtaidistances(vehicles):
    dtw = pytest.importorskip("dtaidistance.dtw_ndim")
    tracks = [np.array(track.positions) for track in vehicles[::20]]
    expected = dtw.distance_matrix_fast(tracks, parallel=False)
    assert_close(stck.distances(tracks, metric=stck.DTW()), expected, 1e-9)


def test_the_labelled_anomalies_rank_high(vehicles):
    scores = stck.AnomalyDetector().fit(vehicles).score_samples(vehicles)
    assert roc_auc_score(vehicles.metadata["anomaly"], -scores) > 0.89


def command(capsys, *words):
    status, (out, err) = main(list(map(str, words))), capsys.readouterr()
    return pd.read_csv(io.StringIO(out), index_col=0) if status == 0 else err


def test_ships_that_go_north_and_south_fall_in_different_clusters(real_data, capsys):
    labels = command(capsys, "cluster", file := real_data / "files/ais_boat-positions.csv")[
        "cluster"
    ]
    log = pd.read_csv(file)
    log["t"] = pd.to_datetime(log["ais_pos_timestamp"], dayfirst=True)
    latitudes = log.sort_values("t").groupby("ID")["latitude"]
    north, south = (labels[way * (latitudes.last() - latitudes.first()) > 1] for way in (1, -1))
    assert min(len(north), len(south)) > 50
    assert set(north).isdisjoint(south)


def test_the_ship_that_blocked_the_canal_is_flagged_where_it_stuck(real_data, tmp_path, capsys):
    log = pd.read_csv(file := real_data / "files/ais_boat-positions.csv")
    log[log["ais_pos_timestamp"] < "22"].to_csv(tmp_path / "two days.csv", index=False)
    finding = command(capsys, "detect", tmp_path / "two days.csv", file).loc[235]
    assert (finding["reason"], finding["t"][:13]) == ("pace", "2021-03-23 05")
    assert_close(finding[["longitude", "latitude"]].astype(float), [32.58, 30.02], 0.01)


def test_the_buses_need_one_option_and_the_gpx_trip_none(real_data, capsys):
    buses = real_data / "files/bus_route14_outbound.csv"
    assert "'id', 'trip_id'; choose with --id" in command(capsys, "cluster", buses)
    assert len(command(capsys, "cluster", buses, "--id", "trip_id")) == 16
    assert command(capsys, "gram", real_data / "files/bus_304_limerick.gpx").to_numpy() == [[1]]
