"""Windows."""

import base64
import ctypes
import os
import subprocess
import sys
from pathlib import Path

from .programs import run

assert sys.platform == "win32"

KEYS = {"play": 0xB3, "pause": 0xB3, "next": 0xB0, "previous": 0xB1}  # one key plays and pauses
KEY_DOWN, KEY_UP = 1, 3
# Core Audio's interfaces. A method that is never called only has to hold its place.
SPEAKER = """Add-Type @'
using System; using System.Runtime.InteropServices;
[Guid("5CDF2C82-841E-4546-9722-0CF74078229A"), InterfaceType(ComInterfaceType.InterfaceIsIUnknown)]
interface IVolume {
  void A(); void B(); void C(); void D(); void SetLevel(float level, IntPtr context);
  void E(); float GetLevel(); void F(); void G(); void H(); void I();
  void SetMute(int muted, IntPtr context); int GetMute(); }
[Guid("D666063F-1587-4E43-81F1-B948E807363F"), InterfaceType(ComInterfaceType.InterfaceIsIUnknown)]
interface IDevice { IVolume Activate(ref Guid id, int context, IntPtr options); }
[Guid("A95664D2-9614-4F35-A746-DE8DB63617E6"), InterfaceType(ComInterfaceType.InterfaceIsIUnknown)]
interface IDevices { void A(); IDevice GetDefault(int flow, int role); }
[ComImport, Guid("BCDE0395-E52F-467C-8E3D-C4579291692E")] class Devices { }
public class Speaker {
  static IVolume Open() {
    Guid id = typeof(IVolume).GUID;
    return ((IDevices)new Devices()).GetDefault(0, 1).Activate(ref id, 23, IntPtr.Zero); }
  public static string State() {
    return Math.Round(Open().GetLevel() * 100) + " " + Open().GetMute(); }
  public static void SetLevel(int level) { Open().SetLevel(level / 100f, IntPtr.Zero); }
  public static void SetMute(int muted) { Open().SetMute(muted, IntPtr.Zero); } }
'@
"""


def _powershell(script: str, text: str = "") -> str:
    encoded = base64.b64encode(f"$ErrorActionPreference = 'Stop'\n{script}".encode("utf-16-le"))
    return run("powershell", "-NoProfile", "-EncodedCommand", encoded.decode(), text=text)


# Text travels as Base64, which no console code page can spoil.
def read_clipboard() -> str:
    script = '[Convert]::ToBase64String([Text.Encoding]::UTF8.GetBytes("$(Get-Clipboard -Raw)"))'
    return base64.b64decode(_powershell(script)).decode(errors="replace")


def write_clipboard(text: str) -> None:
    data = '[Convert]::FromBase64String("$input")'
    script = f"Set-Clipboard -Value ([Text.Encoding]::UTF8.GetString({data}))"
    _powershell(script, base64.b64encode(text.encode()).decode())


def control_player(action: str) -> None:
    for flags in (KEY_DOWN, KEY_UP):
        ctypes.windll.user32.keybd_event(KEYS[action], 0, flags, 0)


def volume() -> tuple[int, bool]:
    level, muted = _powershell(f"{SPEAKER}[Speaker]::State()").split()
    return int(level), muted != "0"


def set_volume(level: int) -> None:
    _powershell(f"{SPEAKER}[Speaker]::SetLevel({level})")


def set_muted(muted: bool) -> None:
    _powershell(f"{SPEAKER}[Speaker]::SetMute({int(muted)})")


def show(target: str) -> None:
    """Through Explorer, because a child of this process would end with it."""
    subprocess.Popen(f'explorer.exe "{target}"')  # neither a path nor a checked link holds a quote


def launch(path: Path) -> None:
    show(str(path))


def apps() -> dict[str, Path]:
    roots = (os.environ.get(name) for name in ("PROGRAMDATA", "APPDATA"))
    menus = (Path(root, "Microsoft/Windows/Start Menu/Programs") for root in roots if root)
    return {path.stem: path for menu in menus for path in menu.rglob("*.lnk")}
