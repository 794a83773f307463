"""Controls that only write down the commands they are given."""


class RecordingControls:
    def __init__(self):
        self.commands = []
        self.level = 0.0

    def say(self, text):
        self.commands.append(("say", text))

    def stop(self):
        self.commands.append(("stop",))

    def cancel(self, call_id):
        self.commands.append(("cancel", call_id))

    def replay(self, call_id):
        self.commands.append(("replay", call_id))

    def undo(self, call_id):
        self.commands.append(("undo", call_id))

    def approve(self, update_id, approved):
        self.commands.append(("approve", update_id, approved))

    def answer(self, update_id, text):
        self.commands.append(("answer", update_id, text))

    def steer(self, call_id, action):
        self.commands.append(("steer", call_id, action))

    def call(self, name, arguments):
        self.commands.append(("call", name, arguments))

    def set_muted(self, muted):
        self.commands.append(("set_muted", muted))

    def retry(self):
        self.commands.append(("retry",))
