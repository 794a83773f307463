"""Takes the README's picture from the real app: python -m tests.end_to_end.screenshot"""

import tempfile
import time
from pathlib import Path

from tests.end_to_end import story
from tests.end_to_end.driver import ROOT, App, recording_of, virtual_screen
from tests.support.virtual_audio import virtual_sound_card


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        virtual_screen() as screen,
        virtual_sound_card() as card,
        App(Path(folder), card.env | screen) as app,
    ):
        app.do("click", "Skip guide")
        story.begin(app, card, Path(folder))
        card.speak(recording_of("What is eighteen times twenty four?", Path(folder)))
        app.sees("result calculator_evaluate completed")
        app.reaches("listening")
        time.sleep(1)  # for the layout to settle
        app.do("screenshot", ROOT / "docs" / "screenshot.png")


if __name__ == "__main__":
    main()
