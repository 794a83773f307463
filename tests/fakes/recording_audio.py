"""Takes the live audio's place, and writes down what is asked of its devices."""

from meanwhile.audio.choices import Devices
from meanwhile.audio.files import FileAudio


class RecordingAudio(FileAudio):
    level = 0.0

    def __init__(self):
        super().__init__(None)
        self.choices = None
        self.commands, self.samples = [], []
        self.is_shown = self.is_busy = False

    def configure(self, choices):
        self.choices = choices

    async def devices(self):
        return Devices(["Built-in microphone", "Headset"], ["Built-in speaker", "Headset"])

    def set_talking(self, down):
        self.commands.append(("set_talking", down))

    def set_shown(self, shown):
        self.is_shown = shown

    def set_busy(self, busy):
        self.is_busy = busy

    def toggle(self):
        self.commands.append(("toggle",))

    def play_sample(self, sound):
        self.samples.append(sound)

    def chime(self, kind):
        self.commands.append(("chime", kind))
