"""What Windows and macOS lack. A test that needs it skips there."""

import os
import re
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

_NOT_ON_WINDOWS = re.compile(
    r'[<>:"|?*\\\x00-\x1f]|(?<![./])[. ](/|$)|(^|/)(aux|con|nul|prn|com\d|lpt\d)(\.|/|$)', re.I
)
_NO_UNICODE = re.compile("[\ud800-\udfff]")
_PRIVILEGE_NOT_HELD = 1314


def storable(folder, name):
    """The path of a file to write, if this file system can keep it under that name."""
    path, name = Path(folder, name), name if isinstance(name, str) else name.as_posix()
    if sys.platform == "linux":
        return path
    if _NO_UNICODE.search(name) or (sys.platform == "win32" and _NOT_ON_WINDOWS.search(name)):
        pytest.skip(f"this system has no file name like {name!a}")
    if path.exists() and path.name not in os.listdir(path.parent):
        pytest.skip("needs a file system that tells letter case and accents apart")
    return path


@contextmanager
def skipping_without_symlinks():
    """Windows lets only some users make one."""
    try:
        yield
    except OSError as error:
        if getattr(error, "winerror", None) == _PRIVILEGE_NOT_HELD:
            pytest.skip("needs the right to make symlinks")
        raise
