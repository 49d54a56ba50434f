import pytest

import stck


@pytest.fixture
def write(tmp_path):
    def file_of(*lines, name="log.csv"):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        return path

    return file_of


@pytest.fixture
def read(write):
    return lambda *lines, **options: stck.read(write(*lines), **options)
