import os

import pytest
from hypothesis import settings

from neurodev.registry import registry

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--full-product", action="store_true", help="every encoding x rule x task")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """A cache named in NEURODEV_TEST_CACHE lasts, which makes a second run faster."""
    lasting = os.environ.get("NEURODEV_TEST_CACHE")
    os.environ["NEURODEV_CACHE"] = lasting or str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def fresh_registry():
    """For a test that registers plugins."""
    registry.cache_clear()
    yield
    registry.cache_clear()
