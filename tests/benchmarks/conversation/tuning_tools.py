"""The tuning half's plugins: a repository, its builds and its tickets. They have no phrases."""

# A plugin's author would name a parameter `id`, and each tool counts towards complexity.
# ruff: noqa: A001, A002, C901

from typing import Annotated, Literal

from meanwhile import MeanwhileError, RunContext, Tools

Priority = Literal["low", "medium", "high"]

TICKETS = {
    12: ("Login button does nothing on Safari", "high", "Priya"),
    17: ("Export to CSV drops the last row", "medium", None),
    23: ("Search is slow with many results", "low", "Tom"),
    31: ("Password reset email never arrives", "high", None),
    34: ("Typo on the pricing page", "low", None),
}


def new_ticket(id, title, priority, assignee=None):
    return {"id": id, "title": title, "priority": priority, "assignee": assignee, "status": "open"}


def make_tools():
    """The tools, over a project in its first state."""
    tools = Tools()
    branches = ["main", "feature/dark-mode", "fix/csv-export", "old-prototype"]
    checkout = {"branch": "main", "changed": ["api/feed.py", "README.md"]}
    commits = [
        {"hash": "9c1e", "author": "Tom", "message": "Speed up the feed query"},
        {"hash": "4f2a", "author": "Priya", "message": "Fix the signup form, closes ticket 9"},
    ]
    builds = {
        206: {"branch": "fix/csv-export", "state": "passed", "log": "212 tests passed"},
        207: {"branch": "main", "state": "failed", "log": "line 42: undefined name 'post'"},
    }
    tickets = {id: new_ticket(id, *details) for id, details in TICKETS.items()}

    def find_branch(name):
        words = name.lower().replace("-", " ").replace("/", " ").split()
        found = [branch for branch in branches if all(word in branch for word in words)]
        if len(found) != 1:
            raise MeanwhileError(f"There is no branch called {name}.")
        return found[0]

    def find_ticket(id):
        if id not in tickets:
            raise MeanwhileError(f"Ticket {id} does not exist.")
        return tickets[id]

    @tools.action("Show the current branch and uncommitted changes", read_only=True)
    async def git_status() -> dict:
        return {"branch": checkout["branch"], "modified": list(checkout["changed"])}

    @tools.action("Show recent commits", read_only=True)
    async def git_log(count: int = 3) -> list:
        return commits[:count]

    @tools.action("List the branches")
    async def git_branches() -> list:
        return list(branches)

    @tools.action("Check out a branch")
    async def git_checkout(branch: str, ctx: RunContext) -> str:
        found = find_branch(branch)
        ctx.undo_with(git_checkout, {"branch": checkout["branch"]})
        checkout["branch"] = found
        return f"Switched to {found}."

    @tools.action("Commit all changes")
    async def git_commit(message: str) -> str:
        if not checkout["changed"]:
            raise MeanwhileError("Nothing to commit.")
        commits.insert(0, {"hash": "b7d3", "author": "you", "message": message})
        checkout["changed"] = []
        return f"Committed 2 files to {checkout['branch']} as b7d3."

    @tools.action("Delete a branch", destructive=True)
    async def git_delete_branch(branch: str) -> str:
        found = find_branch(branch)
        branches.remove(found)
        return f"Deleted {found}."

    @tools.action("Start a CI build")
    async def build_start(branch: Annotated[str, "Defaults to the current branch"] = "") -> str:
        number, found = max(builds) + 1, find_branch(branch or checkout["branch"])
        builds[number] = {"branch": found, "state": "running", "log": "Installing packages"}
        return f"Started build {number} on {found}."

    @tools.action("Get the status of the latest build", read_only=True)
    async def build_status(branch: str = "") -> str:
        found = branch and find_branch(branch)
        numbers = [n for n, build in builds.items() if found in ("", build["branch"])]
        if not numbers:
            raise MeanwhileError(f"{found} has never been built.")
        build = builds[max(numbers)]
        error = f" Error: {build['log']}" if build["state"] == "failed" else ""
        return f"Build {max(numbers)} on {build['branch']}: {build['state']}.{error}"

    @tools.action("Search open tickets", read_only=True)
    async def ticket_search(query: str = "", assignee: str = "") -> list:
        words = [word[:5] for word in query.lower().split() if len(word) > 2]
        return [
            {key: ticket[key] for key in ("id", "title", "priority")}
            for ticket in tickets.values()
            if ticket["status"] == "open"
            and assignee.lower() in (ticket["assignee"] or "").lower()
            and (not words or any(word in str(list(ticket.values())).lower() for word in words))
        ]

    @tools.action("Get a ticket's details", read_only=True)
    async def ticket_get(id: int) -> dict:
        return dict(find_ticket(id))

    @tools.action("Create a ticket")
    async def ticket_create(title: str, priority: Priority = "medium") -> str:
        id = max(tickets) + 1
        tickets[id] = new_ticket(id, title, priority)
        return f"Created ticket {id}: {title}."

    @tools.action("Close a ticket")
    async def ticket_close(id: int, ctx: RunContext) -> str:
        find_ticket(id)["status"] = "closed"
        ctx.undo_with(ticket_reopen, {"id": id})
        return f"Closed ticket {id}."

    @tools.action("Reopen a closed ticket")
    async def ticket_reopen(id: int) -> str:
        find_ticket(id)["status"] = "open"
        return f"Reopened ticket {id}."

    @tools.action("Assign a ticket to someone")
    async def ticket_assign(id: int, person: str) -> str:
        find_ticket(id)["assignee"] = person
        return f"Ticket {id} is now with {person}."

    @tools.action("Change a ticket's priority")
    async def ticket_set_priority(id: int, priority: Priority) -> dict:
        find_ticket(id)["priority"] = priority
        return {"id": id, "priority": priority}

    return tools
