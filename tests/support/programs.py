"""Programs that some tests need. Without one they skip, unless skipping is ruled out, as in CI."""

import os
import shutil

import pytest


def missing(reason):
    if os.environ.get("COMPILER_LINKS_NO_SKIPS"):
        pytest.fail(f"{reason}, and COMPILER_LINKS_NO_SKIPS is set")
    pytest.skip(reason)


def skip_without_servers():
    """Windows and macOS runners bring builds of their own, which the tests are not made for."""
    if os.environ.get("COMPILER_LINKS_NO_SERVERS"):
        pytest.skip("needs a browser or a web server, and COMPILER_LINKS_NO_SERVERS is set")


def find(*names):
    path = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"])
    return next(filter(None, (shutil.which(name, path=path) for name in names)), None)


def require(*names):
    return find(*names) or missing(f"{names[0]} is not installed")
