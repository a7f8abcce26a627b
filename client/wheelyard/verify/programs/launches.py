"""Notes the kernels that a Python process launches. A .pth file starts this module in each test process.

CUPTI calls back after each launch, on the launching thread. The launch is the wheel's own if the native stack
reaches one of the wheel's binaries before it reaches torch.
"""

from __future__ import annotations

import atexit
import ctypes
import json
import os

_DRIVER_API = 1  # a domain of callbacks
_ON_EXIT = 1
# cuLaunchKernel, cuLaunchCooperativeKernel and cuLaunchKernelEx, each also for per-thread streams.
_LAUNCHES = (307, 442, 477, 478, 652, 653)
_STACK_DEPTH = 128
_TORCH_LIBRARIES = ("libtorch", "libc10")


class _CallbackData(ctypes.Structure):
    _fields_ = (
        ("site", ctypes.c_int),
        ("function", ctypes.c_char_p),
        ("parameters", ctypes.c_void_p),
        ("status", ctypes.POINTER(ctypes.c_int)),
    )


class _AddressInfo(ctypes.Structure):
    _fields_ = (("file", ctypes.c_char_p), ("others", ctypes.c_void_p * 3))


_Callback = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int, ctypes.c_int, ctypes.POINTER(_CallbackData))


class _Tracer:
    def __init__(self, journal: str, binaries: list[str]) -> None:
        self._journal = journal
        self._binaries = set(map(os.path.realpath, binaries))
        self._process = ctypes.CDLL(None)
        self._files: dict[int, str] = {}
        self._saw_any = self._saw_enough = False
        self._callback = _Callback(self._after_launch)

    def subscribe(self, library: str) -> None:
        try:
            cupti, subscriber = ctypes.CDLL(library), ctypes.c_void_p()
        except OSError as error:
            self._note(trouble=str(error))
            return
        if status := cupti.cuptiSubscribe(ctypes.byref(subscriber), self._callback, None):
            self._note(trouble=f"cuptiSubscribe gave error {status}")
            return
        for launch in _LAUNCHES:  # an older CUPTI refuses the launches that it does not know
            cupti.cuptiEnableCallback(1, subscriber, _DRIVER_API, launch)
        # This also keeps the callback alive for as long as CUPTI may call it.
        atexit.register(lambda _: cupti.cuptiUnsubscribe(subscriber), self)

    def _after_launch(
        self, _user: int, _domain: int, _launch: int, data: ctypes._Pointer[_CallbackData]
    ) -> None:
        if self._saw_enough or data.contents.site != _ON_EXIT or data.contents.status[0] != 0:
            return
        launcher = self._launcher() if self._binaries else None
        if launcher or not self._saw_any:
            self._note(launcher=launcher)
        self._saw_any, self._saw_enough = True, bool(launcher) or not self._binaries

    def _launcher(self) -> str | None:
        stack = (ctypes.c_void_p * _STACK_DEPTH)()
        for address in stack[: self._process.backtrace(stack, _STACK_DEPTH)]:
            file = self._file_at(address or 0)
            if file in self._binaries:
                return file
            if os.path.basename(file).startswith(_TORCH_LIBRARIES):
                break
        return None

    def _file_at(self, address: int) -> str:
        if address not in self._files:
            info = _AddressInfo()
            self._process.dladdr(ctypes.c_void_p(address), ctypes.byref(info))
            self._files[address] = os.path.realpath(os.fsdecode(info.file)) if info.file else ""
        return self._files[address]

    def _note(self, **finding: str | None) -> None:
        with open(self._journal, "a", encoding="utf-8") as journal:
            print(json.dumps(finding), file=journal)


_started: list[_Tracer] = []


def start(cupti: str, journal: str, binaries: list[str]) -> None:
    """May be called again, because Python reads a virtual environment's .pth files twice."""
    if not _started:
        _started.append(_Tracer(journal, binaries))
        _started[0].subscribe(cupti)
