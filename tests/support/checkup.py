"""What a good model does in the conversation that `meanwhile doctor` holds."""

from meanwhile.session.engine_check import SPOKEN_QUESTION
from tests.conformance.rig import call, calling
from tests.fakes.scripted_model import Reply

STEPS = ["reply", "call", "late result", "hearing", "interruption"]


def script_checkup(model):
    model.transcripts.extend([SPOKEN_QUESTION] * 2)
    model.answers.extend(
        [
            Reply("Very well."),
            calling(call("count_books", shelf="red")),
            calling(call("track_parcel")),
            Reply("Paris."),
            Reply("The air scatters blue light more than red."),
            Reply("Still Paris."),
        ]
    )
