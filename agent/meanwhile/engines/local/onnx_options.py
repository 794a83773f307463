import onnxruntime

from meanwhile.engines.local.cores import speech_threads


def speech_options(
    *, spins: bool = False, keeps_memory: bool = False
) -> onnxruntime.SessionOptions:
    """For the recogniser and the voices.

    A model of many small steps gains if its threads spin between them. One that keeps memory
    holds on to all that its longest input needed.
    """
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = speech_threads()
    options.enable_cpu_mem_arena = options.enable_mem_pattern = keeps_memory
    options.add_session_config_entry("session.intra_op.allow_spinning", str(int(spins)))
    # Never after a run, when the next model needs the cores.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return options
