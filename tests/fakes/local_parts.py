"""The local engine's three parts, played by a `ScriptedModel`."""

from meanwhile.core import model_history
from meanwhile.engines.local.parts import Parts, RequestedCall
from meanwhile.system.errors import MeanwhileError
from tests.fakes.scripted_model import voiced

ROLES = {
    model_history.UserWords: "user",
    model_history.AssistantWords: "assistant",
    model_history.CallAnswer: "tool",
    model_history.LateResult: "tool",
    model_history.Note: "note",
}


class FakeParts:
    def __init__(self, script, language_model=None):
        self.script = script
        self.language_model = language_model or self
        self.failures = []
        """Errors that the next loads raise."""
        self.sentences = []
        self.closed = False

    async def load(self, prompt, report):
        if self.failures:
            raise self.failures.pop(0)
        await self.language_model.start(prompt)
        return Parts(self, self.language_model, self)

    def transcribe(self, sound, wanted, vocabulary):
        self.script.vocabulary = vocabulary
        return self.script.transcripts.popleft()

    def speak(self, text):
        self.script.awake.wait()
        self.sentences.append(text)
        return voiced(text)

    def prepare(self, text):
        pass

    async def start(self, prompt):
        pass

    def expect(self, prompt):
        pass

    async def generate(self, prompt):
        if prompt.report:
            reply = self.script.report([result.message for result in prompt.report.results])
        else:
            reply = self.script.answer(map(_seen, prompt.history), (t.name for t in prompt.tools))
        await self.script.wake()
        if reply.fails:
            raise MeanwhileError("The model failed.")
        for start in range(0, len(reply.text), 5):
            yield reply.text[start : start + 5]
        for name, arguments in reply.calls:
            yield RequestedCall(name, arguments)

    async def close(self):
        self.closed = True


def _seen(entry):
    if isinstance(entry, model_history.ModelCall):
        return "call", entry.name
    return ROLES[type(entry)], entry.text
