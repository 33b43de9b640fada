"""Timing on a shared machine: contestants take turns, and each gets its median and its spread."""

import os
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

COMMAND = [sys.executable, "-m", "sphinx_compiler_links"]
EARLIER = "earlier release"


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
import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
seconds = time.perf_counter() - start
cpu_seconds = usage.ru_utime + usage.ru_stime
print(seconds, cpu_seconds, usage.ru_maxrss, os.waitstatus_to_exitcode(status), file=sys.stderr)
"""


def time_command(arguments, **options):
    """Wall time, standard output, and the peak memory of the largest process."""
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
