"""What to tell the user about a visit, in words that suit every link to the same target."""

from __future__ import annotations

from typing import NamedTuple
from urllib.parse import unquote

from sphinx_compiler_links.moves.names import shown
from sphinx_compiler_links.site.jump import MAX_HOPS
from sphinx_compiler_links.tasks.check.addresses import Better, name_of
from sphinx_compiler_links.tasks.check.visit import Fault, Visit

BROKEN_LINK = "broken_link"
BROKEN_ANCHOR = "broken_anchor"
BROKEN_REDIRECT = "broken_redirect"
BAD_CANONICAL = "bad_canonical"
REDIRECTED = "redirected"

_ABOVE = "is outside the folder; check the folder above, or say where this one is with --base-url"


class Verdict(NamedTuple):
    """Findings with the same verdict make one group."""

    code: str
    target: str
    message: str
    better: Better | None = None


def above_the_folder(address: str) -> Verdict:
    return Verdict(BROKEN_LINK, address, f"{address} {_ABOVE}")


def judge(path: str, fragment: str, visit: Visit) -> Verdict | None:
    """None if a link to this place is as good as can be."""
    start = name_of(path, fragment)
    if visit.fault is Fault.NO_ANCHOR:
        lack = f"has no anchor {shown(unquote(visit.fragment))}"
        onward = f" redirects to {name_of(visit.path)}, which" if visit.route else ""
        subject = start if visit.route else name_of(path)
        return Verdict(BROKEN_ANCHOR, start, f"{subject}{onward} {lack}")
    if visit.fault and not visit.route:
        return Verdict(BROKEN_LINK, name_of(path), f"{name_of(path)} does not exist")
    if visit.fault:
        return Verdict(BROKEN_REDIRECT, start, f"{start} {failure_of(visit)}")
    if visit.redirects or visit.dropped:
        better = end_of(visit)
        loss = ", but the browser loses the fragment on the way" if visit.dropped else ""
        return Verdict(REDIRECTED, start, f"{start} redirects to {better}{loss}", better)
    return None


def end_of(visit: Visit) -> Better:
    if visit.left_by:
        return Better(visit.left_by, is_external=True)
    return Better(visit.path, visit.fragment, visit.page.title if visit.page else "")


def failure_of(visit: Visit) -> str:
    """Why a visit reached no file, to follow the name of its start."""
    if visit.fault is Fault.LOOP:
        names = [*(name_of(*hop) for hop in visit.route), visit.end]
        return f"redirects in a loop: {' -> '.join(names)}"
    if visit.fault is Fault.TOO_LONG:
        return f"redirects more than {MAX_HOPS} times"
    if visit.fault is Fault.ABOVE:
        return f"redirects to {visit.end}, which {_ABOVE}"
    onward = f"redirects to {name_of(visit.path)}, which " if visit.route else ""
    return f"{onward}does not exist"
