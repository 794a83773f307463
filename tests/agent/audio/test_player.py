import numpy as np
import pytest
import soxr

from meanwhile.audio.player import Player
from meanwhile.audio.samples import Format, from_pcm
from meanwhile.audio.track import Track
from meanwhile.core.conductor.facts import PlaybackEnded, PlaybackMoved
from meanwhile.core.sound import Sound
from tests.support.acoustics import tone

LATENCY = 0.1


class Speaker:
    """Drives a player on virtual time."""

    def __init__(self):
        self.player, self.now, self.facts = Player(), 0.0, []
        self.connect(Format(48_000, 2))

    def connect(self, form):
        self.format = form
        self.player.connect(form)

    def run(self, seconds):
        pcm, form = b"", self.format
        for _ in range(round(seconds * 50)):
            pcm += self.player.pull(form.rate // 50 * form.frame_bytes, form, self.now + LATENCY)
            self.now += 0.02
            self.facts += self.player.facts(self.now + 1e-9)
        return from_pcm(pcm, form.channels)

    def say(self, sound, speech_id="a"):
        self.player.add(speech_id, sound)
        self.player.finish(speech_id)
        self.player.open_gate(speech_id)

    def played(self):
        return self.player.played("a", self.now + 1e-9)

    @property
    def ends(self):
        return [fact for fact in self.facts if isinstance(fact, PlaybackEnded)]


@pytest.fixture
def speaker():
    return Speaker()


@pytest.mark.parametrize("source", [8_000, 22_050, 24_000, 48_000, 22_051])
@pytest.mark.parametrize("target", [16_000, 44_100, 48_000])
def test_pieces_sound_like_the_whole(source, target):
    whole, track = tone(1.2, source), Track(Format(target, 1))
    for start in range(0, len(whole.pcm), 1501):  # odd, so that samples are split too
        track.add(Sound(whole.pcm[start : start + 1501], source))
    expected = soxr.resample(from_pcm(whole.pcm), source, target)
    np.testing.assert_allclose(from_pcm(bytes(track.pcm)), expected, atol=2e-4)


def test_a_speech_may_change_its_rate(speaker):
    speaker.player.add("a", tone(0.2, 22_050))
    speaker.say(tone(0.2, 24_000))
    assert len(np.trim_zeros(speaker.run(1))) / 48_000 == pytest.approx(0.4, abs=0.001)


def test_nothing_plays_or_ends_behind_the_gate(speaker):
    speaker.player.add("a", tone(0.1, 24_000))
    speaker.player.finish("a")
    speaker.player.finish("empty")
    assert not speaker.run(0.5).any()
    assert speaker.facts == []


def test_the_clock_counts_what_has_left_the_speaker(speaker):
    speaker.say(tone(1, 22_050))
    speaker.run(LATENCY)
    assert (speaker.played(), speaker.facts) == (0, [])
    speaker.run(0.02)
    assert speaker.facts == [PlaybackMoved("a", 0.02)]
    speaker.run(0.96)
    assert speaker.ends == []
    speaker.run(0.5)
    assert speaker.facts[-2:] == [PlaybackMoved("a", 1.0), PlaybackEnded("a")]
    assert (speaker.played(), len(speaker.ends), speaker.player.busy) == (1, 1, False)


def test_a_sentence_plays_to_its_end_while_the_next_is_awaited(speaker):
    speaker.player.add("a", tone(0.3, 22_050))
    speaker.player.open_gate("a")
    speaker.run(1)
    assert (speaker.played(), speaker.ends) == (0.3, [])


def test_a_pause_fades_at_once_and_resuming_loses_nothing(speaker):
    speaker.say(tone(1, 24_000, pitch=437))
    before = speaker.run(0.3)
    speaker.player.close_gate()
    paused = speaker.run(1)
    assert speaker.played() == pytest.approx(0.305)
    assert not paused[240:].any()
    speaker.player.open_gate("a")
    after = speaker.run(1)
    assert len(np.trim_zeros(after, "b")) / 48_000 == pytest.approx(0.695, abs=0.001)
    steepest = np.abs(np.diff(np.concatenate([before[480:], paused, after[:4800]]))).max()
    assert steepest < 0.032  # the tone's own slope is 0.029


def test_a_discarded_speech_stops_and_is_never_mentioned(speaker):
    speaker.say(tone(1, 24_000))
    speaker.run(0.06)
    speaker.player.discard("a")
    assert not speaker.run(2)[240:].any()
    assert (speaker.facts, speaker.played()) == ([], 0)


def test_a_speech_discarded_in_answer_to_its_last_move_does_not_end(speaker):
    speaker.say(tone(0.1, 24_000))
    speaker.player.pull_all()
    facts = speaker.player.facts(10)
    assert isinstance(next(facts), PlaybackMoved)
    speaker.player.discard("a")
    assert list(facts) == []


def test_a_speech_with_no_audio_ends(speaker):
    speaker.player.finish("a")
    speaker.player.open_gate("a")
    speaker.run(0.02)
    assert speaker.facts == [PlaybackEnded("a")]


def test_a_speech_whose_speaker_died_ends_unheard_once_it_is_finished(speaker):
    speaker.player.add("a", tone(1, 24_000))
    speaker.player.open_gate("a")
    speaker.run(0.3)
    speaker.player.disconnect()
    assert not speaker.run(0.1).any()
    assert speaker.ends == []
    speaker.player.finish("a")
    speaker.run(0.02)
    assert speaker.ends == [PlaybackEnded("a", audible=False)]
    assert speaker.played() == pytest.approx(0.2)


def test_a_reply_that_was_awaited_while_the_speaker_was_away_is_played(speaker):
    speaker.player.open_gate("a")
    speaker.player.disconnect()
    speaker.connect(speaker.format)
    speaker.player.add("a", tone(0.5, 24_000))
    speaker.player.finish("a")
    assert speaker.run(1).any()
    assert speaker.ends == [PlaybackEnded("a")]


def test_what_a_lost_speaker_had_buffered_is_played_by_the_next(speaker):
    speaker.say(tone(0.02, 24_000))
    speaker.run(0.02)
    speaker.player.disconnect()
    speaker.connect(speaker.format)
    assert speaker.run(0.5).any()


def test_a_paused_speech_goes_on_in_a_new_speakers_format(speaker):
    speaker.say(tone(1, 22_050))
    speaker.run(0.4)
    speaker.player.close_gate()
    speaker.run(0.2)
    speaker.player.disconnect()
    speaker.connect(Format(16_000, 1))
    speaker.player.open_gate("a")
    assert len(np.trim_zeros(speaker.run(1))) / 16_000 == pytest.approx(0.595, abs=0.001)
    assert speaker.ends == [PlaybackEnded("a")]
