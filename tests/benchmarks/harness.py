"""Timing on a shared machine: contestants take turns, and each gets its median and its spread."""

import os
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

COMMAND = [sys.executable, "-m", "sphinx_compiler_links"]
EARLIER = "earlier release"
# Options for `time_command`. Empty on a system that cannot pin a process to a core.
ON_ONE_CORE = (
    {"preexec_fn": lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])}
    if hasattr(os, "sched_setaffinity")
    else {}
)


class SkippedError(Exception):
    """A benchmark lacks its data or its peer. The message says how to get it."""


@dataclass(frozen=True)
class Options:
    """`work` is an empty folder. `sites` holds real sites, and `python_docs` a built one.

    `earlier` is a checkout of another release, to run beside this one.
    """

    work: Path
    rounds: int
    sites: Path | None
    python_docs: Path
    earlier: Path | None

    @property
    def earlier_environment(self):
        return {**os.environ, "PYTHONPATH": str(self.earlier), "PYTHONSAFEPATH": "1"}


@dataclass(frozen=True)
class Sample:
    seconds: float
    peak_mib: float = 0
    status: int = 0
    output: str = ""
    cpu_seconds: float = 0


class Timing:
    def __init__(self, samples):
        self.samples = samples
        self.seconds = statistics.median(sample.seconds for sample in samples)
        self.cpu_seconds = statistics.median(sample.cpu_seconds for sample in samples)
        self.peak_mib = max(sample.peak_mib for sample in samples)

    def __str__(self):
        times = [sample.seconds for sample in self.samples]
        memory = f", {self.peak_mib:.0f} MiB" if self.peak_mib else ""
        return f"{self.seconds:.3f} s ({min(times):.3f} to {max(times):.3f}){memory}"


# A child starts with its parent's peak memory as its own, so a small process stands between.
_LAUNCHER = """
import os, sys, threading, time

def field(pid, name):
    try:
        with open(f"/proc/{pid}/status", "rb") as file:
            return int(file.read().partition(b"\\n" + name + b":")[2].split()[0])
    except (OSError, IndexError):
        return 0

def add_up_peaks():
    global together
    parents = {}
    while not ended.wait(0.025):
        pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
        # A new process is left for the next look: until its exec, it shows its parent's memory.
        known, family = [pid for pid in pids if pid in parents], [child]
        parents = {pid: parents[pid] if pid in parents else field(pid, b"PPid") for pid in pids}
        for member in family:
            family += [pid for pid in known if parents[pid] == member]
        together = max(together, sum(field(pid, b"VmHWM") for pid in family))

together, ended = 0, threading.Event()
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
if sys.platform == "linux":
    threading.Thread(target=add_up_peaks).start()
_, status, usage = os.wait4(child, 0)
seconds = time.perf_counter() - start
ended.set()
peak = max(together, usage.ru_maxrss)
cpu_seconds = usage.ru_utime + usage.ru_stime
print(seconds, cpu_seconds, peak, os.waitstatus_to_exitcode(status), file=sys.stderr)
"""


def time_command(arguments, **options):
    """Wall time, standard output, and the sum of the peak memory of processes that run together.

    Memory that they share counts for each. Only Linux shows the sum; elsewhere it is the largest.
    """
    command = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, check=True, **options)
    seconds, cpu_seconds, peak, status = done.stderr.split()
    peak_mib = int(peak) / (1024**2 if sys.platform == "darwin" else 1024)
    output = done.stdout.decode(errors="replace")
    return Sample(float(seconds), peak_mib, int(status), output, float(cpu_seconds))


def race(title, contestants, rounds):
    """`contestants` maps a name to a function that returns a `Sample`. Prints the timings."""
    samples = {name: [] for name in contestants}
    names = list(contestants)
    for turn in range(rounds):
        first = turn % len(names)
        for name in names[first:] + names[:first]:
            samples[name].append(contestants[name]())
    timings = {name: Timing(taken) for name, taken in samples.items()}
    print(f"\n{title}")
    for name, timing in timings.items():
        print(f"  {name:<28}{timing}", flush=True)
    return timings


def beside_earlier(timings, ours):
    """The median may be higher by as much as the earlier release's own runs differ from theirs."""
    if EARLIER in timings:
        now, then = timings[ours], timings[EARLIER]
        noise = statistics.median(abs(sample.seconds - then.seconds) for sample in then.samples)
        measured = f"{now.seconds / then.seconds:.2f} of its time, ±{noise / then.seconds:.2f}"
        yield verdict(
            f"no slower than the {EARLIER}", measured, now.seconds <= then.seconds + noise
        )


def verdict(target, measured, holds):
    print(f"  {'met   ' if holds else 'MISSED'} {target}: {measured}", flush=True)
    return holds
