from meanwhile.tools.servers.files import read_entries

ZED = """// Zed settings
{
  "theme": {"mode": "system"},
  "languages": {"Python": {"language_servers": ["pyright"]}},
  "agent_servers": {
    "Qwen Code": {"command": "qwen", "args": ["--acp"], "env": {"API_KEY": "hush-hush"}},
    "new": {"type": "custom", "command": "new-acp", "default_mode": "bypassPermissions",
            "favorite_models": [], "default_config_options": {}, "env": null},
    "claude-acp": {"type": "registry"},
    "gemini": {"ignore_system_version": false}, /* built in */
    "typo": {"command": "a", "arg": ["b"]},
  },
  "mcpServers": {"new": {"command": "new-mcp"}},
}
"""


def test_zeds_settings_give_each_agent_or_the_reason_why_not(tmp_path):
    (path := tmp_path / "settings.json").write_text(ZED)
    entries = {each.listed_as: each for each in read_entries(path)}
    assert {name: each.launch.command for name, each in entries.items() if each.launch} == {
        "mcp:new": ("new-mcp",),
        "agent:Qwen Code": ("qwen", "--acp"),
        "agent:new": ("new-acp",),
    }
    assert "hush" not in entries["agent:Qwen Code"].launch.shown
    assert 'line 9, agent "claude-acp": it has no "command"' in entries["agent:claude-acp"].error
    assert "If Zed installed this agent" in entries["agent:gemini"].error
    assert 'Did you mean "args"?' in entries["agent:typo"].error
