"""Pauses in a turn, through a real session."""

import asyncio
import queue
from dataclasses import replace

import pytest

from meanwhile import UserSaid, UserSpeaking
from meanwhile.audio.base import VoiceEnded, VoicePaused
from meanwhile.audio.front_end import FrontEnd
from meanwhile.audio.samples import Format
from meanwhile.core.sound import Sound
from meanwhile.engines import turn_end
from meanwhile.engines.local.engine import LocalEngine
from meanwhile.system.threads import in_thread
from tests.conformance.rig import PATIENCE, Rig, call, calling
from tests.fakes.local_parts import FakeParts
from tests.fakes.scripted_model import Reply, ScriptedModel
from tests.fakes.stepped_audio import LOUD
from tests.support.speech_models import real_recogniser, real_voice
from tests.support.trace import of_type
from tests.support.words import same_words


class SlowParts(FakeParts):
    """Each transcription lasts until the test gives its words."""

    def __init__(self):
        super().__init__(ScriptedModel())
        self.begun, self.words, self.prepared = queue.Queue(), queue.Queue(), queue.Queue()
        self.captions, self.openings = False, []

    async def load(self, prompt, report):
        return replace(await super().load(prompt, report), captions=self.captions)

    def expect(self, prompt):
        if prompt.is_unfinished:
            self.openings.append(prompt.history[-1].text)

    def prepare(self, text):
        self.prepared.put(text)

    def transcribe(self, sound, wanted, vocabulary):
        self.begun.put((sound, wanted))
        if isinstance(words := self.words.get(timeout=PATIENCE), Exception):
            raise words
        return words

    async def next_begun(self):
        return await in_thread(self.begun.get, timeout=PATIENCE)


@pytest.fixture
def parts(request):
    parts = SlowParts()
    parts.captions = getattr(request, "param", False)
    return parts


with_captions = pytest.mark.parametrize("parts", [True], ids=["captions"], indirect=True)


@pytest.fixture
async def rig(parts):
    rig = Rig(LocalEngine(parts), parts.script)
    rig.judgements = asyncio.Queue()
    rig.audio.end_after = rig.judgements.put_nowait
    async with rig.session:
        await rig.session.ready()
        yield rig


async def judgement(rig):
    return await asyncio.wait_for(rig.judgements.get(), PATIENCE)


async def pauses_after(rig, parts, words):
    """Returns how long the pause may then last."""
    rig.audio.pause_speaking()
    assert await judgement(rig) == turn_end.UNFINISHED
    parts.words.put(words)
    return await judgement(rig)


def heard(rig):
    return [event.text for event in of_type(rig.events, UserSaid)]


async def ends_turn(rig):
    rig.audio.stop_speaking()
    await rig.settles()


async def test_the_transcript_made_in_the_pause_is_the_turns(rig, parts):
    rig.audio.begin_speaking()
    assert await pauses_after(rig, parts, "Who wrote Hamlet?") == turn_end.USUAL
    await ends_turn(rig)
    assert heard(rig) == ["Who wrote Hamlet?"]
    assert parts.begun.qsize() == 1


async def test_an_unfinished_sentence_and_its_end_are_one_turn(rig, parts):
    rig.audio.begin_speaking()
    assert await pauses_after(rig, parts, "Set a timer for.") > 1
    rig.audio.resume_speaking()
    await pauses_after(rig, parts, "Set a timer for ten minutes.")
    await ends_turn(rig)
    assert heard(rig) == ["Set a timer for ten minutes."]
    assert rig.model.seen == [[("user", "Set a timer for ten minutes.")]]


async def test_a_transcript_that_is_slower_than_the_pause_splits_no_turn(rig, parts):
    rig.audio.begin_speaking()
    rig.audio.pause_speaking()
    assert await judgement(rig) > 1
    fragment, fragment_is_wanted = await parts.next_begun()
    rig.audio.resume_speaking()
    rig.audio.pause_speaking()
    assert not fragment_is_wanted()
    rig.audio.stop_speaking()
    parts.words.put("Stop.")  # stale, so it must neither end the turn nor be obeyed
    whole, _ = await parts.next_begun()
    parts.words.put("Remind me to water the plants.")
    await rig.settles()
    assert whole.pcm.startswith(fragment.pcm)
    assert heard(rig) == ["Remind me to water the plants."]
    assert [rig.judgements.get_nowait(), rig.judgements.empty()] == [turn_end.UNFINISHED, True]
    assert len(rig.said) == 1


async def test_the_model_starts_in_the_pause_but_no_tool_runs_until_the_turn_ends(rig, parts):
    rig.model.answers.append(calling(call("add", a=2, b=3)))
    rig.audio.begin_speaking()
    await pauses_after(rig, parts, "Add two and three.")
    await rig.model_is_asked()
    await rig.session.bus.drain(PATIENCE)
    assert rig.trace == []
    await ends_turn(rig)
    assert rig.said == ["The sum is 5."]
    assert len(rig.model.seen) == 1


async def test_an_answer_begun_on_words_that_went_on_is_dropped(rig, parts):
    rig.model.answers += [calling(call("add", a=2, b=3)), calling(call("add", a=2, b=300))]
    rig.audio.begin_speaking()
    await pauses_after(rig, parts, "Add two and three.")
    await rig.model_is_asked()
    rig.audio.resume_speaking()
    await pauses_after(rig, parts, "Add two and three hundred.")
    await ends_turn(rig)
    assert (rig.said, rig.runs["add"]) == (["The sum is 302."], 1)


async def test_an_answer_begun_early_is_made_again_if_the_conversation_has_changed(rig, parts):
    rig.model.answers += [Reply("Stale."), Reply("Fresh.")]
    rig.audio.begin_speaking()
    await pauses_after(rig, parts, "Who wrote it?")
    await rig.model_is_asked()
    rig.types("I mean Hamlet.")
    await ends_turn(rig)
    assert rig.said == ["Fresh."]


async def test_a_cough_does_not_cut_short_an_answer_that_was_begun_early(rig, parts):
    rig.model.awake.clear()
    rig.model.answers.append(Reply("Shakespeare did."))
    rig.audio.begin_speaking()
    await pauses_after(rig, parts, "Who wrote Hamlet?")
    rig.audio.stop_speaking()
    await rig.until(lambda: heard(rig))
    rig.audio.begin_speaking()
    parts.words.put("")
    rig.model.awake.set()
    await ends_turn(rig)
    assert rig.said == ["Shakespeare did."]


async def test_a_failure_in_an_answer_begun_early_is_told(rig, parts):
    rig.model.answers.append(Reply(fails=True))
    rig.audio.begin_speaking()
    await pauses_after(rig, parts, "Who wrote Hamlet?")
    await rig.model_is_asked()
    await ends_turn(rig)
    assert "something went wrong" in rig.said[0]


async def test_a_failed_transcription_in_a_pause_loses_no_later_words(rig, parts):
    rig.audio.begin_speaking()
    await pauses_after(rig, parts, RuntimeError("out of memory"))
    rig.audio.resume_speaking()
    parts.words.put("Who wrote Hamlet?")
    await ends_turn(rig)
    assert heard(rig) == ["Who wrote Hamlet?"]


async def test_a_long_turn_is_transcribed_while_the_user_speaks(rig, parts):
    rig.audio.begin_speaking()
    rig.audio.emit(Sound(LOUD.pcm * 300, LOUD.rate))
    rig.audio.pause_speaking()
    rig.audio.emit(Sound(bytes(len(LOUD.pcm) * 4), LOUD.rate))
    rig.audio.resume_speaking()
    parts.words.put("It is a long story and.")
    parts.words.put("this is its end.")
    await ends_turn(rig)
    (first, _), (rest, _) = await parts.next_begun(), await parts.next_begun()
    assert first.seconds > 10 > 2 > rest.seconds
    assert heard(rig) == ["It is a long story and this is its end."]


async def test_a_long_turn_is_not_cut_at_a_dip_that_may_lie_within_a_word(rig, parts):
    rig.audio.begin_speaking()
    rig.audio.emit(Sound(LOUD.pcm * 300, LOUD.rate))
    rig.audio.pause_speaking()
    _, is_wanted = await parts.next_begun()
    rig.audio.resume_speaking()
    rig.audio.stop_speaking()
    was_wanted = is_wanted()
    parts.words.put("The number is six.")
    parts.words.put("The number is sixteen.")
    await rig.settles()
    assert (heard(rig), was_wanted) == (["The number is sixteen."], False)


def captions(rig):
    return [event.text for event in of_type(rig.events, UserSpeaking)]


@with_captions
async def test_words_in_mid_speech_are_shown_and_read_ahead_but_never_acted_on(rig, parts):
    rig.audio.begin_speaking()
    parts.words.put("Cancel the timer.")
    await rig.until(lambda: captions(rig))
    assert parts.openings == ["Cancel the"]
    await pauses_after(rig, parts, "Can seals tell the time?")
    await ends_turn(rig)
    assert captions(rig) == ["Cancel the timer.", "Can seals tell the time?", ""]
    assert rig.model.seen == [[("user", "Can seals tell the time?")]]


@with_captions
@pytest.mark.parametrize("pauses", [True, False])
async def test_a_pass_for_a_caption_gives_way_to_the_turns_own(rig, parts, pauses):
    rig.audio.begin_speaking()
    _, is_wanted = await parts.next_begun()
    assert is_wanted()
    rig.audio.pause_speaking() if pauses else rig.audio.stop_speaking()
    assert not is_wanted()
    parts.words.put("Stop.")
    parts.words.put("Who wrote Hamlet?")
    await ends_turn(rig)
    assert (heard(rig), "Stop." in captions(rig)) == (["Who wrote Hamlet?"], False)


@with_captions
async def test_a_slow_recogniser_rests_as_long_as_it_worked(rig, parts):
    second = Sound(LOUD.pcm * 31, LOUD.rate)
    rig.audio.begin_speaking()
    first, _ = await parts.next_begun()
    for _ in range(2):
        rig.audio.emit(second)
    parts.words.put("Once upon")
    await rig.until(lambda: captions(rig))
    for _ in range(4):
        rig.audio.emit(second)
    later, _ = await parts.next_begun()
    parts.words.put("Once upon a time")
    assert 4 < later.seconds - first.seconds < 6


async def test_the_model_reads_an_unfinished_sentence_in_its_pause(rig, parts):
    rig.audio.begin_speaking()
    await pauses_after(rig, parts, "Set a timer for...")
    assert parts.openings == ["Set a timer for"]


async def test_holding_phrases_are_made_before_they_are_wanted(rig, parts):
    assert await in_thread(parts.prepared.get, timeout=PATIENCE) == "Backing up."


@pytest.mark.models
@pytest.mark.parametrize(
    ("start", "pause", "end"),
    [
        ("Set a timer for", 1.0, "ten minutes."),
        ("Remind me to", 1.0, "water the plants."),
        ("Set a timer for ten minutes", 0.4, "and thirty seconds."),
    ],
)
async def test_real_speech_with_a_pause_in_it_is_one_turn(rig, parts, start, pause, end):
    """The audio waits for each judgement, as if recognition took no time."""
    parts.transcribe = real_recogniser().transcribe
    parts.is_complete = lambda text: text.startswith("Set a timer for 10 minutes")
    first, second = real_voice().speak(start), real_voice().speak(end)
    second_of_silence, block = bytes(2 * first.rate), first.rate // 50 * 2
    gap = bytes(2 * int(pause * first.rate))
    pcm = second_of_silence + first.pcm + gap + second.pcm + 2 * second_of_silence
    front_end, ends = FrontEnd(), 0
    for at in range(0, len(pcm), block):
        outputs = front_end.heard(pcm[at : at + block], Format(first.rate, 1))
        for output in outputs:
            rig.audio.emit(output)
            ends += isinstance(output, VoiceEnded)
            if isinstance(output, VoicePaused):
                await judgement(rig)
                outputs += front_end.end_after(output, await judgement(rig))
    await rig.settles()
    assert ends == 1
    [words] = heard(rig)
    assert same_words(words, f"{start} {end}"), words
