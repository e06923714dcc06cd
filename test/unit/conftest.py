import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from hclopt.engine import registry

settings.register_profile(
    "quick", derandomize=True, max_examples=25, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("thorough", settings.get_profile("quick"), derandomize=False, max_examples=500)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

# What the tests compile is shared among them, and stays out of the user's own cache.
os.environ["XDG_CACHE_HOME"] = os.path.abspath(os.path.join(os.path.dirname(__file__), "../../.pytest_cache/xdg"))

# A shell starts a background job with this ignored. Children would inherit that, and the tests of Ctrl-C never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def own_passes(monkeypatch):
    """A pass that one test defines in this process would change what later ones run."""
    monkeypatch.setattr(registry, "USERS", {})
