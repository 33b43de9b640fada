"""`map` on every core, for the commands. A build never uses it, since Sphinx has its own workers.

Workers only save time. Whatever goes wrong with one, this process does the rest of the work
itself, and so meets an error in the input just where it would have without them.
"""

from __future__ import annotations

import gc
import math
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future
    from multiprocessing.process import BaseProcess

T = TypeVar("T")
R = TypeVar("R")

# The first items are done here. They fill the caches, and show what the rest will take.
TRIAL_SECONDS = 0.02
# The least work that is worth a worker. One that is spawned must import everything again.
FORK_SECONDS, SPAWN_SECONDS = 0.1, 0.75

# Small enough to share out evenly, and to keep little in memory.
_BATCH_SECONDS, _BATCH_BYTES, _FIRST_BATCH_ITEMS = 0.02, 1_000_000, 4
_BATCHES_AHEAD = 4
_MOST_WORKERS = 61  # Windows can wait for no more.
_CPU_QUOTA = "/sys/fs/cgroup/cpu.max"


class Spread(Protocol):
    """`map` is one. `work` must change nothing, and it and the items should be fit to pickle."""

    def __call__(self, work: Callable[[T], R], items: Sequence[T], /) -> Iterator[R]: ...


@contextmanager
def all_cores() -> Iterator[Spread]:
    """No worker outlives the block."""
    with ExitStack() as stack:

        def spread(work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
            return stack.enter_context(closing(_results(work, items)))

        yield spread


def usable_cores() -> int:
    if hasattr(os, "process_cpu_count"):
        cores: int = os.process_cpu_count() or 1
    else:
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    # A container sees all the cores of its host, whatever its share of them is.
    with suppress(OSError, ValueError), open(_CPU_QUOTA, "rb") as file:
        quota, period = map(int, file.read().split())
        cores = min(cores, math.ceil(quota / period))
    return min(cores, _MOST_WORKERS)


def _results(work: Callable[[T], R], items: Sequence[T]) -> Generator[R, None, None]:
    cores, done, spent, slowest = usable_cores(), 0, 0.0, 0.0
    while done < len(items):
        start = time.thread_time()
        result = work(items[done])
        seconds = time.thread_time() - start
        yield result
        done, spent, slowest = done + 1, spent + seconds, max(slowest, seconds)
        # The slowest item may have paid for imports, or for what all items share.
        left = (spent - slowest) / done * (len(items) - done)
        if cores > 1 and spent - slowest >= TRIAL_SECONDS and left >= 2 * FORK_SECONDS:
            method = _start_method()
            worth = left / (FORK_SECONDS if method == "fork" else SPAWN_SECONDS)
            if (count := min(cores, len(items) - done, int(worth))) > 1:
                job = work, items, _stack_left(), gc.get_threshold()
                with closing(_batches(job, range(done, len(items)), count, method)) as batches:
                    for batch in batches:
                        done += len(batch)
                        yield from batch
                cores = 1


def _start_method() -> str:
    """A fork is quickest, but is safe only on Linux, and with no other thread."""
    loaded = sys.modules.get("multiprocessing")
    chosen: str | None = loaded.get_start_method(allow_none=True) if loaded else None
    may_fork = sys.platform == "linux" and threading.active_count() == 1
    return chosen if chosen and chosen != "fork" else "fork" if may_fork else "spawn"


# The work, its items, the depth of calls that it may reach, and the collector's thresholds.
_Job = tuple[Callable[[Any], Any], Sequence[Any], int, tuple[int, int, int]]


def _batches(job: _Job, todo: range, count: int, method: str) -> Generator[list[Any], None, None]:
    """The results in order, as far as the workers get."""
    import pickle

    size = _FIRST_BATCH_ITEMS
    with suppress(Exception), closing(_Pool(job, count, method)) as pool:
        pending: deque[Future[tuple[bytes, float]]] = deque()
        while todo or pending:
            while todo and len(pending) < _BATCHES_AHEAD * count:
                size = max(1, min(size, len(todo) // (2 * count)))
                pending.append(pool.submit(todo[:size]))
                todo = todo[size:]
            pickled, seconds = pool.result(pending.popleft())
            results = pickle.loads(pickled)
            fullness = max(seconds / _BATCH_SECONDS, len(pickled) / _BATCH_BYTES)
            size = min(2 * size, int(len(results) / fullness))
            yield results


class _Pool:
    """An executor that can be stopped at any time. Imports come late, since few runs need one."""

    def __init__(self, job: _Job, count: int, method: str) -> None:
        import multiprocessing
        import pickle
        from concurrent.futures import ProcessPoolExecutor

        context: Any = multiprocessing.get_context(method)
        # Through a pipe, a large job would keep us waiting for ever on a worker that has died.
        self._job = job if method == "fork" else context.RawArray("c", pickle.dumps(job))
        self._others = set(multiprocessing.active_children())
        self._workers: set[BaseProcess] = set()
        self._executor = ProcessPoolExecutor(count, context, _start_worker, (self._job,))

    def submit(self, indexes: range) -> Future[tuple[bytes, float]]:
        from multiprocessing import active_children

        with _ctrl_c_held():
            try:
                return self._executor.submit(_do_batch, indexes)
            finally:
                self._workers |= set(active_children()) - self._others

    def result(self, future: Future[R]) -> R:
        """The executor does not notice a worker that dies in the middle of its answer."""
        from concurrent.futures import wait
        from multiprocessing import connection

        while not wait([future], timeout=0.2).done:
            if connection.wait([worker.sentinel for worker in self._workers], timeout=0):
                raise ChildProcessError
        return future.result()

    def close(self) -> None:
        with _ctrl_c_held():
            for worker in self._workers:
                worker.kill()
            # The executor waits for the rest of a cut answer while its own end of the pipe is open.
            with suppress(AttributeError):
                vars(self._executor).get("_result_queue")._writer.close()  # type: ignore[union-attr]
        self._executor.shutdown()
        for worker in self._workers:
            worker.join()


@contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """A worker inherits this, so it is deaf to Ctrl-C from its first moment."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


def _stack_left() -> int:
    try:
        return _stack_left() + 1
    except RecursionError:
        return 0


# Set only in a worker.
_job: _Job


def _start_worker(job: Any) -> None:
    import pickle

    global _job
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stderr = None  # The command does the work again, and says what is wrong.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _job = job if isinstance(job, tuple) else pickle.loads(job.raw)
    gc.set_threshold(*_job[3])


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _do_batch(indexes: range) -> tuple[bytes, float]:
    import pickle

    work, items, stack_left, _ = _job
    # Markup must be too deep for a parser here just if it is in the command's own process.
    sys.setrecursionlimit(sys.getrecursionlimit() + stack_left - _stack_left())
    start, results = time.thread_time(), []
    for index in indexes:
        results.append(work(items[index]))  # A comprehension would add a call.
    return pickle.dumps(results), time.thread_time() - start
