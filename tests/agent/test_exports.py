from typing import get_args

import meanwhile
from meanwhile.events import AnyEvent


def test_every_event_can_be_imported_from_the_package():
    for kind in get_args(AnyEvent):
        assert kind.__name__ in meanwhile.__all__
        assert getattr(meanwhile, kind.__name__) is kind


def test_every_public_name_is_there():
    assert [getattr(meanwhile, name).__name__ for name in meanwhile.__all__] == meanwhile.__all__
    assert meanwhile.conversation.ConversationHistory is meanwhile.ConversationHistory
