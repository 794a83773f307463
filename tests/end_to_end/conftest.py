import pytest

from tests.end_to_end.driver import virtual_screen
from tests.support.virtual_audio import ALSA_CONF, virtual_sound_card


@pytest.fixture(scope="session")
def screen():
    with virtual_screen() as variables:
        yield variables


@pytest.fixture
def card():
    """A laptop: a third of the speaker's sound leaks back into the microphone."""
    with virtual_sound_card(echo=0.33, echo_delay=80) as card:
        yield card


@pytest.fixture
def no_sound_card(tmp_path):
    """The only device is a sound server that is not running."""
    (tmp_path / "alsa.conf").write_text(ALSA_CONF)
    return {
        "ALSA_CONFIG_PATH": str(tmp_path / "alsa.conf"),
        "PULSE_SERVER": f"unix:{tmp_path}/none",
        "JACK_NO_START_SERVER": "1",
    }
