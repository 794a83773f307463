"""MCP files that name our fake servers."""

import json
import sys
from pathlib import Path

_FAKES = Path(__file__).parents[1] / "fakes"
SDK_SERVER = str(_FAKES / "mcp_sdk_server.py")


def plain(*args, **more):
    script = str(_FAKES / "mcp_plain_server.py")
    return {"command": sys.executable, "args": ["-IS", script, *args], **more}


def write_servers(folder, file="mcp.json", **servers):
    """Saves by rename, as many editors do."""
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / ".draft"
    draft.write_text(json.dumps({"mcpServers": servers}, indent=2))
    return draft.replace(folder / file)
