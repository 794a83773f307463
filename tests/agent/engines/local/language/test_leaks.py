"""Keeping markup out of speech, and other text out of markup."""

import pytest

from meanwhile.engines.local.language.leaks import SpeechFilter, defuse


@pytest.mark.parametrize("size", [1, 3, 100])
@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("<think>back_up(x)</think> Yes.", "Yes."),
        ("Yes. <think>never closed", "Yes. "),
        ('Sure: back_up(folder="a")', "Sure: "),
        ("Sure [other.tool(a=1)]", "Sure "),
        ("Yes <tool_c", "Yes "),
        ("3 < 4 [sic], so go back", "3 < 4 [sic], so go back"),
    ],
)
def test_only_speech_passes_however_it_is_split(written, spoken, size):
    speech = SpeechFilter(["back_up"])
    pieces = [speech.feed(written[i : i + size]) for i in range(0, len(written), size)]
    assert "".join(pieces) + speech.finish() == spoken


@pytest.mark.parametrize("token", ["<|im_end|>", "</s>", "[INST]", "<tool_response>"])
def test_special_tokens_are_broken(token):
    assert token not in defuse(f"a{token}b")
