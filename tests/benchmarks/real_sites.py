"""Real reorganisations: how to build them, and how answers compare with their maintainers'."""

import json
import subprocess
import sys
from dataclasses import dataclass

from benchmarks.harness import SkippedError, verdict

_BUILD = [
    *(sys.executable, "-m", "sphinx", "-C", "-q"),
    *("-D", "extensions=myst_parser", "-D", "myst_heading_anchors=6"),
    *("-D", "myst_enable_extensions=colon_fence", "-D", "highlight_language=none"),
]

# No rule or weight is chosen with this site in view.
HELD_OUT = "odk"


@dataclass
class Tally:
    moves: int = 0
    right: int = 0
    confident: int = 0
    confident_right: int = 0

    def add(self, truth, answers):
        """`answers` has a place and whether it is confident. A true place of None is a deletion."""
        for old, new in truth.items():
            place, confident = answers.get(old, ("", False))
            is_right = new is not None and place.partition("#")[0] == new.partition("#")[0]
            self.count(new is not None, is_right, confident)

    def add_sections(self, truth, answers):
        """`truth` has each section's right places. One that is not listed goes with its page."""
        for old, places in truth.items():
            page, _, anchor = old.partition("#")
            place, confident = answers.get(page, ("", False))
            place, confident = answers.get(old, (f"{place.partition('#')[0]}#{anchor}", confident))
            self.count(places[0] != "-", place in places, confident)

    def count(self, lives_on, is_right, confident):
        self.moves += lives_on
        self.right += lives_on and is_right
        self.confident += confident
        self.confident_right += confident and is_right

    def __str__(self):
        return (
            f"{self.right} of {self.moves} right; "
            f"{self.confident} confident, {self.confident_right} of them right"
        )

    def verdicts(self, name, right=0, covered=0, precision=0):
        for target, count, total, least in (
            ("the best guess is right", self.right, self.moves, right),
            ("confident and right", self.confident_right, self.moves, covered),
            ("confident ones are right", self.confident_right, self.confident, precision),
        ):
            if least and total:
                share = count / total
                yield verdict(f"{name}: {target}, {least:.1%}", f"{share:.1%}", share >= least)


def build(site, folder):
    """The output folder of its `old` and of its `new` sources."""
    outs = {side: folder / side for side in ("old", "new")}
    commands = ([*_BUILD, site / side, out] for side, out in outs.items())
    builds = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for command in commands]
    if any([process.wait() for process in builds]):  # noqa: C419 - wait for both
        raise SkippedError(f"{site} does not build; it needs myst-parser")
    return outs


def answers_in(output):
    findings = json.loads(output)["findings"]
    return {row["link"]: (row["replacement"] or "", row["confident"]) for row in findings}


def table(path):
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    rows = (line.split("\t") for line in lines if line and not line.startswith("#"))
    return {old: " ".join(places).replace(",", " ").split() for old, *places in rows}


def report(title, tallies):
    print(f"\n{title}")
    for name, tally in tallies.items():
        print(f"  {name:<28}{tally}")
