"""The same tiles on a dask.distributed cluster."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from itertools import islice
from typing import Any

from stck.arrays import Floats
from stck.engine.scheduling.sources import Blocks, Expect, Source, Values
from stck.engine.scheduling.tiles import Side, Tile, work_of
from stck.engine.scheduling.workers import Workers
from stck.errors import StckError
from stck.extras import import_extra

# A fraction of a second of work, and at most 8 MiB to send back.
SIDE = Side(1024, 2**15)
TILES_PER_THREAD = 4
MAX_LOSSES, RETRY_SECONDS = 3, 0.5


def is_cluster(backend: object) -> bool:
    """Whether it is a client, or a scheduler's address."""
    if isinstance(backend, str):
        return "://" in backend
    return any(kind.__module__ == "distributed.client" for kind in type(backend).__mro__)


@contextmanager
def connected(backend: Any) -> Iterator[Any]:
    if not isinstance(backend, str):
        if backend.status != "running":
            raise StckError(f"The Dask client is {backend.status}; connect a new one.")
        yield backend
        return
    distributed = import_extra("distributed", "dask", "A Dask scheduler")
    try:
        client = distributed.Client(backend, set_as_default=False)
    except (OSError, ValueError) as error:
        raise StckError(f"No Dask scheduler answers at {backend}: {error}") from None
    with client:
        yield client


class Shipment:
    """The trajectories and the kernel, as each worker gets them once.

    Compiled loops cannot travel, so a worker computes the fields for itself, at its first tile.
    """

    def __init__(self, pack: Callable[[], Values], n_jobs: int) -> None:
        self._pack, self._n_jobs = pack, n_jobs
        self._lock = threading.Lock()
        self._source: Source | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Shipment, (self._pack, self._n_jobs)

    def entries(self, tile: Tile) -> Floats:
        with self._lock:
            if self._source is None:
                source = Source(self._pack(), Workers(self._n_jobs))
                source.prepare()
                self._source = source
        return self._source.entries(tile, Workers(self._n_jobs))


def compute_tile(shipment: Shipment, *edges: int) -> Floats:
    return shipment.entries(Tile(slice(*edges[:2]), slice(*edges[2:])))


class RemoteSource(Source):
    """Each task runs on `n_jobs` threads: one by default, since Dask brings its own."""

    def __init__(self, pack: Callable[[], Values], workers: Workers, client: Any) -> None:
        super().__init__(pack(), Workers(1))
        self._client, self._shipment = client, Shipment(pack, workers.n_jobs or 1)
        self.side, self.preparation = SIDE, 0.0

    def finish(self, tile: Tile, block: Floats) -> Floats:
        return block

    def blocks(self, tiles: Iterable[Tile], expect: Expect) -> Blocks:
        from distributed import KilledWorker

        client, lengths, waiting = self._client, self.lengths.astype(float), iter(tiles)
        in_flight: deque[tuple[Tile, Any]] = deque()
        shipment, n_losses = None, 0

        def submit(tile: Tile) -> tuple[Tile, Any]:
            edges = tile.rows.start, tile.rows.stop, tile.columns.start, tile.columns.stop
            return tile, client.submit(compute_tile, shipment, *edges, pure=False)

        try:
            while True:
                try:
                    if shipment is None:
                        shipment = self._ship()
                        in_flight = deque(submit(tile) for tile, _ in in_flight)
                    most = TILES_PER_THREAD * max(sum(client.nthreads().values()), 1)
                    for tile in islice(waiting, max(most - len(in_flight), 0)):
                        in_flight.append((tile, None))  # listed first, in case submitting fails
                        in_flight[-1] = submit(tile)
                    if not in_flight:
                        return
                    block = in_flight[0][1].result()
                except (CancelledError, KilledWorker, OSError) as error:
                    # Dask repeats a dead worker's tasks, but cannot bring back data that all lost.
                    # Sending it again fails too, until the scheduler has noticed every death.
                    if (n_losses := n_losses + 1) > MAX_LOSSES or client.status != "running":
                        raise ConnectionError(f"The Dask cluster lost the work: {error}") from error
                    shipment = None
                    time.sleep(RETRY_SECONDS * (n_losses - 1))
                    continue
                tile, n_losses = in_flight.popleft()[0], 0
                expect(work_of(tile, lengths))(1)
                yield tile, block
        finally:
            # Dask drops a task, and the shipment, once nothing refers to it.
            in_flight.clear()
            shipment = None

    def _ship(self) -> Any:
        self._client.wait_for_workers(1)
        return self._client.scatter(self._shipment, broadcast=True, hash=False)
