import datetime
import decimal
import json
import pickle
import re
import zipfile
from hashlib import sha256
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import stck
from stck import StckError
from stck.measures.registry import MEASURES
from stck.persistence.migrations import VERSION
from tests.persistence import saved_cases
from tests.persistence.saved_cases import FOLDER, answers
from tests.samples import assert_close, walks

FILES = sorted(FOLDER.glob("*/*.stck"))


@pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_files_of_every_version_open_and_answer_as_they_did(file):
    expected = np.load(file.with_name("answers.npz"))[file.stem]
    assert_close(answers(file.stem, stck.load(file)), expected, 1e-6)


@pytest.mark.parametrize("file", sorted(FOLDER.glob("1/*.stck")), ids=lambda file: file.stem)
def test_a_file_of_format_1_opens_whole_and_can_be_saved_again(file, tmp_path):
    old = stck.load(file)
    stck.save(old, tmp_path / "a.stck", training=True)
    for obj in (old, stck.load(tmp_path / "a.stck")):
        holder = obj.kernel_ if isinstance(obj, stck.Embedding) else getattr(obj, "model", obj)
        known = saved_cases.sets()[saved_cases.CASES.get(file.stem, (0, "plays"))[1]]
        if not isinstance(obj, stck.Trajectories):
            assert list(holder.trajectories_.metadata) == list(known.metadata)
            assert_close(holder.trajectories_.layout.positions, known.layout.positions)
        assert_close(answers(file.stem, obj), answers(file.stem, old), 0)


def stored_names(path):
    """Each kind in the file, with the names of its state."""

    def walk(value):
        if isinstance(value, list) and value[:1] == ["object"]:
            yield value[1], frozenset(value[2])
        for item in value.values() if isinstance(value, dict) else value:
            yield from walk(item) if isinstance(item, list | dict) else ()

    with zipfile.ZipFile(path) as archive:
        return set(walk(json.loads(archive.read("manifest.json"))))


def test_every_kind_comes_back_from_a_file_and_from_a_pickle(tmp_path):
    for name, obj in saved_cases.make().items():
        stck.save(obj, tmp_path / "lean.stck")
        stck.save(obj, tmp_path / "whole.stck", training=True)
        lean, whole = (stck.load(tmp_path / f"{kind}.stck") for kind in ("lean", "whole"))
        for twin in (lean, whole, pickle.loads(pickle.dumps(obj))):
            assert type(twin) is type(obj)
            assert vars(twin).keys() == vars(obj).keys()
            assert_close(answers(name, twin), answers(name, obj), 0)
        # Other names than the stored file's mean that the format has changed.
        stored = stored_names(FOLDER / f"{VERSION}/{name}.stck")
        assert stored_names(tmp_path / "lean.stck") == stored


@pytest.mark.parametrize("kind", MEASURES.values())
def test_every_measure_is_saved_fitted_or_not(kind, tmp_path):
    tracks, path = walks([5, 6, 7]), tmp_path / "a.stck"
    stck.save(kind(), path)
    assert_close(stck.load(path).fit_transform(tracks), kind().fit_transform(tracks), 0)
    stck.save(measure := kind().fit(tracks), path)
    assert_close(stck.load(path).transform(tracks[:2]), measure.transform(tracks[:2]), 0)


@pytest.mark.parametrize(
    ("model", "parameter"),
    [
        (stck.KMedoids(3, "precomputed"), "metric"),
        (stck.NearestNeighbors("precomputed"), "metric"),
        (stck.DivisiveClustering("precomputed"), "kernel"),
        (stck.AnomalyDetector("precomputed"), "kernel"),
    ],
)
def test_a_model_of_a_matrix_comes_back(model, parameter, tmp_path):
    matrix = (stck.distances if parameter == "metric" else stck.gram)(walks([5] * 30))
    stck.save(model.fit(matrix), tmp_path / "a.stck")
    twin, method = (
        stck.load(tmp_path / "a.stck"),
        getattr(model, "kneighbors", None) or model.predict,
    )
    assert_close(getattr(twin, method.__name__)(matrix[:9]), method(matrix[:9]), 0)


def private_fleet():
    table = stck.datasets.make_traffic(40, random_state=0)[0].to_frame()
    names = "Driver " + table["trajectory"].astype(str)
    return stck.Trajectories.from_frame(table.assign(object=names, address="12 Secret Street"))


@pytest.mark.parametrize(
    ("model", "n_kept"),
    [
        (stck.KMedoids(3), 3),
        (stck.KMedoids(3, stck.GAK().fit(private_fleet())), 3),
        (stck.MultinomialMixture(2), 2),
        (stck.Embedding(n_components=5), 5),
        (stck.AnomalyDetector(max_samples=25), 25),
        (stck.NearestNeighbors(), 40),
        (stck.STCK(), 40),
    ],
    ids=repr,
)
def test_a_model_keeps_only_the_tracks_that_it_needs_and_no_metadata(model, n_kept, tmp_path):
    fleet, path = private_fleet(), tmp_path / "a.stck"
    stck.save(model.fit(fleet), path)
    content = path.read_bytes()
    assert sum(track.positions.tobytes() in content for track in fleet) == n_kept
    assert len(set(re.findall(rb"Driver \d+", content))) == n_kept
    assert b"Secret" not in content
    stck.save(model, path, training=True)
    assert b"Secret" in path.read_bytes()
    assert all(track.positions.tobytes() in path.read_bytes() for track in fleet)


def test_a_model_without_its_training_set_says_what_it_lacks_and_knows_it_again(tmp_path):
    fleet, path = private_fleet(), tmp_path / "a.stck"
    stck.save(original := stck.KMedoids(3).fit(fleet), path)
    model = stck.load(path)
    assert model.trajectories_ is None
    with pytest.raises(StckError, match="training=True"):
        model.metric_.transform(fleet)
    with pytest.raises(StckError, match="saved without its training set, so pass its 40"):
        stck.report(model, tmp_path / "a.html")
    for tracks in (fleet, fleet[:9]):
        pages = [stck.report(m, tracks, tmp_path / "a.html").read_text() for m in (model, original)]
        assert pages[0] == pages[1]
    expected = stck.gram(fleet[:5], kernel=original.metric_)
    assert_close(stck.gram(fleet[:5], kernel=model.metric_, out=tmp_path / "a.npy"), expected, 0)
    stck.save(model, tmp_path / "b.stck")
    assert (tmp_path / "b.stck").read_bytes() == path.read_bytes()


def test_metadata_of_any_usual_type(tmp_path):
    columns = {
        "text": ["=1", None],
        7: [1.5, np.inf],
        "mixed": [1, "1"],
        "count": pd.array([2**62, None], "Int64"),
        "zoned": pd.to_datetime(["2024-01-01", None]).tz_localize("Asia/Tokyo"),
        "day": [datetime.date(2024, 1, 1), datetime.time(3, 4)],
        "span": pd.to_timedelta([1, 2], "h"),
        "price": [decimal.Decimal("1.10"), None],
        "rank": pd.Categorical([3, 1], [3, 1, 2], ordered=True),
        "is": [True, False],
    }
    tracks = stck.Trajectories.from_frame(
        pd.DataFrame({"trajectory": [5, "5 "], "t": 0, "x": 1, "y": 2} | columns)
    )
    stck.save(tracks, tmp_path / "a.stck")
    pd.testing.assert_frame_equal(stck.read(tmp_path / "a.stck").to_frame(), tracks.to_frame())
    stck.save(tracks[:0], tmp_path / "a.stck")
    assert len(stck.load(tmp_path / "a.stck")) == 0


class Near(stck.temporal.TemporalKernel):
    @staticmethod
    def similarity(t, s):
        return 1 - abs(t - s)


def test_a_users_kernel_needs_its_class(tmp_path):
    kernel = stck.STCK(temporal=Near()).fit(walks([3, 4]))
    stck.save(kernel, tmp_path / "a.stck")
    with pytest.raises(StckError, match=r"kernels=\[Near\]"):
        stck.load(tmp_path / "a.stck")
    assert type(stck.load(tmp_path / "a.stck", [Near]).temporal_) is Near


def test_what_cannot_be_saved_leaves_the_old_file(tmp_path):
    (path := tmp_path / "a.stck").write_text("old")
    odd = pd.DataFrame({"trajectory": [1], "t": 0, "x": 1, "y": 2, "shape": [range(3)]})
    for obj, message in (
        (np.eye(2), "not ndarray"),
        (stck.Trajectories.from_frame(odd), "'shape': A range"),
    ):
        with pytest.raises(StckError, match=message):
            stck.save(obj, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def rewritten(name, folder, change):
    """A copy with a valid checksum, after `change` has edited its members."""
    with zipfile.ZipFile(FOLDER / f"1/{name}.stck") as archive:
        members = {member: archive.read(member) for member in archive.namelist()[:-1]}
    change(members)
    with zipfile.ZipFile(folder / "a.stck", "w") as archive:
        for member, content in members.items():
            archive.writestr(member, content)
        archive.writestr("sha256", sha256(b"".join(members.values())).hexdigest())
    return folder / "a.stck"


def replacing(old, new):
    def change(members):
        assert old in members["manifest.json"]
        members["manifest.json"] = members["manifest.json"].replace(old, new)

    return change


def test_a_later_format_says_so(tmp_path):
    with pytest.raises(StckError, match=r"later format 99.*upgrade"):
        stck.load(rewritten("gak", tmp_path, replacing(b'"version":1', b'"version":99')))


def test_a_file_cannot_choose_a_cluster(tmp_path):
    change = replacing(b'"cpu"', b'"tcp://127.0.0.1:1"')
    assert stck.load(rewritten("kmedoids", tmp_path, change)).backend == "cpu"


def test_a_file_runs_no_code_and_points_outside_no_array(tmp_path):
    class Touch:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    def with_array(field, array):
        def change(members):
            layout = json.loads(members["manifest.json"])["object"][2]["layout"][2]
            np.save(content := BytesIO(), array)
            members[f"{layout[field][1]}.npy"] = content.getvalue()

        return change

    for change in (
        with_array("times", np.array([Touch()])),
        with_array("offsets", np.arange(25) * 99),
        replacing(b'"Trajectories"', b'"os.system"'),
    ):
        with pytest.raises(StckError, match="damaged"):
            stck.load(rewritten("trajectories", tmp_path, change))
    assert not (tmp_path / "ran").exists()


@settings(max_examples=300)
@given(
    st.sampled_from(FILES),
    st.floats(0, 1),
    st.binary(max_size=8),
    st.sampled_from([0, 1, 8, 10**9]),
)
def test_damage_gives_our_error_or_changes_nothing(tmp_path_factory, file, where, junk, n_lost):
    content, path = file.read_bytes(), tmp_path_factory.getbasetemp() / "damaged.stck"
    place = int(where * len(content))
    path.write_bytes(content[:place] + junk + content[place + n_lost :])
    try:
        obj = stck.load(path)
    except StckError:
        return
    assert_close(answers(file.stem, obj), answers(file.stem, stck.load(file)), 0)
