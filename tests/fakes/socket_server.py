"""What the stand-ins for the cloud services share. A broken rule fails the test on exit."""

import asyncio
import base64
import json
import logging
import re
import traceback
from collections import deque
from contextlib import suppress

import numpy as np
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

from meanwhile.core import prompts
from tests.fakes.scripted_model import Reply

_QUIET = logging.Logger("stand-in")
_QUIET.disabled = True
_QUOTED_RESULT = re.compile(
    r'\(Tool output.*? of (\S+) \[(\S+)\] with \{.*?\}: (".*")\)', re.DOTALL
)


def is_loud(pcm):
    return bool(len(pcm)) and np.abs(np.frombuffer(pcm, "<i2").astype(int)).mean() > 300


def in_base64(pcm):
    return base64.b64encode(pcm).decode()


def quoted_result(text):
    """The name, id and output in a result that came as text, or None."""
    match = _QUOTED_RESULT.fullmatch(text)
    return match and (match[1], match[2], json.loads(match[3]))


def follow(model, instruction, results):
    """What a model would do when told to say something or to tell results. None if neither."""
    if prompts.SAY_EXACTLY in instruction:
        words = instruction.partition(prompts.SAY_EXACTLY)[2]
        return Reply(json.JSONDecoder().raw_decode(words)[0])
    if prompts.TELL_RESULTS in instruction:
        named = re.findall(r"\[(\S+)\]", instruction.partition(prompts.TELL_RESULTS)[2])
        return model.report([results[call_id] for call_id in named])
    return None


class SocketServer:
    path = "/"

    def __init__(self, model):
        self.model = model
        self.sessions = []
        self.requests = []
        self.violations = []
        self.statuses = deque()
        """The next handshakes are refused with these: a status, a body and headers."""
        self.on_connect = None
        """Called with each new session in place of the usual opening, if it returns true."""
        self.steps = 0
        """Messages in either direction, with only every tenth of the microphone's counted."""
        self.cut_at = set()
        """The steps at which the socket is cut."""
        self._news = asyncio.Event()

    async def __aenter__(self):
        self._server = await serve(
            self._serve,
            "127.0.0.1",
            0,
            process_request=self._check_handshake,
            max_size=None,
            close_timeout=0.1,
            logger=_QUIET,
        )
        self.url = f"ws://127.0.0.1:{self._server.sockets[0].getsockname()[1]}{self.path}"
        return self

    async def __aexit__(self, *exception):
        for session in self.sessions:
            session.cut()
        self._server.close()
        await self._server.wait_closed()
        assert not self.violations, "\n".join(self.violations)

    @property
    def session(self):
        return self.sessions[-1]

    async def until(self, condition):
        async with asyncio.timeout(20):
            while not condition():
                self._news.clear()
                await self._news.wait()

    def step(self, session):
        self.steps += 1
        self._news.set()
        if self.steps in self.cut_at:
            session.cut()

    def _check_handshake(self, socket, request):
        self.requests.append(request)
        self._news.set()
        if not self.statuses:
            return None
        status, body, headers = self.statuses.popleft()
        response = socket.respond(status, body)
        response.headers.update(headers)
        return response

    async def _serve(self, socket):
        session = self.new_session(socket)
        self.sessions.append(session)
        self._news.set()
        writer = asyncio.create_task(session.write())
        try:
            if not (self.on_connect and await self.on_connect(session)):
                session.open()
            async for frame in socket:
                session.take(json.loads(frame))
                self._news.set()
        except ConnectionClosed:
            pass
        except Exception:
            self.violations.append(traceback.format_exc())
        finally:
            session.cut()
            writer.cancel()
            self._news.set()


class SocketSession:
    def __init__(self, server, socket):
        self.server, self.model, self.socket = server, server.model, socket
        self.received = []
        self.is_open = True
        self.task = None
        self._outgoing = asyncio.Queue()
        self._audio_messages = 0

    def take(self, message):
        self._audio_messages += (is_audio := self.is_audio(message))
        if self.is_open and (not is_audio or self._audio_messages % 10 == 0):
            self.server.step(self)
        if self.is_open:
            self.check_incoming(message)
            self.received.append(message)
            self.handle(message)

    def send(self, message):
        self.check_outgoing(message)
        self._outgoing.put_nowait(message)

    async def write(self):
        with suppress(ConnectionClosed):
            while self.is_open:
                message = await self._outgoing.get()
                if isinstance(message, tuple):
                    await self.socket.close(*message)
                    return
                self.server.step(self)
                if self.is_open:
                    await self.socket.send(self.frame(json.dumps(message)))

    def frame(self, text):
        return text

    def close(self, code, reason=""):
        """After what has been sent so far."""
        self._outgoing.put_nowait((code, reason))

    def cut(self):
        self.is_open = False
        if self.task:
            self.task.cancel()
        self.socket.transport.abort()

    def in_background(self, work):
        def note_failure(task):
            if not task.cancelled() and task.exception():
                self.server.violations += traceback.format_exception(task.exception())

        self.task = asyncio.create_task(work)
        self.task.add_done_callback(note_failure)
