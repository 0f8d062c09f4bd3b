"""Long work, one piece at a time, which pages can watch and cancel."""

import queue
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from hybrid.errors import HybridError
from hybrid.logic.bridge import in_call
from hybrid.progress import watched

WAITING, RUNNING, DONE, FAILED, CANCELLED = "waiting", "running", "done", "failed", "cancelled"
BRIEF = 1.0
"""A stage that took fewer seconds is not listed once it is over."""


class Cancelled(KeyboardInterrupt):
    """Ends a job as Ctrl-C would, so that Prolog stops and nothing half-written is left."""


class Turns:
    """A lock on the model, which need not be safe to call from two threads."""

    def __init__(self) -> None:
        self._held, self._next = threading.RLock(), threading.Lock()

    def __enter__(self) -> None:
        # Whoever waits holds `_next`, and so cannot be overtaken by the thread that just let go.
        with self._next:
            self._held.acquire()

    def __exit__(self, *_: object) -> None:
        with suppress(RuntimeError):  # Ctrl-C came while it was giving way.
            self._held.release()

    def give_way(self) -> None:
        """Let one who is waiting have a turn."""
        self.__exit__()
        self.__enter__()


model_turn = Turns()


@dataclass
class Stage:
    """One step of a job."""

    title: str
    began: float
    share: float | None = None
    """How much of it is done, where that is known."""


@dataclass(eq=False)
class Job:
    """Some work, which gives the address of its result."""

    number: int
    kind: str
    title: str
    work: Callable[[], str]
    key: object = None
    """Asking again for the same kind and key, while it is not over, gives the same job."""
    state: str = WAITING
    stages: list[Stage] = field(default_factory=list)
    result: str = ""
    """The address once it is done, and the cause once it has failed."""
    began: float = field(default_factory=time.monotonic)
    stopping: bool = False
    over: threading.Event = field(default_factory=threading.Event)

    @property
    def seconds(self) -> int:
        """Since it was asked for."""
        return int(time.monotonic() - self.began)

    def run(self) -> None:
        """Do the work here and now. Only a real Ctrl-C escapes."""
        state = CANCELLED
        try:
            with model_turn, watched(self._advance):
                self._heed()
                self.state = RUNNING
                self.result, state = self.work(), DONE
        except Cancelled:
            pass
        except HybridError as error:
            self.result, state = str(error), FAILED
        except Exception as error:  # The editor must outlive a fault, as it holds the user's work.
            traceback.print_exc()
            self.result, state = f"Hybrid has a fault: {error!r}. Its terminal has more.", FAILED
        finally:
            self.state = state
            self.over.set()

    def _heed(self) -> None:
        if self.stopping:
            raise Cancelled

    def _advance(self, title: str, done: float, total: float | None) -> None:
        self._heed()
        now, stages = time.monotonic(), self.stages
        if not stages or stages[-1].title != title:
            brief = stages and now - stages[-1].began < BRIEF
            kept = [s for s in (stages[:-1] if brief else stages) if s.title != title]
            self.stages = stages = [*kept, Stage(title, now)]
        stages[-1].share = min(done / total, 1.0) if total else None
        if not in_call():  # Whoever took the model would wait for Prolog, and we for the model.
            model_turn.give_way()


class Jobs:
    """The queue. Any thread may add to it, and one calls `work`."""

    def __init__(self) -> None:
        self.all: list[Job] = []
        self._queue: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._adding = threading.Lock()

    def start(self, kind: str, title: str, work: Callable[[], str], key: object = None) -> Job:
        """Queue some work, unless the same is already under way."""
        with self._adding:
            for job in self.active(kind):
                if job.key == key and not job.stopping:
                    return job
            self.all.append(job := Job(len(self.all) + 1, kind, title, work, key))
            self._queue.put(job)
            return job

    def active(self, *kinds: str) -> list[Job]:
        """Those that are not over, in the order in which they run."""
        return [j for j in self.all if not j.over.is_set() and (not kinds or j.kind in kinds)]

    def last(self, kind: str) -> Job | None:
        """The newest of a kind."""
        return next((job for job in reversed(self.all) if job.kind == kind), None)

    def cancel(self, *jobs: Job) -> None:
        """A running job stops at its next step."""
        for job in jobs:
            job.stopping = True

    def work(self, finished: Callable[[Job], None] = lambda job: None) -> None:
        """Run jobs until `close`. On the main thread, Ctrl-C stops one wherever it is."""
        try:
            while job := self._queue.get():
                job.run()
                finished(job)
        finally:
            for job in self.active():
                job.state = CANCELLED
                job.over.set()

    def close(self) -> None:
        """Cancel everything, and let `work` return."""
        self.cancel(*self.active())
        self._queue.put(None)
