import datetime
import decimal
import json
import pickle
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
from stck.persistence.saving import VERSION
from tests.persistence import saved_cases
from tests.persistence.saved_cases import FOLDER, answers
from tests.samples import assert_close, walks

FILES = sorted(FOLDER.glob("*/*.stck"))


@pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_files_of_every_version_open_and_answer_as_they_did(file):
    assert_close(answers(stck.load(file)), np.load(file.with_name("answers.npz"))[file.stem], 1e-6)


def test_every_kind_comes_back_from_a_file_and_from_a_pickle(tmp_path):
    for name, obj in saved_cases.make().items():
        stck.save(obj, tmp_path / "a.stck")
        for twin in (stck.load(tmp_path / "a.stck"), pickle.loads(pickle.dumps(obj))):
            assert type(twin) is type(obj)
            assert_close(answers(twin), answers(obj), 0)
        # An attribute that the stored file lacks means that the format has changed.
        assert vars(stck.load(FOLDER / f"{VERSION}/{name}.stck")).keys() == vars(obj).keys()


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
    assert_close(answers(obj), answers(stck.load(file)), 0)
