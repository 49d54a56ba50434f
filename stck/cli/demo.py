"""`stck demo`."""

import numpy as np
from sklearn.metrics import adjusted_rand_score

import stck

MOVES = ("down, side by side", "up, side by side", "down, closing in", "up, spreading out")


def demo() -> None:
    """Cluster generated plays, and compare the clusters with the truth."""
    plays, truth = stck.datasets.make_linear(n=200, noise=0.025, random_state=0)
    print(f"{len(plays)} generated plays of five shuffled players, at two speeds and with noise.")
    model = stck.KMedoids().fit(plays)
    k = model.n_clusters_
    print(f"The silhouette chose {k} clusters, with a score of {model.scores_[k]:.2f}.\n")
    print("cluster  plays  medoid  the medoid's move")
    for label, medoid in enumerate(model.medoid_indices_):
        size = np.count_nonzero(model.labels_ == label)
        print(f"{label:7}  {size:5}  {plays.ids[medoid]:6}  {MOVES[truth[medoid]]}")
    agreement = adjusted_rand_score(truth, model.labels_)
    print(f"\nAgreement with the true moves (adjusted Rand index): {agreement:.2f}")
    print("Now try your own file: stck cluster FILE -o labels.csv")
