"""Devices, echo cancellation, voice detection and the playback clock."""

import meanwhile.no_telemetry  # noqa: F401
