import io
import sys

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.collections import LineCollection
from PIL import Image

import stck
from stck import plot
from stck.soccer import Match, possessions
from tests.samples import assert_close
from tests.soccer.matches import ball_of, match_table

plt.switch_backend("Agg")
TRAFFIC, ROUTES = stck.datasets.make_traffic(n=60, random_state=0)
MOVES = [(3, side, (-20, y), (20, y)) for y in (-25, -20, 20, 25) for side in ("home", "away")]
PLAYS = possessions(Match.from_frame(match_table(*MOVES)), "home")


@pytest.fixture(autouse=True)
def _render_and_close():
    yield
    for number in plt.get_fignums():
        plt.figure(number).savefig(io.BytesIO(), dpi=30)
    plt.close("all")


def layers(ax):
    return [part.get_segments() for part in ax.collections if isinstance(part, LineCollection)]


def test_plays_are_their_ball_on_a_pitch():
    _, ax = plt.subplots()
    assert plot.trajectories(PLAYS, ax=ax) is ax
    assert_close(layers(ax)[-1], [ball_of(play) for play in PLAYS])
    assert ax.get_xlim() == (-55.5, 55.5)
    assert len(layers(plot.trajectories(PLAYS[0]))[-1]) == 11


def test_an_absent_object_breaks_its_line_and_a_wild_fix_leaves_the_view():
    track = np.random.default_rng(0).random((20, 2, 2))
    track[5, 0], track[9, 1] = np.nan, 1e9
    ax = plot.trajectories([track])
    assert sorted(map(len, layers(ax)[0])) == [5, 14, 20]
    assert ax.get_xlim()[1] < 2


def test_labels_stay_text_and_one_dimension_runs_along_time():
    ax = plot.trajectories([[1, 2, 4], [3.0]], [r"$\bad$", "_b"])
    assert [text.get_text().strip() for text in ax.get_legend().get_texts()] == [r"\$\bad\$", "_b"]
    assert layers(ax)[0][0].tolist() == [[0, 1], [0.5, 2], [1, 4]]


@pytest.mark.parametrize(
    "model",
    [
        stck.KMedoids(3),
        stck.GraphClustering(),
        stck.HDBSCAN(min_cluster_size=3),
        stck.DivisiveClustering(),
        stck.MultinomialMixture(3),
    ],
)
def test_clusters_show_the_medoids_and_the_lengths(model):
    ax = plot.clusters(model.fit(TRAFFIC))
    for line, medoid in zip(layers(ax)[-1], model.medoid_indices_, strict=True):
        assert_close(line, TRAFFIC[medoid].positions)
    medians = [np.median(TRAFFIC.durations[model.labels_ == k]) for k in np.unique(model.labels_)]
    assert [layer[0][0, 1] for layer in layers(ax.figure.axes[1])[1::2]] == medians


def test_a_model_of_a_matrix_needs_its_trajectories():
    model = stck.KMedoids(3, "precomputed").fit(stck.distances(TRAFFIC))
    assert len(layers(plot.clusters(model, TRAFFIC))[-1]) == 3
    with pytest.raises(stck.StckError, match="pass its 60 trajectories"):
        plot.clusters(model)


def test_the_matrix_the_scores_and_the_shares():
    gram, model = stck.gram(TRAFFIC), stck.KMedoids().fit(TRAFFIC)
    order = np.argsort(model.labels_, kind="stable")
    assert_close(plot.gram(gram, model).images[0].get_array(), gram[order][:, order])
    assert dict(plot.scores(model).lines[0].get_xydata()) == model.scores_
    found = stck.compare(TRAFFIC[:20], TRAFFIC[20:], n_clusters=3)
    heights = [bar.get_height() for bar in plot.shares(found).patches]
    assert_close(heights, 100 * found.shares[["share_a", "share_b"]].to_numpy().T.ravel())


def test_zones_tile_the_scene():
    ax = plot.zones(stck.ZoneKernel(8).fit(TRAFFIC))
    areas = [box.get_width() * box.get_height() for box in ax.patches]
    assert len(areas) == 8
    assert sum(areas) == pytest.approx(np.ptp(ax.get_xlim()) * np.ptp(ax.get_ylim()))


def test_anomalies_stand_beside_their_nearest():
    detector, wrong_way = stck.AnomalyDetector().fit(TRAFFIC), TRAFFIC[0].positions[::-1]
    _, (nearest,), (strange,) = layers(plot.anomalies(detector, [wrong_way]))
    assert_close(strange, wrong_way)
    assert_close(nearest, TRAFFIC[detector.explain([wrong_way])["nearest"][0]].positions)
    assert (
        len(layers(plot.anomalies(detector, TRAFFIC[[detector.score_samples(TRAFFIC).argmax()]])))
        == 1
    )


def test_an_animation_ends_where_the_play_does(tmp_path):
    ax = plot.animate(PLAYS[0], tmp_path / "play.gif", fps=2)
    with Image.open(tmp_path / "play.gif") as image:
        assert image.n_frames == 7
    assert_close(ax.collections[-1].get_offsets()[-1], ball_of(PLAYS[0])[-1])


def test_a_missing_extra_gives_the_command(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "matplotlib.pyplot", None)
        with pytest.raises(stck.StckError, match=r'pip install "\.\[plot\]"'):
            plot.trajectories(TRAFFIC)
