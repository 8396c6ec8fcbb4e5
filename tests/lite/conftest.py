"""All conversions here share one worker process, so TensorFlow is imported there only once."""

import pytest

from tests.lite import models
from tests.support import need


@pytest.fixture(scope="session")
def sources(tf, tmp_path_factory):
    need("ai_edge_litert")
    return models.make_sources(tf, tmp_path_factory.mktemp("sources"))


@pytest.fixture(scope="session")
def frozen(sources):
    return sources["frozen"]
