"""Long chains, many wildcards and a real site, by the time spent inside the extension."""

import json
import shutil
from functools import partial
from itertools import pairwise

from benchmarks.harness import EARLIER, SkippedError, race, verdict
from benchmarks.projects import BARE, OURS, REDIRAFFE, Project, added, sampled

# Linear work takes ten times as long at ten times the size, and quadratic a hundred times.
LINEAR = 15


def run(options):
    yield from _chain(options)
    yield from _wildcards(options)
    yield from _real_site(options)


def _growth(title, moves_of, size, options):
    contestants = {}
    for count in (size, 10 * size):
        project = Project(options.work / f"{title}{count}", OURS, moves_of(count), pages=1)
        contestants[f"{count:,}"] = partial(sampled, project.out, "-W", project.source)
    small, large = race(f"{title}, inside the extension", contestants, options.rounds).values()
    growth = large.seconds / small.seconds
    return verdict("linear", f"{growth:.1f} times as long at ten times the size", growth <= LINEAR)


def _chain(options):
    def chain(count):
        names = [*(f"old/step{number}" for number in range(count)), "new/page0"]
        return dict(pairwise(names))

    tools = (BARE, OURS, REDIRAFFE)
    builds = {tool: Project(options.work, tool, chain(2000), pages=1).clean_build for tool in tools}
    seconds = added(race("A chain of 2,000", builds, options.rounds))
    ratio = seconds[REDIRAFFE] / seconds[OURS]
    yield verdict("at least 50 times as fast as rediraffe", f"{ratio:.0f} times", ratio >= 50)
    yield _growth("A chain", chain, 2000, options)


def _wildcards(options):
    def wildcards(count):
        return {f"old{number}/*": "new/*" for number in range(count)}

    yield _growth("Wildcards", wildcards, 1000, options)


def _real_site(options):
    site = options.sites and options.sites / "frc-docs"
    if not site or not site.is_dir():
        raise SkippedError("the real site needs --sites, with frc-docs/new and its redirects.json")
    settings = options.work / "settings"
    settings.mkdir()
    shutil.copy(site / "redirects.json", settings)
    (settings / "conf.py").write_text(
        "import json\nextensions = ['sphinx_compiler_links']\nhighlight_language = 'none'\n"
        "html_baseurl = 'https://docs.example.org/'\n"
        "with open('redirects.json') as file:\n    rediraffe_redirects = json.load(file)\n"
    )
    count = len(json.loads((site / "redirects.json").read_bytes()))
    build = partial(sampled, options.work / "real", "-c", settings, site / "new")
    title = f"frc-docs with its {count} moves, inside the extension"
    contestants = {OURS: build}
    if options.earlier:
        contestants[EARLIER] = partial(build, env=options.earlier_environment)
    timings = race(title, contestants, options.rounds)
    if options.earlier:
        print(f"         the {EARLIER} adds {_share(timings[EARLIER].samples)[1]}")
    share, measured = _share(timings[OURS].samples)
    yield verdict("at most 1.5% added", measured, share <= 0.015)


def _share(samples):
    """The median of what the extension adds to the rest of the build, and that in words."""
    shares = sorted(sample.seconds / (float(sample.output) - sample.seconds) for sample in samples)
    share, whole = shares[len(shares) // 2], float(samples[0].output)
    return share, f"{share:.1%} ({shares[0]:.1%} to {shares[-1]:.1%}) of {whole:.0f} s"
