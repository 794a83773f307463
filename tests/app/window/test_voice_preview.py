import pytest

from meanwhile.engines.local import voice_choice
from tests.agent.engines.models.conftest import hub  # noqa: F401
from tests.app.window_rig import shows
from tests.fakes import kokoro_files
from tests.support.waiting import until

pytestmark = pytest.mark.qt_log_ignore("This plugin does not support")


def test_a_voice_is_fetched_and_heard_before_it_is_saved(run, app, file, hub, monkeypatch):  # noqa: F811
    file.path.write_text("format = 1")
    monkeypatch.setattr(voice_choice, "MOST_WAIT", 0)

    async def story():
        dialog = await app.open_settings()
        dialog.turn_to("Voice")
        page = dialog.voice
        page.voice.setCurrentIndex(page.voice.findText("kokoro-emma"))
        page.preview_button.click()
        await shows(page, "refused kokoro")
        kokoro_files.publish(hub)
        page.preview_button.click()
        await until(lambda: app.audio.samples)
        assert app.audio.samples[0].seconds > 2
        await shows(page, "Replies will begin later")
        assert file.load().speech.voice is None
        dialog.engine.choose("openai")
        assert page.preview_button.isHidden()

    run(story)
