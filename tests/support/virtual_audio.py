#!/usr/bin/env python3
"""Run a command with a virtual microphone and speaker (Linux, no sound card needed).

    python tests/support/virtual_audio.py [--echo GAIN] [--echo-delay MS] -- COMMAND...

Needs: apt-get install pulseaudio pulseaudio-utils libasound2-plugins libportaudio2

Starts a private PulseAudio in a temporary folder and makes it the only ALSA, PortAudio and
PulseAudio device that COMMAND sees. Exits with COMMAND's status (125: set-up failed, 126 or 127:
COMMAND could not be run). Several can run side by side. From inside COMMAND:

    paplay --latency-msec=20 -d "$VIRTUAL_MIC" hello.wav                       # speak
    parec --latency-msec=20 -d "$VIRTUAL_SPEAKER" --file-format=wav heard.wav  # listen
    "$VIRTUAL_AUDIO" --unplug    # the sound server goes away and open streams break
    "$VIRTUAL_AUDIO" --plug      # it is back, with the same names

--echo leaks the speaker into the microphone at a linear GAIN (0 to 1), about MS later.

Tests use `virtual_sound_card` instead.
"""

import argparse
import contextlib
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

FORMAT = "format=s16le rate=48000 channels=1"
CONTROL = "VIRTUAL_AUDIO_CONTROL"
ALSA_CONF = "pcm.!default { type pulse }\nctl.!default { type pulse }\n"
CLIENT_CONF = "autospawn = no\nenable-shm = no\n"
DAEMON_CONF = """\
daemonize = no
use-pid-file = no
exit-idle-time = -1
high-priority = no
realtime-scheduling = no
enable-shm = no
flat-volumes = no
"""


class SetupError(Exception):
    """The virtual devices could not be made."""


class VirtualSoundCard:
    """One PulseAudio daemon whose socket, settings and state all live in `folder`.

    A process that is started with `env` has it as its only sound card.
    """

    def __init__(self, folder: Path, echo: float, echo_delay: int) -> None:
        self.folder = folder
        self.echo = echo
        self.process: subprocess.Popen[bytes] | None = None
        # Without norewinds an idle null sink renders 2 s ahead, and new streams wait for it.
        modules = [
            f"module-null-sink sink_name=speaker {FORMAT} norewinds=1",
            f"module-null-sink sink_name=mic_feed {FORMAT} norewinds=1",
            "module-remap-source source_name=mic master=mic_feed.monitor",
        ]
        if echo:
            modules.append(
                "module-loopback source=speaker.monitor sink=mic_feed adjust_time=0"
                f" latency_msec={echo_delay} source_dont_move=1 sink_dont_move=1"
            )
        script = [f"load-module {module}" for module in modules] + [
            "set-default-sink speaker",
            "set-default-source mic",
            # The daemon leaves when its stdin closes, even if this script is killed outright.
            "load-module module-cli exit_on_eof=1",
            f"load-module module-native-protocol-unix socket='{folder}/pulse'",
        ]
        (folder / "default.pa").write_text("\n".join(script) + "\n")
        (folder / "daemon.conf").write_text(DAEMON_CONF)
        (folder / "client.conf").write_text(CLIENT_CONF)
        (folder / "alsa.conf").write_text(ALSA_CONF)
        self.env = os.environ | {
            "ALSA_CONFIG_PATH": f"{folder}/alsa.conf",
            "JACK_DEFAULT_SERVER": folder.name,  # no such server: keeps PortAudio off a real one
            "JACK_NO_START_SERVER": "1",
            "PULSE_CLIENTCONFIG": f"{folder}/client.conf",
            "PULSE_COOKIE": f"{folder}/.config/pulse/cookie",
            "PULSE_SERVER": f"unix:{folder}/pulse",
            "PULSE_SINK": "speaker",
            "PULSE_SOURCE": "mic",
            "VIRTUAL_AUDIO": str(Path(__file__).resolve()),
            "VIRTUAL_MIC": "mic_feed",
            "VIRTUAL_SPEAKER": "speaker.monitor",
            CONTROL: f"{folder}/control",
        }

    def pactl(self, *args: str) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(
            ["pactl", *args], env=self.env, capture_output=True, text=True, timeout=10
        )

    def plug(self) -> None:
        if self.process and self.process.poll() is None:
            return
        log = self.folder / "daemon.log"
        env = {
            "PATH": os.environ.get("PATH", os.defpath),
            "HOME": str(self.folder),
            "PULSE_CONFIG": f"{self.folder}/daemon.conf",
            "PULSE_RUNTIME_PATH": f"{self.folder}/run",
            "PULSE_STATE_PATH": f"{self.folder}/state",
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
            "DBUS_SYSTEM_BUS_ADDRESS": "disabled:",
        }
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                ["pulseaudio", "-n", "-F", "default.pa", "--log-target=stderr"],
                cwd=self.folder,
                env=env,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=output,
                start_new_session=True,  # Ctrl+C is for COMMAND, which may still need sound
            )
        deadline = time.monotonic() + 15
        while self.pactl("info").returncode != 0:
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise SetupError(f"PulseAudio did not start:\n{log.read_text()}")
            time.sleep(0.02)
        if self.echo:
            loopback = self.pactl("list", "short", "sink-inputs").stdout.partition("\t")[0]
            # pactl reads a number with a decimal point as a linear factor.
            result = self.pactl("set-sink-input-volume", loopback, f"{self.echo:.6f}")
            if result.returncode != 0:
                raise SetupError(f"could not set the echo gain: {result.stderr}")

    def unplug(self) -> None:
        if self.process is None:
            return
        self.process.terminate()
        try:
            self.process.communicate(timeout=5)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        self.process = None

    def speak(self, wav_path: Path) -> None:
        """Play a recording into the microphone, and return when it is over."""
        command = ["paplay", "--latency-msec=100", "-d", self.env["VIRTUAL_MIC"], str(wav_path)]
        subprocess.run(command, env=self.env, check=True)

    @contextlib.contextmanager
    def record(self, wav_path: Path, source: str = "") -> Iterator[None]:
        """Record the speaker, or another `source`, at 48 kHz mono for the length of the block."""
        name = f"recorder-{time.monotonic_ns()}"
        command = ["parec", "--latency-msec=20", "-d", source or self.env["VIRTUAL_SPEAKER"]]
        command += ["--rate=48000", "--channels=1", f"--stream-name={name}", "--file-format=wav"]
        with subprocess.Popen([*command, str(wav_path)], env=self.env) as recorder:
            try:
                deadline = time.monotonic() + 15
                while name not in self.pactl("list", "source-outputs").stdout:
                    if recorder.poll() is not None or time.monotonic() > deadline:
                        raise SetupError("parec did not start")
                    time.sleep(0.02)
                yield
            finally:
                recorder.terminate()  # it completes the file's header


@contextlib.contextmanager
def virtual_sound_card(echo: float = 0.0, echo_delay: int = 40) -> Iterator[VirtualSoundCard]:
    """`echo` is the gain at which the speaker leaks into the microphone, `echo_delay` ms later."""
    if not (shutil.which("pulseaudio") and shutil.which("pactl")):
        raise SetupError("install pulseaudio pulseaudio-utils libasound2-plugins libportaudio2")
    with tempfile.TemporaryDirectory(prefix="virtual-audio-") as folder:
        if len(os.fsencode(folder)) > 90 or " " in folder:
            raise SetupError("set TMPDIR to a short path without spaces: it must hold a socket")
        card = VirtualSoundCard(Path(folder), echo, echo_delay)
        try:
            card.plug()
            yield card
        finally:
            card.unplug()


def run(command: list[str], card: VirtualSoundCard) -> int:
    """Run the command to its end, answering --plug and --unplug meanwhile."""
    with socket.socket(socket.AF_UNIX) as control:
        control.bind(card.env[CONTROL])
        control.listen()
        try:
            child = subprocess.Popen(command, env=card.env)
        except OSError as error:
            print(f"virtual-audio: {command[0]}: {error.strerror}", file=sys.stderr)
            return 127 if isinstance(error, FileNotFoundError) else 126
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda received, _: child.send_signal(received))
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the terminal sends it to COMMAND itself
        while (status := child.poll()) is None:
            if select.select([control], [], [], 0.05)[0]:
                answer(control.accept()[0], card)
        return status if status >= 0 else 128 - status


def answer(caller: socket.socket, card: VirtualSoundCard) -> None:
    with caller:
        caller.settimeout(5)
        try:
            if action := {b"plug": card.plug, b"unplug": card.unplug}.get(caller.recv(16)):
                action()
                caller.sendall(b"ok")
        except (SetupError, OSError, subprocess.TimeoutExpired) as error:
            print(f"virtual-audio: {error}", file=sys.stderr)


def ask(request: str) -> int:
    """Have the enclosing virtual-audio plug or unplug, and wait until it is done."""
    if CONTROL not in os.environ:
        raise SetupError(f"--{request} only works inside a command that virtual-audio runs")
    with socket.socket(socket.AF_UNIX) as control:
        control.settimeout(30)
        control.connect(os.environ[CONTROL])
        control.sendall(request.encode())
        return 0 if control.recv(16) == b"ok" else 125


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--echo", type=float, default=0.0, metavar="GAIN")
    parser.add_argument("--echo-delay", type=int, default=40, metavar="MS", help="default 40")
    parser.add_argument("--plug", dest="request", action="store_const", const="plug")
    parser.add_argument("--unplug", dest="request", action="store_const", const="unplug")
    parser.add_argument("command", nargs="*", metavar="COMMAND")
    args = parser.parse_args()
    if bool(args.request) == bool(args.command):
        parser.error("give either a COMMAND or one of --plug and --unplug")
    if not 0 <= args.echo <= 1:
        parser.error("--echo must be between 0 and 1")
    if not 20 <= args.echo_delay <= 2000:
        parser.error("--echo-delay must be between 20 and 2000")
    if args.request:
        return ask(args.request)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    with virtual_sound_card(args.echo, args.echo_delay) as card:
        return run(args.command, card)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (SetupError, OSError, subprocess.TimeoutExpired) as problem:
        print(f"virtual-audio: {problem}", file=sys.stderr)
        sys.exit(125)
