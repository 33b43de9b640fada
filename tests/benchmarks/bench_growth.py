"""Shapes that could take N times N: many old pages with many anchors, and many missing targets."""

import re
import sys
from dataclasses import replace
from functools import partial

from benchmarks.api_names import api_pages, slips
from benchmarks.bench_shapes import LINEAR
from benchmarks.harness import COMMAND, EARLIER, Sample, race, time_command, verdict
from benchmarks.projects import OURS, SAMPLED_BUILD, Project, empty
from support.servers import serving

SMALL, LARGE = 1000, 10_000
SHAPES = {
    "pages merged into one": lambda n: {f"old/{n}": f"big#section-{n}"},
    "old names of a page with as many anchor moves": lambda n: {
        f"old/{n}": "big",
        f"big#lost-{n}": f"big#section-{n}",
    },
}


def run(options):
    for number, (title, moves_of) in enumerate(SHAPES.items()):
        yield from _shape(title, moves_of, options.work / str(number), options)
    yield from _suggestions(options)


def _shape(title, moves_of, root, options):
    def project(tool, count, environment=None):
        moves = {old: new for n in range(count) for old, new in moves_of(n).items()}
        made = Project(root / str(count), tool, moves, pages=0, environment=environment)
        parts = "".join(f".. _section-{n}:\n\nText.\n\n" for n in range(count))
        (made.source / "big.rst").write_text(f":orphan:\n\nBig\n===\n\n{parts}")
        return made

    small, large = project(OURS, SMALL), project(OURS, LARGE)
    projects = {f"{SMALL:,}": small, f"{LARGE:,}": large}
    if options.earlier:
        projects[f"{SMALL:,}, {EARLIER}"] = project(EARLIER, SMALL, options.earlier_environment)
    builds = {name: partial(_inside, made) for name, made in projects.items()}
    at_small, at_large, *_ = race(
        f"N {title}, inside the extension", builds, options.rounds
    ).values()
    sizes = {name: _written(made.out) for name, made in projects.items()}
    print("  redirect pages: " + "; ".join(f"{n} {size / 1e6:.1f} MB" for n, size in sizes.items()))
    yield verdict(f"{LARGE:,} in under 5 s", f"{at_large.seconds:.2f} s", at_large.seconds < 5)
    yield _linear("time", at_small.seconds, at_large.seconds)
    yield _linear("memory", at_small.peak_mib, at_large.peak_mib)
    yield _linear("output", _written(small.out) / 1e6, _written(large.out) / 1e6)
    # Only anchor moves give `verify` more than one URL for a page, and it is slow.
    has_anchor_moves = any("#" in old for old in moves_of(0))
    commands = {"check": _check, "diff": _diff} | ({"verify": _verify} if has_anchor_moves else {})
    for name, command in commands.items():
        yield _linear(name, *(_cpu_seconds(command(made.out)) for made in (small, large)))


def _inside(project):
    empty(project.out)
    command = [*SAMPLED_BUILD, "-W", project.source, project.out]
    sample = time_command(command, env=project.environment)
    if sample.status:
        raise RuntimeError(f"the build of {project.source} ended with status {sample.status}")
    return Sample(float(sample.output.split()[-1]), sample.peak_mib)


def _written(out):
    return sum(
        path.stat().st_size for top in ("old", "_moved") for path in out.glob(f"{top}/**/*.html")
    )


def _check(out):
    return time_command([*COMMAND, "check", out])


def _diff(out):
    return time_command([*COMMAND, "diff", out, out])


def _verify(out):
    """It lists all old URLs, and requests a tenth of the old pages."""
    others = (f"--exclude=old/*{digit}" for digit in range(1, 10))
    with serving(out) as base:
        return time_command([*COMMAND, "verify", base, *others])


def _cpu_seconds(sample):
    if sample.status:
        raise RuntimeError(f"a command ended with status {sample.status}: {sample.output[:500]}")
    return sample.cpu_seconds


def _linear(what, small, large):
    measured = f"{large / small:.1f} times at ten times the size ({small:,.1f} to {large:,.1f})"
    return verdict(f"linear {what}", measured, large / small <= LINEAR)


def _suggestions(options):
    pages = api_pages(SMALL)
    meant = slips(pages, SMALL)

    def project(name, tool, targets, environment=None):
        moves = {f"old/{number}": target for number, target in enumerate(targets)}
        made = Project(options.work / name, tool, moves, pages=0, environment=environment)
        (made.source / "generated").mkdir()
        for page in pages:
            (made.source / f"{page}.rst").write_text(":orphan:\n\nPage\n====\n")
        return made

    right, wrong = project("right", OURS, meant.values()), project("wrong", OURS, meant)
    builds = {"right targets": partial(_logged, right), "missing targets": partial(_logged, wrong)}
    title = f"{len(meant):,} moves among {len(pages):,} API pages"
    base, missing = race(title, builds, options.rounds).values()
    ratio = missing.seconds / base.seconds
    yield verdict("under 2 times the build", f"{ratio:.2f} times", ratio < 2)
    ours = _hints(missing.samples[0])
    print(f"         the intended name for {_agreeing(ours, meant, meant)} of {len(meant):,}")
    if options.earlier:
        sample = _logged(project("wrong", EARLIER, meant, options.earlier_environment))
        theirs = _hints(sample)
        print(
            f"         {EARLIER}, in one run: {sample.seconds / base.seconds:.1f} times the build"
        )
        now, then = (_agreeing(hints, meant, theirs) for hints in (ours, theirs))
        measured = f"{now} against {then}, of the {len(theirs)} that it has a suggestion for"
        yield verdict(f"as often right as the {EARLIER}", measured, now >= then)


def _logged(project):
    """A clean build, with its warnings as the output."""
    empty(project.out)
    log = project.source.with_name("warnings.txt")
    command = [sys.executable, "-m", "sphinx", "-q", "-w", log, project.source, project.out]
    return replace(time_command(command, env=project.environment), output=log.read_text())


def _hints(sample):
    return dict(re.findall(r"moves to '(.*?)', which .*?; did you mean '(.*?)'", sample.output))


def _agreeing(hints, meant, names):
    return sum(hints.get(name) == meant[name] for name in names)
