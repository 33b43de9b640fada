"""Up to the limits, time and memory grow linearly; past each, the refusal is quick."""

import zlib
from http.server import BaseHTTPRequestHandler

from benchmarks.harness import COMMAND, race, time_command, verdict
from benchmarks.projects import OURS, Project, scattered
from support import servers

MIB = 1 << 20
INVENTORY = b"# Sphinx inventory version 2\n# Project: p\n# Version: 1\n# Packed with zlib.\n"


def run(options):
    yield from _many_moves(options.work)
    yield from _large_page(options.work)
    yield from _refusals(options.work)


def _linear(timings):
    small, large = timings.values()
    for what, growth in (
        ("time", large.seconds / small.seconds),
        ("memory", large.peak_mib / small.peak_mib),
    ):
        yield verdict(f"linear {what}", f"{growth:.1f} times at ten times the size", growth <= 15)


def _many_moves(work):
    builds = {
        f"{count:,}": Project(work / str(count), OURS, scattered(count)).clean_build
        for count in (100_000, 1_000_000)
    }
    yield from _linear(race("Clean build, up to the limit of moves, once", builds, 1))


def _large_page(work):
    builds = {}
    for size in (12, 120):
        project = Project(work / f"page{size}", OURS, {"old": "large#p1"}, pages=1)
        with open(project.source / "large.html", "w") as page:
            page.writelines(f'<p id="p{n}">{"word " * 200}</p>\n' for n in range(size * 1000))
        with open(project.source / "conf.py", "a") as settings:
            settings.write("html_extra_path = ['large.html']\n")
        builds[f"{size} MB"] = project.clean_build
    yield from _linear(race("Clean build, up to the limit of a page, once", builds, 1))


class _Endless(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(302 if self.path == "/loop" else 200)
        self.send_header("Location", "/loop")
        self.end_headers()
        while self.path != "/loop":
            self.wfile.write(bytes(MIB))

    def log_message(self, *arguments):
        pass


def _refusals(work):
    too_many = Project(work / "too-many", OURS, scattered(1_000_001), pages=1)
    too_large = Project(work / "too-large", OURS, {}, pages=1)
    (work / "site").mkdir()
    (work / "site/index.html").write_text("<p>")
    for path in (too_large.source / "moves.txt", work / "site/large.html"):
        with open(path, "wb") as file:
            file.truncate(128 * MIB + 1)
    (work / "objects.inv").write_bytes(INVENTORY + zlib.compress(bytes(1024 * MIB), 1))

    def command(*arguments):
        return lambda: time_command([*COMMAND, *arguments, work / "site"])

    with servers.running(_Endless) as base:
        contestants = {
            "1,000,001 moves": lambda: too_many.rebuild(status=1),
            "a moves file": lambda: too_large.rebuild(status=1),
            "a page": command("check"),
            "an unpacked inventory": command("diff", work / "objects.inv"),
            "a download": command("diff", f"{base}endless"),
            "hops": command("diff", f"{base}loop"),
        }
        timings = race("Past each limit, whole runs", contestants, 1)
    slowest = max(timing.seconds for timing in timings.values())
    refused = all(timing.samples[0].status for timing in timings.values())
    yield verdict(
        "each refused within 5 s", f"the slowest in {slowest:.1f} s", refused and slowest <= 5
    )
