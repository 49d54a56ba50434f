import geopandas
import numpy as np
import shapely

import stck


def write_folder(folder, n_files):
    folder.mkdir()
    random = np.random.default_rng(0)
    for number in range(n_files):
        rows = np.column_stack([np.arange(100), random.uniform(0, 100, (100, 3))])
        np.savetxt(folder / f"{number}.csv", rows, "%.2f", ",", header="t,x,y,speed", comments="")
    return folder


def test_a_folder_grows_linearly(compare, tmp_path):
    small, large = (write_folder(tmp_path / str(n_files), n_files) for n_files in (300, 3000))
    many, few = compare(
        "read, a folder of 3,000 files",
        lambda: stck.read(large),
        "300 files",
        lambda: stck.read(small),
        at_most=12,
    )
    assert (len(many), len(few)) == (3000, 300)
    assert (many[299].positions == few[299].positions).all()


def test_lines_from_geoparquet(compare, tmp_path):
    n_lines, path = 1_000_000, tmp_path / "lines.parquet"
    points = np.random.default_rng(0).uniform([8, 50], [9, 51], (n_lines, 10, 2))
    table = {"id": np.arange(n_lines), "kind": np.arange(n_lines) % 7}
    geopandas.GeoDataFrame(table, geometry=shapely.linestrings(points), crs=4326).to_parquet(path)
    tracks, _ = compare(
        "read, a million lines of GeoParquet",
        lambda: stck.read(path),
        "GeoPandas",
        lambda: len(geopandas.read_parquet(path)),
        at_most=3,
    )
    assert len(tracks) == n_lines
    assert (tracks[-1].positions == points[-1]).all()
