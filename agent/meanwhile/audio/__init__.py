"""Devices, echo cancellation, voice detection and the playback clock."""

import meanwhile.system.no_telemetry  # noqa: F401
