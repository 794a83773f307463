"""Kokoro's files on a fake hub, with a stand-in for the network that hums each phoneme."""

import json

import numpy as np

from meanwhile.engines.local.onnx_graph import Graph
from meanwhile.engines.models.choices import interpret

SOURCE = interpret("voice", "kokoro")[0].sources[0]
STYLES = 510
PHONEMES = {chr(code): code for code in range(32, 0x300)}
SAMPLES_A_PHONEME = 2400


def publish(hub, model=None):
    network, tokenizer, *speakers = SOURCE.files
    hub.add(SOURCE.repo, network, model or _network())
    hub.add(SOURCE.repo, tokenizer, json.dumps({"model": {"vocab": PHONEMES}}).encode())
    for number, speaker in enumerate(speakers, 1):
        hub.add(SOURCE.repo, speaker, np.full((STYLES, 256), number / 8, "<f4").tobytes())


def _network():
    """Its loudness is the style's first value, over the speed."""
    graph = Graph()
    length = graph.op("Shape", graph.input("input_ids", np.int64), start=1)
    length = graph.op("Mul", length, graph.constant(np.int64(SAMPLES_A_PHONEME)))
    level = graph.op("ReduceMax", graph.input("style"), axes=[1])
    return graph.model([graph.op("Expand", graph.op("Div", level, graph.input("speed")), length)])
