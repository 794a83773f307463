"""MCP files that name our fake servers."""

import json
import sys
from pathlib import Path

_FAKES = Path(__file__).parents[1] / "fakes"
SDK_SERVER = str(_FAKES / "mcp_sdk_server.py")
INPUTS = [
    {"type": "promptString", "id": "api-key", "description": "Your shop's key", "password": True},
    {"type": "pickString", "id": "region", "options": ["eu", {"label": "US", "value": "us"}]},
    {"type": "promptString", "id": "shop", "description": "The shop's name", "default": "main"},
]


def plain(*args, **more):
    script = str(_FAKES / "mcp_plain_server.py")
    return {"command": sys.executable, "args": ["-IS", script, *args], **more}


def write_server_with_inputs(folder):
    env = {"A": "${input:api-key}", "REGION": "${input:region}", "SHOP": "${input:shop}"}
    return write_servers(folder, inputs=INPUTS, p=plain(env=env))


def write_servers(folder, file="mcp.json", inputs=(), **servers):
    """Saves by rename, as many editors do."""
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / ".draft"
    draft.write_text(json.dumps({"mcpServers": servers, "inputs": inputs}, indent=2))
    return draft.replace(folder / file)
