"""Timing on a shared machine: contestants take turns, and each gets its median and its spread."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

COMMAND = [sys.executable, "-m", "sphinx_compiler_links"]


class SkippedError(Exception):
    """A benchmark lacks its data or its peer. The message says how to get it."""


@dataclass(frozen=True)
class Options:
    """`work` is an empty folder. `sites` holds real sites, and `python_docs` a built one."""

    work: Path
    rounds: int
    sites: Path | None
    python_docs: Path


@dataclass(frozen=True)
class Sample:
    seconds: float
    peak_mib: float = 0
    status: int = 0
    output: str = ""


class Timing:
    def __init__(self, samples):
        self.samples = samples
        self.seconds = statistics.median(sample.seconds for sample in samples)
        self.peak_mib = max(sample.peak_mib for sample in samples)

    def __str__(self):
        times = [sample.seconds for sample in self.samples]
        memory = f", {self.peak_mib:.0f} MiB" if self.peak_mib else ""
        return f"{self.seconds:.3f} s ({min(times):.3f} to {max(times):.3f}){memory}"


def time_command(arguments, **options):
    """Wall time, standard output, and the peak memory of the largest process."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, arguments)), stdout=output, stderr=subprocess.DEVNULL, **options
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read().decode(errors="replace")
    peak_mib = usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)
    return Sample(seconds, peak_mib, process.returncode, text)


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


def verdict(target, measured, holds):
    print(f"  {'met   ' if holds else 'MISSED'} {target}: {measured}", flush=True)
    return holds
