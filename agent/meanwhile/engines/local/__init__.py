"""The engine that runs on this computer: recogniser, language model and voice."""

import meanwhile.system.no_telemetry  # noqa: F401
