"""Living beside the other redirect tools: their settings stay, and we alone write the pages."""

from __future__ import annotations

from sphinx.application import Sphinx
from sphinx.config import Config

from sphinx_compiler_links.extension.compat.private_api import disconnect
from sphinx_compiler_links.moves.names import Kind, Move, kind_of

REDIRAFFE = "sphinxext.rediraffe"
FORK = "sphinx_rerediraffe"
REREDIRECTS = "sphinx_reredirects"
# Their settings that hold moves.
REDIRAFFE_MOVES = "rediraffe_redirects"
REREDIRECTS_MOVES = "redirects"


def load_rediraffe(app: Sphinx) -> str:
    """Load rediraffe, or its fork where that is listed: both at once would crash."""
    name = FORK if FORK in app.config.extensions or FORK in app.extensions else REDIRAFFE
    app.setup_extension(name)
    return name


def stop_their_writers(app: Sphinx) -> None:
    disconnect(app, "build-finished", REDIRAFFE, FORK)
    disconnect(app, "html-collect-pages", REREDIRECTS)


def guard_their_linkcheck(app: Sphinx, config: Config) -> None:
    """sphinx-reredirects gives its targets to linkcheck, and crashes there on a wrong type."""
    value = getattr(config, REREDIRECTS_MOVES, {})
    pairs = value.items() if isinstance(value, dict) else [(None, None)]
    if not all(isinstance(old, str) and isinstance(new, str) for old, new in pairs):
        disconnect(app, "builder-inited", REREDIRECTS)


def as_rediraffe_means(app: Sphinx, moves: list[Move]) -> list[Move]:
    return [_as_the_fork_means(move) for move in moves] if FORK in app.extensions else moves


def template_settings(app: Sphinx) -> tuple[tuple[str, object], tuple[str, object]]:
    """The name and the value of rediraffe's setting for a template, and of sphinx-reredirects'."""
    general, own = "rediraffe_template", "redirect_html_template_file"
    has_own = REREDIRECTS in app.extensions
    return (general, app.config[general]), (own, app.config[own] if has_own else None)


def _as_the_fork_means(move: Move) -> Move:
    """There, `old/* new/` moves a whole folder."""
    if not move.old.endswith("*") or "*" in move.new or kind_of(move.new) is not Kind.PAGE:
        return move
    folder = move.old[: move.old.rfind("/") + 1]
    return move._replace(old=f"{folder}*", new=f"{move.new.removesuffix('/')}/*")
