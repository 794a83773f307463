"""A process that loads a worker's libraries once, and forks a worker for each request.

It runs no plugin code and has one thread, so forking it is safe, as forking the app is not.
A request is a byte that carries four pipes: the worker's standard streams, and one on which
the server writes the worker's process id, and later its exit status.
"""

import contextlib
import gc
import os
import select
import signal
import socket
import sys

from meanwhile.tools.plugins import worker

assert sys.platform == "linux"


def _serve() -> list[int] | None:
    """Returns in each new worker, with its streams. Returns None when the host has gone."""
    news: dict[int, int] = {}
    woken, wake = socket.socketpair()
    with socket.socket(fileno=os.dup(0)) as host, woken, wake:
        wake.setblocking(False)
        signal.set_wakeup_fd(wake.fileno())
        signal.signal(signal.SIGCHLD, lambda *_: None)
        while True:
            if woken in select.select([host, woken], [], [])[0]:
                woken.recv(4096)
                _report_exits(news)
                continue
            request, pipes, _, _ = socket.recv_fds(host, 1, 4)
            if not request:
                signal.set_wakeup_fd(-1)  # the socket is about to close, and workers still exit
                return None
            pid = os.fork()
            news[pid] = pipes.pop()
            if pid == 0:
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for pipe in news.values():
                    os.close(pipe)
                return pipes
            _tell(news[pid], pid)
            for pipe in pipes:
                os.close(pipe)


def _report_exits(news: dict[int, int]) -> None:
    while news and (ended := os.waitpid(-1, os.WNOHANG))[0]:
        pipe = news.pop(ended[0])
        _tell(pipe, os.waitstatus_to_exitcode(ended[1]))
        os.close(pipe)


def _tell(pipe: int, number: int) -> None:
    with contextlib.suppress(OSError):
        os.write(pipe, b"%d\n" % number)


def main() -> None:
    libraries = worker.warm_up()
    gc.freeze()  # or else a collection in a worker would copy all the memory that they share
    if streams := _serve():
        os.setsid()
        for number, pipe in enumerate(streams):
            os.dup2(pipe, number)
            os.close(pipe)
        worker.work(libraries)


if __name__ == "__main__":
    main()
