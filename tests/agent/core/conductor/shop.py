"""Tools like a user's own, and a world that has them."""

from meanwhile.core.conductor import facts
from meanwhile.core.tool_spec import ToolSpec, WayBack
from tests.agent.core.conductor.world import World

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}


def tool(name, description, required=None, optional=None, **options):
    fields = (required or {}) | (optional or {})
    schema = {"type": "object", "properties": fields, "required": list(required or ())}
    return ToolSpec(name, description, schema, family=name.partition("_")[0], **options)


LEVEL = {"enum": ["low", "medium", "high"], "default": "medium"}
TOOLS = {
    each.name: each
    for each in (
        tool("ticket_search", "Search open tickets", {"query": TEXT}, read_only=True),
        tool("ticket_close", "Close a ticket", {"id": NUMBER}, undoable=True),
        tool("ticket_create", "Create a ticket", {"title": TEXT}, {"priority": LEVEL}),
        tool("ticket_assign", "Assign a ticket to someone", {"id": NUMBER, "person": TEXT}),
        tool("ticket_rank", "Change a ticket's priority", {"id": NUMBER, "priority": LEVEL}),
        tool("git_checkout", "Check out a branch", {"branch": TEXT}),
        tool("git_delete", "Delete a branch", {"branch": TEXT}, destructive=True),
        tool(
            "timer_start",
            "Start a timer that rings after a length of time",
            {"duration": TEXT},
            {"name": TEXT},
            undoable=True,
            phrases=(("(set|start) a timer for {duration}", {}),),
        ),
        tool("timer_cancel", "Cancel a timer, or all of them", None, {"name": TEXT}),
        tool("oven_run", "Run the oven", {"seconds": NUMBER}, {"fan": {"type": "boolean"}}),
        tool(
            "volume_set", "Set the volume", {"percent": NUMBER | {"maximum": 100}}, idempotent=True
        ),
        tool("reminder_set", "Remind the user of something", {"text": TEXT, "when": TEXT}),
        tool(
            "list_add",
            "Add an item to a list, such as the shopping list",
            {"item": TEXT},
            {"list_name": TEXT},
            undoable=True,
        ),
        tool(
            "list_remove",
            "Remove one item from a list",
            {"item": TEXT},
            destructive=True,
            undoable=True,
        ),
        tool("list_read", "Read what is on a list", read_only=True),
        tool("list_restore", "Put a list back", {"to": TEXT}, hidden=True, confirm=True),
        tool("mail_send", "Sends a mail", {"to": TEXT}, {"body": TEXT}, sends_out=True),
        tool("link_open", "Open a web address", {"url": TEXT}, sends_out=True),
        tool(
            "web_read",
            "Read a page",
            {"url": TEXT},
            read_only=True,
            reads_outside=True,
            sends_out=True,
        ),
    )
}


class Shop(World):
    def __init__(self):
        super().__init__()
        self.feed(facts.ToolsChanged(tuple(TOOLS.values())))

    def does(self, words, name, arguments, result="It worked.", back=None, **how):
        """A whole turn that needs no question. `back` tells its way back from others."""
        call_id = self.start(name, arguments, words, **how)
        self.end(call_id, message=result, way_back=back and WayBack("list_restore", {"to": back}))
        self.speak_through()
        return call_id

    def finish(self, **outcome):
        """End the one call that is running, and return its name and arguments."""
        [(call_id, call)] = self.running.items()
        self.end(call_id, **outcome)
        return call

    @property
    def saying(self):
        return self.speech.request.text
