import os

import pytest
from hypothesis import HealthCheck, settings

from meanwhile.system import masking

# Qt, and every process that a test starts, ignores this computer's screen and locale.
os.environ.update(QT_QPA_PLATFORM="offscreen", LC_ALL="C.UTF-8")

# The same cases on every run, and no check that depends on how busy the computer is.
settings.register_profile(
    "steady", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("steady")


@pytest.fixture(autouse=True)
def no_secrets_of_other_tests():
    masking._secrets.clear()
