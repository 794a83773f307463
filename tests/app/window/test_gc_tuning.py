import gc
import weakref

from meanwhile import EventBus, StateChanged
from meanwhile_app.window.gc_tuning import brief_collections


class Engine:
    def __init__(self):
        self.cycle = self


async def test_what_was_set_aside_is_freed_when_the_engine_changes():
    bus, engine = EventBus(), Engine()
    remains = weakref.ref(engine)
    with brief_collections(bus):
        bus.dispatch(StateChanged(state="listening"))
        await bus.drain(20)
        del engine
        gc.collect()
        assert remains()
        bus.dispatch(StateChanged(state="starting"))
        await bus.drain(20)
        assert not remains()
    assert gc.get_freeze_count() == 0
