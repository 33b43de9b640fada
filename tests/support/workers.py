"""A process that starts workers for the least work, and work that can go wrong in one of them.

    python -m support.workers METHOD command ARGUMENT...
    python -m support.workers METHOD FAULT

The last line of standard error is the number of results that came from workers.
"""

import errno
import multiprocessing
import multiprocessing.connection
import multiprocessing.synchronize
import os
import struct
import sys
import time
from contextlib import suppress
from functools import partial

from sphinx_compiler_links import cores
from sphinx_compiler_links.cli.main import main
from sphinx_compiler_links.findings import InputError

ITEMS, FAULTY_ITEM = 200, 150


def square(fault, number):
    is_worker = multiprocessing.parent_process() is not None
    if number == FAULTY_ITEM and fault == "bad input":
        raise InputError("no square", "numbers.txt", number)
    if number == FAULTY_ITEM and is_worker:
        if fault == "dies":
            os._exit(1)
        elif fault == "dies while it answers":
            multiprocessing.connection.Connection._send_bytes = _send_half
        elif fault == "takes for ever":
            print("stuck", flush=True)
            time.sleep(600)
    return number * number


def _send_half(connection, content):
    os.write(connection.fileno(), struct.pack("!i", len(content) + 10**6))
    os._exit(1)


def _refuse(*_arguments, **_options):
    raise OSError(errno.ENOSYS, "Function not implemented")


def _fork_once(fork):
    os.fork = _refuse
    return fork()


def print_squares(fault):
    work = partial(square, fault)
    if fault == "no semaphores":
        multiprocessing.synchronize.SemLock.__init__ = _refuse
    elif fault == "no second process":
        os.fork = partial(_fork_once, os.fork)
    elif fault == "cannot be sent":
        work = lambda number: number * number  # noqa: E731
    elif fault == "stack":
        work = stack_left
    try:
        with cores.all_cores() as spread:
            for result in spread(work, range(ITEMS)):
                print(result)
    except InputError as error:
        print(error.file, error.line, error.message)
    return 0


def stack_left(_item):
    return cores._stack_left()


def run(method, fault, *arguments):
    sizes, batches = [], cores._batches

    def counted(*given):
        for batch in batches(*given):
            sizes.append(len(batch))
            yield batch

    cores._batches = counted
    cores.TRIAL_SECONDS, cores.FORK_SECONDS, cores.SPAWN_SECONDS = 0, 1e-12, 1e-12
    cores.usable_cores = lambda: 1 if method == "none" else 2
    # Windows counts a thread's time in steps that are longer than this work.
    time.thread_time = time.perf_counter
    if method != "none":
        multiprocessing.set_start_method(method)
    status = 130
    with suppress(KeyboardInterrupt):
        status = main(arguments) if fault == "command" else print_squares(fault)
    assert not multiprocessing.active_children()
    print(sum(sizes), file=sys.stderr)
    return status


if __name__ == "__main__":
    raise SystemExit(run(*sys.argv[1:]))
