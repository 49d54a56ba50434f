"""Groups in a graph of nearest neighbours, and the two ways in which they are joined."""

import heapq
from typing import Any

import numpy as np

from stck.arrays import Floats, Ints
from stck.engine.scheduling import Neighbours

# Leiden's answer varies with its seed, so only what all of these runs keep together stays together.
N_RUNS = 3
# Two groups are one if the links between them are this share of the smaller one's.
WELL_LINKED = 0.04
# In larger sets that share falls, since a large group has less border for its size.
USUAL_SIZE = 2000
# Groups lie far apart if their mean squared distance is this many times that within a usual one.
FAR_APART = 2.0
# A link this many times as long as its target's longest counts for nothing.
STRAY = 1.5
# A stray keeps fewer than one link in this many.
FEW_LINKS = 5


def renumbered(labels: Ints) -> Ints:
    return np.unique(labels, return_inverse=True, axis=0)[1].ravel()


def _stretches(neighbours: Neighbours) -> Floats:
    """Each link's length, over the distance within which its target has all its own neighbours."""
    distances, indices, _ = neighbours
    return distances / np.maximum(distances[:, -1], 0.01 * distances.max() or 1.0)[indices]


def link(neighbours: Neighbours) -> Any:
    """A sparse graph. A link weakens with its rank, and fades past its target's neighbours."""
    from scipy.sparse import csr_array

    n, count = neighbours.indices.shape
    stretches = _stretches(neighbours)
    fading = np.where(stretches > STRAY, 1e-6, np.exp(1 - np.square(stretches)).clip(max=1))
    weights, rows = (1 - np.arange(count) / count) * fading, np.arange(n).repeat(count)
    graph = csr_array((weights.ravel(), (rows, neighbours.indices.ravel())), (n, n))
    return graph + graph.T


def communities(graph: Any, resolution: float) -> Ints:
    from graspologic_native import leiden_csr

    n, arrays = (
        graph.shape[0],
        (graph.indptr.astype(np.int64), graph.indices.astype(np.int32), graph.data),
    )
    runs = [
        leiden_csr(*arrays, n, resolution=resolution, iterations=2, seed=seed)[1]
        for seed in range(N_RUNS)
    ]
    return renumbered(np.array([[run[node] for run in runs] for node in range(n)]))


def join_linked(graph: Any, labels: Ints, fewest: int, squares: Floats | None = None) -> Ints:
    """Join the best-linked pair, for as long as it is well linked. That mends a cut corridor.

    Where routes shade into each other, that would join them all. Given the mean `squares` of the
    distances between the groups' members, those that lie far apart stay apart.
    """
    from scipy.sparse import csr_array

    sizes = np.bincount(labels)
    farthest = np.inf if squares is None else FAR_APART * np.median(squares.diagonal()[labels])
    enough = WELL_LINKED * min(1, USUAL_SIZE / len(labels)) ** (1 / 3)
    members = csr_array((np.ones(len(labels)), (np.arange(len(labels)), labels)))
    between = (members.T @ graph @ members).tocoo()
    volumes = np.bincount(between.row, between.data)
    cuts: list[dict[int, float]] = [{} for _ in volumes]
    for a, b, cut in zip(between.row.tolist(), between.col.tolist(), between.data, strict=True):
        if a < b:
            cuts[a][b] = cuts[b][a] = cut

    def entry(a: int, b: int) -> tuple[float, int, int]:
        return -cuts[a][b] / min(volumes[a], volumes[b]), a, b

    heap = sorted(entry(a, b) for a, others in enumerate(cuts) for b in others if a < b)
    owners, n_left = np.arange(len(volumes)), len(volumes)
    while heap and n_left > fewest and -heap[0][0] >= enough:
        _, a, b = best = heapq.heappop(heap)
        if b not in cuts[a] or best != entry(a, b):  # an earlier join has changed it
            continue
        if squares is not None:
            in_a, in_b = (sizes * (owners == side) for side in (a, b))
            if in_a @ squares @ in_b > farthest * in_a.sum() * in_b.sum():
                continue
        for other, cut in cuts[b].items():
            del cuts[other][b]
            if other != a:
                cuts[a][other] = cuts[other][a] = cuts[a].get(other, 0) + cut
        cuts[b], owners[owners == b], n_left = {}, a, n_left - 1
        volumes[a] += volumes[b]
        for other in cuts[a]:
            heapq.heappush(heap, entry(a, other))
    return renumbered(owners[labels])


def with_strays_apart(neighbours: Neighbours, labels: Ints) -> Ints:
    """Those that are far from all but a few others belong to no group, so they share a new one."""
    is_link = _stretches(neighbours) <= STRAY
    fewest = max(is_link.shape[1] // FEW_LINKS, 1)
    return renumbered(np.where(is_link.sum(axis=1) < fewest, -1, labels))


def join_nearest(squares: Floats, sizes: Ints, k: int) -> Ints:
    """Ward's linkage of groups, from the mean squared distances between their members."""
    weights, owners = sizes.astype(float), np.arange(len(sizes))
    gaps = squares - (squares.diagonal() + squares.diagonal()[:, None]) / 2
    costs = gaps / (1 / weights + 1 / weights[:, None])
    np.fill_diagonal(costs, np.inf)
    for _ in range(len(sizes) - k):
        a, b = divmod(int(costs.argmin()), len(costs))
        joined = (weights + weights[a]) * costs[a] + (weights + weights[b]) * costs[b]
        costs[a] = costs[:, a] = (joined - weights * costs[a, b]) / (
            weights + weights[a] + weights[b]
        )
        costs[b] = costs[:, b] = np.inf
        weights[a] += weights[b]
        owners[owners == b] = a
    return renumbered(owners)
