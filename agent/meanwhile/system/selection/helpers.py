"""The selection on Wayland, macOS and Windows, each by a helper program."""

import base64
import json
import subprocess

from meanwhile.system.errors import MeanwhileError
from meanwhile.system.selection.offer import MAX_BYTES, NO_ANSWER, SECRET, SECRET_TYPE, Offer

PATIENCE = 10
NOT_SHOWN = 'This app does not show me its selection. Copy it, and say "summarise my clipboard".'

# Without the Accessibility permission, System Events raises an error.
_MACOS = """
ObjC.import("AppKit");
function offer() {
  let app, focus;
  try {
    app = Application("System Events").processes.whose({frontmost: true})[0];
    focus = app.attributes.byName("AXFocusedUIElement");
    focus.name();
  } catch (error) {
    const board = $.NSPasteboard.generalPasteboard;
    if ((ObjC.deepUnwrap(board.types) || []).includes("org.nspasteboard.ConcealedType"))
      return {secret: true};
    return {text: board.stringForType($.NSPasteboardTypeString).js || "", is_clipboard: true};
  }
  try {
    return {text: focus.value().attributes.byName("AXSelectedText").value() || "", app: app.name()};
  } catch (error) {
    return {};
  }
}
JSON.stringify(offer());
"""
# The answer travels as Base64, which no console code page can spoil.
_WINDOWS = """
Add-Type -AssemblyName UIAutomationClient, UIAutomationTypes
$element = [Windows.Automation.AutomationElement]::FocusedElement
$offer = @{secret = [bool]$element.Current.IsPassword}
$offer.app = "$((Get-Process -Id $element.Current.ProcessId).ProcessName)"
$pattern = $null
while ($element -and -not $element.TryGetCurrentPattern(
    [Windows.Automation.TextPattern]::Pattern, [ref]$pattern)) {
  $element = [Windows.Automation.TreeWalker]::ControlViewWalker.GetParent($element)
}
if ($pattern -and -not $offer.secret) {
  $offer.text = ($pattern.GetSelection() | ForEach-Object { $_.GetText(1000000) }) -join "`n"
}
[Convert]::ToBase64String([Text.Encoding]::UTF8.GetBytes((ConvertTo-Json $offer)))
"""


def on_wayland() -> Offer:
    """It does not tell whose the selection is, so that may be an old one from any window."""
    try:
        if SECRET_TYPE.encode() in _run("wl-paste", "--list-types").split():
            raise MeanwhileError(SECRET)
        data = _run("wl-paste", "--no-newline", "--type", "text")
    except FileNotFoundError:
        raise MeanwhileError(
            "Wayland does not show me the selection, and reading the clipboard in its place needs "
            "the package wl-clipboard. Install it first."
        ) from None
    return Offer(data[:MAX_BYTES].decode(errors="replace"), is_clipboard=True)


def on_macos() -> Offer:
    return _offer_in(_run("osascript", "-l", "JavaScript", "-e", _MACOS))


def on_windows() -> Offer:
    script = base64.b64encode(_WINDOWS.encode("utf-16-le")).decode()
    return _offer_in(base64.b64decode(_run("powershell", "-NoProfile", "-EncodedCommand", script)))


def _offer_in(answer: bytes) -> Offer:
    found = json.loads(answer or b"{}")
    if found.pop("secret", False):
        raise MeanwhileError(SECRET)
    if "text" not in found:
        raise MeanwhileError(NOT_SHOWN)
    return Offer(**found)


def _run(*command: str) -> bytes:
    """What it prints, which is nothing if it fails."""
    no_console = getattr(subprocess, "CREATE_NO_WINDOW", 0)  # that would take the focus
    try:
        done = subprocess.run(
            command, input=b"", capture_output=True, timeout=PATIENCE, creationflags=no_console
        )
    except subprocess.TimeoutExpired:
        raise MeanwhileError(NO_ANSWER) from None
    return b"" if done.returncode else done.stdout
