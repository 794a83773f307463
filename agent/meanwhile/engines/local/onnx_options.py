import onnxruntime

from meanwhile.engines.local.cores import speech_threads


def speech_options() -> onnxruntime.SessionOptions:
    """For the recogniser and the voices."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = speech_threads()
    # Idle threads would spin on the cores that the other models need.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return options
