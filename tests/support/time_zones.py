"""Moving this process to another time zone, as a laptop moves."""

import time
from contextlib import contextmanager

import pytest

# Written out as rules, so that the system needs no zone files.
LONDON = "GMT0BST,M3.5.0/1,M10.5.0"
NEW_YORK = "EST5EDT,M3.2.0,M11.1.0"


@contextmanager
def local_zone(zone):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        try:
            yield
        finally:
            patch.undo()
            time.tzset()
