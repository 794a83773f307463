"""Import this before onnxruntime, which otherwise keeps a device id and reports its use."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
