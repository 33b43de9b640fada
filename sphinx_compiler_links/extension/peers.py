"""Living beside the other redirect tools: their settings stay, and we alone write the pages."""

from __future__ import annotations

from sphinx.application import Sphinx
from sphinx.config import Config

REDIRAFFE = "sphinxext.rediraffe"
FORK = "sphinx_rerediraffe"
REREDIRECTS = "sphinx_reredirects"


def load_rediraffe(app: Sphinx) -> str:
    """Load rediraffe, or its fork where that is listed: both at once would crash."""
    name = FORK if FORK in app.config.extensions or FORK in app.extensions else REDIRAFFE
    app.setup_extension(name)
    return name


def stop_their_writers(app: Sphinx) -> None:
    _disconnect(app, "build-finished", REDIRAFFE, FORK)
    _disconnect(app, "html-collect-pages", REREDIRECTS)


def guard_their_linkcheck(app: Sphinx, config: Config) -> None:
    """sphinx-reredirects gives its targets to linkcheck, and crashes there on a wrong type."""
    value = getattr(config, "redirects", {})
    pairs = value.items() if isinstance(value, dict) else [(None, None)]
    if not all(isinstance(old, str) and isinstance(new, str) for old, new in pairs):
        _disconnect(app, "builder-inited", REREDIRECTS)


def _disconnect(app: Sphinx, event: str, *modules: str) -> None:
    # Sphinx gives a listener's id only to the extension that connects it.
    for listener in list(app.events.listeners[event]):
        # A function from conf.py has no module.
        if (getattr(listener.handler, "__module__", None) or "").startswith(modules):
            app.disconnect(listener.id)
