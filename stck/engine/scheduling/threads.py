"""Threads that neither lose a Ctrl-C nor kill a forked child."""

import os
import threading
from _thread import start_new_thread
from collections.abc import Callable, Iterable
from contextlib import suppress
from queue import Empty, SimpleQueue

import numba

# Without a timeout, a signal that reaches another thread would not wake the one that waits.
WAKE_SECONDS = 0.1


class Aside:
    """Runs tasks on other threads while the caller goes on.

    When a `Thread` or an executor is freed, Python code runs in a weak reference's callback, and a
    KeyboardInterrupt that lands there is dropped. Bare threads, locks and queues run no such code.
    """

    def __init__(self) -> None:
        self._outcomes: SimpleQueue[BaseException | None] = SimpleQueue()
        self._busy: list[threading.Lock] = []

    def start(self, tasks: Iterable[Callable[[], object]], n_threads: int) -> None:
        waiting = iter(listed := list(tasks))

        def work(busy: "threading.Lock") -> None:
            with busy:
                try:
                    for task in waiting:
                        task()
                    self._outcomes.put(None)
                except BaseException as error:
                    self._outcomes.put(error)

        for _ in listed[:n_threads]:
            self._busy.append(threading.Lock())
            start_new_thread(work, (self._busy[-1],))

    def wait(self) -> None:
        """Until all tasks are done, or one has failed; its error is raised here."""
        for _ in self._busy:
            while True:
                with suppress(Empty):
                    error = self._outcomes.get(timeout=WAKE_SECONDS)
                    break
            if error is not None:
                raise error
        self._busy.clear()

    def close(self) -> None:
        """After an error, let the tasks that are under way end."""
        for busy in self._busy:
            with busy:
                pass


def _has_numba_threads() -> bool:
    with suppress(ValueError):  # raised until they are started
        return bool(numba.threading_layer())
    return False


class NumbaThreads:
    # The workqueue threading layer aborts when two Python threads enter it at once.
    lock = threading.Lock()
    # GNU OpenMP kills a forked child that uses threads after its parent has. Threads that were
    # started before this import may be a parent's.
    are_safe = not _has_numba_threads()

    @classmethod
    def after_fork(cls) -> None:
        cls.lock, cls.are_safe = threading.Lock(), not _has_numba_threads()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=NumbaThreads.after_fork)
