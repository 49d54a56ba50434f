"""What each kind of report says, as plain values for its template."""

from typing import Any

import numpy as np
import pandas as pd

from stck.arrays import Floats, Ints, spread
from stck.errors import StckError
from stck.learners.cluster.choose_k import WEAK_SILHOUETTE
from stck.learners.comparison import Comparison
from stck.trajectories import Trajectories
from stck.viz.colours import cluster_colour
from stck.viz.findings import alarms_of, clusters_of, lengths_of
from stck.viz.reports import words
from stck.viz.reports.stage import Stage, kind_of
from stck.viz.scene import Scene

MAX_LISTED, MAX_ALARM_CARDS = 2000, 48
MAX_BEHIND, POINTS_BEHIND, N_BINS = 40, 40, 16


def _shared(tracks: Trajectories, stage: Stage) -> dict[str, Any]:
    groups = tracks.layout.groups.in_use()
    return {
        "stage": stage,
        "markings": stage.markings(),
        "noun": words.plural(tracks),
        "subtitle": words.the_only(tracks, "match") or "",
        "groups": [(name, kind_of(name, tracks.groups)) for name in groups] * (len(groups) > 1),
        "is_real_time": words.is_plays(tracks),
    }


def _behind(stage: Stage, tracks: Trajectories, indices: Ints, most: int) -> list[str]:
    return [sketch.path for sketch in stage.sketches(tracks[spread(indices, most)], POINTS_BEHIND)]


def _histogram(values: Floats, longest: float) -> list[float]:
    counts, _ = np.histogram(values.clip(0, longest), N_BINS, (0, longest))
    return (counts / max(counts.max(), 1)).round(2).tolist()


def cluster_page(model: Any, X: Any) -> dict[str, Any]:
    comparison = model if isinstance(model, Comparison) else None
    tracks, labels, medoids = clusters_of(model, X)
    if comparison and not np.array_equal(labels, comparison.labels_):
        raise StckError("A comparison's report shows its own trajectories; pass None for them.")
    stage, table = Stage(Scene.of(tracks)), words.member_table(tracks)
    if comparison and "Team" not in table:
        table.insert(0, "Set", np.array(comparison.names)[comparison.sets])
    medoid_clips, sketches = stage.add_clips(medoids, always=True), stage.sketches(medoids)
    # If not all can be played, each cluster gets its turn.
    turns = pd.Series(labels).groupby(labels).cumcount().to_numpy()
    listed = np.argsort(turns, kind="stable")[: np.count_nonzero(turns < MAX_LISTED)]
    clips = dict(zip(listed.tolist(), stage.add_clips(tracks[listed]), strict=True))
    durations, unit = lengths_of(tracks)
    longest = float(np.quantile(durations, 0.98)) or 1.0
    captions = _medoid_captions(tracks, table, medoids)

    cards: list[dict[str, Any]] = []
    for label in [*range(len(medoids)), *[-1] * bool((labels < 0).any())]:
        members = np.flatnonzero(labels == label)
        rows = table.iloc[members[:MAX_LISTED]]
        card = {
            "label": label,
            "colour": cluster_colour(label),
            "size": len(members),
            "share": len(members) / len(tracks),
            "behind": _behind(stage, tracks, members, MAX_BEHIND),
            "bars": _histogram(durations[members], longest),
            "median": words.number(np.median(durations[members])) if len(members) else "",
            "endings": words.endings(table.iloc[members]),
            "members": [
                (clips[index], words.caption(row), row.tolist())
                for index, (_, row) in zip(members.tolist(), rows.iterrows(), strict=False)
            ],
            "name": "In no cluster" if label < 0 else f"Cluster {label}",
            "sketch": sketches[label] if label >= 0 else None,
            "clip": medoid_clips[label] if label >= 0 else None,
            "caption": captions[label] if label >= 0 else "",
            "shares": comparison.shares.loc[label].to_dict() if comparison else None,
        }
        if stage.scene.pitch and label >= 0 and len(members):
            card["name"] = words.route(tracks[members], stage.scene.pitch)
        cards.append(card)

    noun, team = words.plural(tracks).capitalize(), words.the_only(tracks, "team")
    title = f"{noun} of {team}" if team else f"{noun} in {len(medoids)} clusters"
    fitted = comparison.model if comparison else model
    silhouette = getattr(fitted, "silhouette_", None)
    return _shared(tracks, stage) | {
        "title": f"{noun}: {' and '.join(comparison.names)}" if comparison else title,
        "total": len(tracks),
        "cards": cards,
        "n_clusters": len(medoids),
        "widest": max(card["share"] for card in cards)
        if comparison is None
        else comparison.shares[["share_a", "share_b"]].max(axis=None),
        "columns": list(table),
        "unit": unit,
        "longest": words.number(longest),
        "comparison": comparison,
        "silhouette": silhouette,
        "is_weak": silhouette is not None and silhouette < WEAK_SILHOUETTE,
        "dropped": getattr(tracks, "dropped", {}),
    }


def _medoid_captions(tracks: Trajectories, table: pd.DataFrame, medoids: Trajectories) -> list[str]:
    places = pd.Index(tracks.ids).get_indexer(pd.Index(medoids.ids))
    is_listed = (places >= 0).all() and np.array_equal(
        tracks[places].layout.positions, medoids.layout.positions
    )
    rows = table.iloc[places] if is_listed else words.member_table(medoids)
    return [words.caption(row) for _, row in rows.iterrows()]


def anomaly_page(detector: Any, X: Any) -> dict[str, Any]:
    tracks, training, alarms, nearest, n_expected = found = alarms_of(detector, X)
    listed = alarms.head(MAX_LISTED).reset_index(names="index")
    strange = tracks[listed["index"].to_numpy()]
    shown, beside = strange[:MAX_ALARM_CARDS], training[nearest[:MAX_ALARM_CARDS]]
    stage = Stage(Scene.of(training, *[shown] * bool(len(shown))))
    listed["when"] = words.as_times(listed["t"]) if "t" in listed else ""
    rows = listed.to_dict("records")
    if rows:
        names = words.member_table(tracks).iloc[listed["index"]].iterrows()
        usual = words.member_table(training).iloc[nearest].iterrows()
        for row, (_, own), (_, other) in zip(rows, names, usual, strict=False):
            row |= {"caption": words.caption(own), "nearest_caption": words.caption(other)}
    parts = [
        part
        for sets in (shown, beside)
        for part in (stage.sketches(sets), stage.add_clips(sets, always=True))
    ]
    cards = []
    for row, sketch, clip, near_sketch, near_clip, point in zip(
        rows, *parts, found.places(stage.scene), strict=False
    ):
        spot = stage.place(point).tolist() if np.isfinite(point).all() else None
        cards.append(
            row | {"sketch": sketch, "near": near_sketch, "clips": [clip, near_clip], "spot": spot}
        )
    return _shared(tracks, stage) | {
        "title": f"Abnormal {words.plural(tracks)}",
        "total": len(tracks),
        "n_training": len(training),
        "n_alarms": len(alarms),
        "n_expected": f"{n_expected:,.0f}" if n_expected >= 10 else f"{n_expected:.1f}",
        "behind": _behind(stage, training, np.arange(len(training)), 10 * MAX_BEHIND),
        "cards": cards,
        "rows": rows,
    }
