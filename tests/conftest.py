import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=12, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("STCK_DATA"):
        pytest.skip("STCK_DATA does not name the folder of public data sets")
    return Path(os.environ["STCK_DATA"])
