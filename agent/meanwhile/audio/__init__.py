"""Devices, echo cancellation, voice detection and the playback clock."""
