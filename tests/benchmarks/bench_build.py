"""Whole `sphinx-build` runs beside rediraffe and sphinx-reredirects."""

from functools import partial

from benchmarks.harness import EARLIER, beside_earlier, race, verdict
from benchmarks.projects import (
    BARE,
    OURS,
    REDIRAFFE,
    REREDIRECTS,
    Project,
    added,
    floor,
    scattered,
)

SHARE_OF_PEER = {10_000: 0.4, 100_000: 0.25}


def run(options):
    # The small size differs from the bare build by little more than noise, so it runs more often.
    for count, rounds in ((10_000, 3 * options.rounds), (100_000, options.rounds)):
        root, moves = options.work / str(count), scattered(count)
        projects = {
            tool: Project(root, tool, moves) for tool in (BARE, OURS, REDIRAFFE, REREDIRECTS)
        }
        if options.earlier:
            projects[EARLIER] = Project(
                root, EARLIER, moves, environment=options.earlier_environment
            )
        yield from _clean(projects, moves, root, rounds)
        yield from _rebuild(projects, count, rounds)


def _clean(projects, moves, root, rounds):
    contestants = {tool: project.clean_build for tool, project in projects.items()}
    contestants["floor"] = partial(floor, root / "floor", moves)
    timings = race(f"Clean build, {len(moves):,} moves", contestants, rounds)
    seconds = added(timings)
    yield from beside_earlier(timings, OURS)
    share = seconds[OURS] / min(seconds[REDIRAFFE], seconds[REREDIRECTS])
    over_floor = seconds[OURS] / timings["floor"].seconds
    most = SHARE_OF_PEER[len(moves)]
    yield verdict(f"at most {most} of the faster peer", f"{share:.2f}", share <= most)
    print(f"         against the floor, where the aim is 1.5: {over_floor:.2f}")


def _rebuild(projects, count, rounds):
    def stamps():
        return [path.stat().st_mtime_ns for path in sorted(projects[OURS].out.glob("old/*/*"))]

    before = stamps()
    contestants = {
        tool: project.rebuild for tool, project in projects.items() if tool != REREDIRECTS
    }
    timings = race(f"Rebuild with no change, {count:,} moves", contestants, rounds)
    seconds = added(timings)
    yield from beside_earlier(timings, OURS)
    share = seconds[OURS] / seconds[REDIRAFFE]
    yield verdict("no slower than rediraffe", f"{share:.2f} of its time", share <= 1)
    rewritten = sum(then != now for then, now in zip(before, stamps(), strict=True))
    yield verdict("no page rewritten", f"{rewritten} of {len(before):,}", not rewritten)
