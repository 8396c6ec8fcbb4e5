import importlib

import pytest

import tftypes
from tests.support import need


@pytest.fixture
def register():
    """`register_conversion`, undone after the test."""
    classes = set()

    def register(cls, *arguments, **options):
        classes.add(cls)
        return tftypes.register_conversion(cls, *arguments, **options)

    yield register
    for cls in classes:
        tftypes.unregister_conversion(cls)


@pytest.fixture(params=["numpy", "jax", "torch", "tensorflow"])
def front(request):
    """Each framework's own module of ours."""
    need(request.param)
    return importlib.import_module(f"tftypes.{request.param}")
