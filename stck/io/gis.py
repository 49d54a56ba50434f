"""GIS formats in and out, through GeoPandas."""

import warnings
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd

from stck.errors import FILTERS, StckError
from stck.extras import import_extra
from stck.io.delimited import file_start
from stck.io.paths import COMPRESSED, format_of
from stck.trajectories.exporting import free_name
from stck.trajectories.geography import DEGREES

DRIVERS = {".geojson": "GeoJSON", ".gpkg": "GPKG"}
# A GeoPackage has these columns of its own, and ignores the case of names.
RESERVED = ("fid", "geom")


def _geopandas() -> Any:
    return import_extra("geopandas", "geo", "A GIS format")


def require_gis() -> None:
    _geopandas()
    import_extra("pyogrio", "geo", "A GIS format")


def read_geoparquet(file: Path) -> pd.DataFrame:
    return _geopandas().read_parquet(file)


def read_layers(file: Path) -> dict[str, pd.DataFrame]:
    """Every layer of points or lines; others are zones or notes."""
    require_gis()
    source = file_start(file, None) if file.suffix.lower() in COMPRESSED else file.absolute()
    layers = _geopandas().list_layers(source)
    names = [
        name
        for name, kind in zip(layers["name"], layers["geometry_type"], strict=True)
        if isinstance(kind, str) and "Polygon" not in kind
    ]
    if not names:
        raise StckError("The file has no layer of points or lines.")
    # GDAL would make a date of any text in JSON that looks like one, even an id.
    options = {"DATE_AS_STRING": "YES"} if format_of(file).endswith("json") else {}
    read = partial(_geopandas().read_file, source, engine="pyogrio", **options)
    return {name: read(layer=name) for name in names}


def as_gis(table: Any, name: Path) -> bytes:
    """The content of a file of that name. GeoJSON is in longitude and latitude."""
    driver = DRIVERS[name.suffix.lower()]
    if driver == "GeoJSON" and table.crs is not None:
        table = table.to_crs(DEGREES)
    taken, names = set(RESERVED), []
    for column in map(str, table.columns):
        folded = free_name(column.casefold(), taken)
        taken.add(folded)
        names.append(column + folded[len(column.casefold()) :])
    spans = {column: str for column, kind in table.dtypes.items() if kind.kind == "m"}
    content = BytesIO()
    table = table.astype(spans).set_axis(names, axis=1)
    with FILTERS, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")  # plain coordinates have none
        table.to_file(content, driver=driver, layer=name.stem, engine="pyogrio", index=False)
    return content.getvalue()
