"""Runs Whisper: on the processor with ONNX Runtime, or on a CUDA card with CTranslate2."""
