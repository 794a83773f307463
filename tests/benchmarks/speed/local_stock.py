"""The local engine's models, run one after another as their libraries' examples run them."""

import secrets
import time

import numpy as np
import piper
import psutil
import soxr
import xllamacpp
from faster_whisper import WhisperModel

from meanwhile.engines.models import store
from tests.support.llama_server import TOOLS_TEMPLATE

SILENCE = 0.5
STAGES = ("Closing silence", "Recognition", "The call", "Wording the result", "The voice")


class StockChain:
    def __init__(self, specs):
        cores = psutil.cpu_count(logical=False)
        self._whisper = WhisperModel(str(store.locate("recogniser").path), cpu_threads=cores)
        self._voice = piper.PiperVoice.load(store.locate("voice").path)
        self._tools = [
            {
                "type": "function",
                "function": {n: getattr(spec, n) for n in ("name", "description", "parameters")},
            }
            for spec in specs
        ]
        model, params = store.locate("language"), xllamacpp.CommonParams()
        params.model.path, params.n_ctx, params.n_parallel = str(model.path), 4096, 1
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = cores
        params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [secrets.token_hex(16)]
        params.ui, params.verbosity = False, 0
        if model.name.startswith("smollm2"):
            params.chat_template = TOOLS_TEMPLATE
        if model.name == "smollm2-1.7b":  # it writes no line ends inside the tags
            template = TOOLS_TEMPLATE.replace("<tool_call>\n", "<tool_call>")
            params.chat_template = template.replace("\n</tool_call>", "</tool_call>")
        self._server = xllamacpp.Server(params)
        self._prefix_tokens = 0
        self._chat([{"role": "user", "content": "Hello."}], max_tokens=1)  # reads the prefix
        self._first_audio("Ready.")

    def turn(self, sound, result):
        """The seconds of each of `STAGES`, and what was said. None if the model made no call."""
        samples = np.frombuffer(sound.pcm, "<i2") / np.float32(32768)
        samples = np.pad(soxr.resample(samples, sound.rate, 16_000), int(SILENCE * 16_000))
        moments = [time.monotonic()]
        segments, _ = self._whisper.transcribe(samples, language="en")
        messages = [{"role": "user", "content": "".join(s.text for s in segments).strip()}]
        moments.append(time.monotonic())
        # It stops at the end of the first call, which a small model may not do by itself.
        call = self._chat(messages, max_tokens=64, parallel_tool_calls=False)
        moments.append(time.monotonic())
        # One JSON call that the server's parser missed took just as long to write.
        if not call.get("tool_calls") and (call["content"] or "").count('"arguments"') != 1:
            return None
        call_id = call["tool_calls"][0]["id"] if call.get("tool_calls") else "call"
        answer = {"role": "tool", "tool_call_id": call_id, "content": result}
        reply = self._chat([*messages, call, answer], max_tokens=16, stop=[". ", "! "], talk=True)
        moments.append(time.monotonic())
        self._first_audio(result if "<" in (reply["content"] or "<") else reply["content"])
        moments.append(time.monotonic())
        return [SILENCE, *np.diff(moments)], reply["content"]

    def _chat(self, messages, talk=False, **options):
        request = {"messages": messages, "tools": self._tools, "temperature": 0, **options}
        request |= {"tool_choice": "none" if talk else "required"}
        request |= {"chat_template_kwargs": {"enable_thinking": False}}
        answer = self._server.handle_chat_completions(request)
        assert "choices" in answer, answer
        cached, read = answer["timings"]["cache_n"], answer["timings"]["prompt_n"]
        assert cached >= 0.9 * self._prefix_tokens, "A cold prefix would flatter Meanwhile."
        self._prefix_tokens = self._prefix_tokens or cached + read
        return answer["choices"][0]["message"]

    def _first_audio(self, text):
        next(iter(self._voice.synthesize(text)))
