"""Declare a docs move once: old references resolve, old URLs redirect, canonicals stay right."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sphinx.application import Sphinx

__version__ = "0.2.0"
__all__ = ["__version__", "setup"]


def setup(app: Sphinx) -> dict[str, Any]:
    """Register the extension. Sphinx is imported here, so that the command never loads it."""
    from sphinx_compiler_links.extension.hooks import register

    register(app)
    return {
        "version": __version__,
        "env_version": 3,
        "parallel_read_safe": True,
        "parallel_write_safe": True,
    }
