"""SIGTERM and SIGHUP, with which schedulers, containers and closed terminals stop a job, act as Ctrl-C does."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def stop_signals_interrupt() -> Iterator[None]:
    """Inside this, the first such signal raises KeyboardInterrupt. They often come twice, so later ones do nothing.

    A signal that the program handles itself, or that `nohup` ignores, is left alone.
    """
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    in_main_thread = threading.current_thread() is threading.main_thread()
    ours = [number for number in numbers if in_main_thread and signal.getsignal(number) == signal.SIG_DFL]

    def interrupt(*_: object) -> None:
        for number in ours:
            signal.signal(number, lambda *_: None)
        raise KeyboardInterrupt

    for number in ours:
        signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number in ours:
            signal.signal(number, signal.SIG_DFL)
