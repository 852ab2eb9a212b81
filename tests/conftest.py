import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

import ecphore

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def registry():
    """The installed plugins, in a registry that the test may add to."""
    return ecphore.Registry.discover()


@pytest.fixture(scope="session")
def data():
    """The folder with chase_db1/, hrf/ and ridb/."""
    if not os.environ.get("ECPHORE_DATA"):
        pytest.skip("set ECPHORE_DATA to a folder with the CHASE_DB1, HRF and RIDB data")
    return Path(os.environ["ECPHORE_DATA"])


@pytest.fixture(scope="session")
def retina_files(data):
    return sorted(data.glob("chase_db1/*_1stHO.png")) + sorted(data.glob("hrf/*.tif"))


@pytest.fixture(scope="session")
def retinas(retina_files):
    """The 40 retinas, as bool (40, 128, 128)."""
    memory = ecphore.Memory("retina-thesis")
    memory.learn(retina_files)
    return memory.patterns() > 0
