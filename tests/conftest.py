import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support import need

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def tf():
    return need("tensorflow")


@pytest.fixture(scope="session")
def keras():
    return need("keras")


@pytest.fixture(scope="session")
def torch():
    return need("torch")


@pytest.fixture(scope="session")
def jax():
    return need("jax")
