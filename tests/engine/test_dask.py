import os
import pickle
import signal
import time

import numpy as np
import pytest
from distributed import Client, LocalCluster
from sklearn.base import clone

import stck
from stck.cli import main
from stck.engine.scheduling import remote, tiles
from tests.samples import ROOT, assert_close, walks

TRACKS = walks(np.random.default_rng(0).integers(1, 40, 60))


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 100}
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            **options,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def _small_tiles(monkeypatch):
    monkeypatch.setattr(remote, "SIDE", tiles.Side(7, 999))


@pytest.mark.parametrize(
    "metric", [None, stck.Motion(tempo=True), stck.STCK(tol=0.01), stck.GAK(), stck.DTW()]
)
def test_the_cluster_gives_the_plain_matrix(client, metric):
    for other in (None, TRACKS[:9]):
        plain, remotely = (
            stck.distances(TRACKS, other, metric, backend=b) for b in ("cpu", client)
        )
        assert_close(remotely**2, plain**2, 1e-13 * plain.max() ** 2)


def test_data_goes_once_tiles_are_bounded_and_nothing_stays(client, monkeypatch):
    scatter, submit, write = (
        client.scatter,
        client.submit,
        stck.engine.scheduling.output.ArraySink.reached,
    )
    events = []
    monkeypatch.setattr(
        client, "scatter", lambda *a, **k: events.append("data") or scatter(*a, **k)
    )
    monkeypatch.setattr(client, "submit", lambda *a, **k: events.append("tile") or submit(*a, **k))
    monkeypatch.setattr(
        stck.engine.scheduling.output.ArraySink,
        "reached",
        lambda *a: events.append("done") or write(*a),
    )
    stck.gram(TRACKS, backend=client)
    in_flight = np.cumsum([{"data": 0, "tile": 1, "done": -1}[event] for event in events])
    assert (events.count("data"), events.count("tile"), in_flight.max()) == (1, 45, 8)
    for _ in range(100):
        if not client.who_has():
            break
        time.sleep(0.1)
    assert client.who_has() == {}


def test_learners_and_the_command(client, tmp_path):
    model = clone(stck.KMedoids(3, backend=client)).fit(TRACKS)
    assert model.backend is client
    assert (model.labels_ == stck.KMedoids(3).fit_predict(TRACKS)).all()
    assert pickle.loads(pickle.dumps(model)).backend == "cpu"
    nearest = [
        stck.NearestNeighbors(backend=b).fit(TRACKS).kneighbors()[1] for b in ("cpu", client)
    ]
    assert (nearest[0] == nearest[1]).all()
    file, address = ROOT / "data/plays.csv", client.scheduler.address.removeprefix("tcp://")
    assert main(["gram", str(file), "--scheduler", address, "-o", str(tmp_path / "g.npy")]) == 0
    assert (np.load(tmp_path / "g.npy") == stck.gram(stck.read(file))).all()


def test_a_workers_error_reaches_the_caller(client):
    kernel = stck.STCK(stck.spatial.Centroid(elementary="linear"))
    with pytest.raises(stck.StckError, match="norm of zero"):
        stck.gram([*TRACKS, np.zeros((3, 2))], kernel=kernel, backend=client)


@pytest.mark.parametrize("n_killed", [1, 2])
def test_workers_are_killed_part_way(client, monkeypatch, n_killed):
    client.wait_for_workers(2)
    victims, reached = list(client.run(os.getpid).values())[:n_killed], []

    def kill(self, n_tiles):
        reached.append(n_tiles)
        for victim in victims if n_tiles == 12 else ():
            os.kill(victim, signal.SIGKILL)

    plain = stck.gram(TRACKS)
    monkeypatch.setattr(stck.engine.scheduling.output.ArraySink, "reached", kill)
    assert (stck.gram(TRACKS, backend=client) == plain).all()
    assert reached == list(range(45))


def test_data_that_cannot_be_sent_at_first_is_sent_again(client, monkeypatch):
    scatter, failures = client.scatter, [OSError("a worker is gone")] * 2

    def flaky(*arguments, **options):
        if failures:
            raise failures.pop()
        return scatter(*arguments, **options)

    monkeypatch.setattr(client, "scatter", flaky)
    monkeypatch.setattr(remote, "RETRY_SECONDS", 0)
    assert (stck.gram(TRACKS, backend=client) == stck.gram(TRACKS)).all()
    failures += [OSError("all are gone")] * 9
    with pytest.raises(ConnectionError, match="lost the work: all are gone"):
        stck.gram(TRACKS, backend=client)
