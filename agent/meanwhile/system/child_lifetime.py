"""Ties a worker, and all that it starts, to the life of the host, however the host ends."""

import subprocess
import sys
from typing import Any

if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    APART: dict[str, Any] = {
        "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    }
    _KILL_ON_JOB_CLOSE = 0x2000
    _EXTENDED_LIMITS = 9
    _SET_QUOTA_AND_TERMINATE = 0x0101

    class _Limits(ctypes.Structure):
        """JOBOBJECT_EXTENDED_LIMIT_INFORMATION on 64 bits, of which we set one field."""

        _fields_ = (
            ("times", ctypes.c_int64 * 2),
            ("flags", wintypes.DWORD),
            ("rest", ctypes.c_uint64 * 15),
        )

    class ChildLifetime:
        """A job object. Windows kills its processes when our handle to it closes."""

        def __init__(self, pid: int) -> None:
            self._kernel = kernel = ctypes.WinDLL("kernel32")
            kernel.CreateJobObjectW.restype = kernel.OpenProcess.restype = wintypes.HANDLE
            self._job = wintypes.HANDLE(kernel.CreateJobObjectW(None, None))
            limits = _Limits(flags=_KILL_ON_JOB_CLOSE)
            kernel.SetInformationJobObject(
                self._job, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits)
            )
            process = wintypes.HANDLE(kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, pid))
            kernel.AssignProcessToJobObject(self._job, process)
            kernel.CloseHandle(process)

        def release(self) -> None:
            self._kernel.CloseHandle(self._job)

else:
    APART: dict[str, Any] = {"start_new_session": True}
    """Options for `Popen` that keep a terminal's Ctrl+C from the process."""

    class ChildLifetime:
        """A shell that kills the worker, and any group that it leads, when our pipe to it closes.

        A thread in the worker could not do this: it never runs while C code holds the GIL.
        """

        def __init__(self, pid: int) -> None:
            self._shell = subprocess.Popen(
                ["/bin/sh", "-c", f"read _; kill -s KILL -- -{pid} {pid}"],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={},
                **APART,
            )

        def release(self) -> None:
            """Kill whatever is left."""
            self._shell.communicate(b"\n")
