import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline

import stck
from stck import STCK, Embedding
from stck.learners import embedding
from stck.measures import computing
from tests.samples import assert_close, walks

TRACKS = walks(np.random.default_rng(0).integers(5, 30, 150))


@pytest.mark.parametrize(
    "kernel", [None, STCK(normalize=False), STCK(tol=0.01), stck.GAK(), stck.ZoneKernel(8)]
)
def test_residuals_bound_every_error(kernel, monkeypatch):
    monkeypatch.setattr(embedding, "COLUMNS_AT_ONCE", 16)
    monkeypatch.setattr(computing, "PART_POSITIONS", 500)
    model = Embedding(kernel, 60)
    features = np.vstack([model.fit_transform(TRACKS[:120]), model.transform(TRACKS[120:])])
    residuals = np.append(model.residuals_, model.residuals(TRACKS[120:]))
    gram, chosen = stck.gram(TRACKS, kernel=model.kernel_), model.landmark_indices_
    errors = gram - features @ features.T
    assert_close(errors.diagonal(), residuals, 1e-9)
    assert (abs(errors) <= np.sqrt(np.outer(residuals, residuals)) + 1e-9).all()
    nystroem = gram[:, chosen] @ np.linalg.solve(gram[np.ix_(chosen, chosen)], gram[chosen])
    assert_close(features @ features.T, nystroem, 1e-8)
    assert_close(model.transform(TRACKS[:120]), features[:120], 1e-7)


def test_a_low_rank_gives_fewer_components_and_no_error():
    model = Embedding()
    features = model.fit_transform(TRACKS[:7] * 30)
    assert features.shape == (210, 7) == (210, len(model.get_feature_names_out()))
    assert_close(features @ features.T, stck.gram(TRACKS[:7] * 30), 1e-9)


def test_a_rare_shape_gets_a_landmark():
    common = [
        TRACKS[0] + np.random.default_rng(seed).normal(0, 1e-3, TRACKS[0].shape)
        for seed in range(500)
    ]
    assert 500 in Embedding(n_components=3).fit([*common, TRACKS[1]]).landmark_indices_


def test_in_a_pipeline():
    plays, moves = stck.datasets.make_linear(80, random_state=0)
    pipeline = make_pipeline(Embedding(n_components=16), RidgeClassifier())
    assert pipeline.fit(plays[:60], moves[:60]).score(plays[60:], moves[60:]) == 1


@pytest.mark.parametrize("kernel", [stck.DTW(), STCK(passes=2)])
def test_indefinite_kernels_are_refused(kernel):
    with pytest.raises(stck.StckError, match="Embedding needs a positive semi-definite"):
        Embedding(kernel).fit(TRACKS)
