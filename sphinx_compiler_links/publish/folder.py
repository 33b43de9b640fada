"""The output folder: nothing is written outside it, and nothing through a symlink."""

from __future__ import annotations

import errno
import os
import stat
import threading
import zlib
from contextlib import suppress
from typing import BinaryIO

from sphinx_compiler_links.files import StrPath, cause_of, write_atomically
from sphinx_compiler_links.findings import InputError

_BINARY = getattr(os, "O_BINARY", 0)
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY
_READ = os.O_RDONLY | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0) | _BINARY
# These are about one name. Any other error is about the disk, and would only repeat.
_BAD_NAME = frozenset({errno.ENAMETOOLONG, errno.EINVAL, errno.EILSEQ})


class OutputFolder:
    """A folder that we write into.

    Files are named from its root, with `/`. A name that cannot be used raises `InputError`; a disk
    that fails raises `OSError`. So does a file that is locked, unless the folder `skips_locked`
    ones and lists them.
    """

    def __init__(self, root: StrPath, *, clears: bool = True, skips_locked: bool = False) -> None:
        self.root = os.path.join(root, "")
        # The cause for each file.
        self.locked: dict[str, str] = {}
        self._skips_locked = skips_locked
        self._checked = {""}
        # Always the same name, so that what a killed build left there can be cleared away.
        self._temporary = self.root + ".compiler-links.tmp"
        self._using_temporary = threading.Lock()
        with suppress(OSError):
            if clears:
                os.unlink(self._temporary)

    def write(self, file: str, content: bytes, *, whole: bool = False) -> bool:
        """Make the file hold `content`. False if it did already, or is locked.

        With `whole`, not even a kill leaves a new file half written.
        """
        path = self.root + file
        if file in self.locked:  # What could not be read must not be replaced.
            return False
        try:
            if (folder := file.rpartition("/")[0]) not in self._checked:
                self._make_folder(folder)
            try:
                if whole and not os.path.lexists(path):
                    self._write_whole(path, content)
                else:
                    _create(path, content)
            except FileExistsError:
                return self._replace(file, content)
        except UnicodeEncodeError:
            raise InputError("the file system's encoding cannot spell it") from None
        except OSError as error:
            if error.errno in _BAD_NAME:
                raise InputError(cause_of(error)) from None
            if self._skips(file, error):
                return False
            raise OSError(error.errno, error.strerror, path) from None
        return True

    def is_untouched(self, file: str, size: int, since_ns: int) -> bool:
        """Whether a file has this size, and has not changed since that time."""
        try:
            status = os.lstat(self.root + file)
        except (OSError, ValueError):
            return False
        return status.st_size == size and max(status.st_mtime_ns, status.st_ctime_ns) <= since_ns

    def changed_ns(self, file: str) -> int:
        """When a file was last written or put in place. 0 if there is none."""
        try:
            status = os.stat(self.root + file)
        except OSError:
            return 0
        return max(status.st_mtime_ns, status.st_ctime_ns)

    def read(self, file: str) -> bytes | None:
        """None unless it is a regular file that is reached through no symlink."""
        with suppress(OSError, ValueError), self._open(file) as opened:
            return opened.read()
        return None

    def checksum(self, file: str) -> int | None:
        """The CRC-32 of what `read` gives, for a file of any size."""
        with suppress(OSError, ValueError), self._open(file) as opened:
            checksum = 0
            while block := opened.read(1 << 20):
                checksum = zlib.crc32(block, checksum)
            return checksum
        return None

    def remove(self, file: str) -> bool:
        """Remove a file that `read` has shown to be ours, and the folders that this empties.

        False if it is locked.
        """
        try:
            os.unlink(self.root + file)
        except OSError as error:
            if self._skips(file, error):
                return False
            raise
        with suppress(OSError):
            while file := file.rpartition("/")[0]:
                os.rmdir(self.root + file)
                self._checked.discard(file)
        return True

    def _skips(self, file: str, error: OSError) -> bool:
        if is_skipped := self._skips_locked and isinstance(error, PermissionError):
            self.locked[file] = cause_of(error)
        return is_skipped

    def _write_whole(self, path: str, content: bytes) -> None:
        with self._using_temporary:
            # A virus scanner may still hold the last one.
            is_free = not os.path.lexists(self._temporary)
            write_atomically(path, content, self._temporary if is_free else None)

    def _open(self, file: str) -> BinaryIO:
        path = self.root
        for part in file.split("/"):
            path = os.path.join(path, part)
            mode = os.lstat(path).st_mode
            if stat.S_ISLNK(mode) or part == "..":
                raise FileNotFoundError(path)
        if not stat.S_ISREG(mode):
            raise FileNotFoundError(path)
        try:
            return open(path, "rb")
        except OSError as error:
            self._skips(file, error)
            raise

    def _replace(self, file: str, content: bytes) -> bool:
        path = self.root + file
        mode = os.lstat(path).st_mode
        if not stat.S_ISREG(mode):
            kind = "a folder" if stat.S_ISDIR(mode) else "a symlink or a special file"
            raise InputError(f"{file} is {kind} in the output folder, and is left alone")
        if _holds(path, content):
            return False
        self._write_whole(path, content)
        return True

    def _make_folder(self, folder: str) -> None:
        missing = []
        while folder not in self._checked:
            missing.append(folder)
            folder = folder.rpartition("/")[0]
        for folder in reversed(missing):
            try:
                os.mkdir(self.root + folder)
            except FileExistsError:
                mode = os.lstat(self.root + folder).st_mode
                if not stat.S_ISDIR(mode):
                    kind = "a symlink" if stat.S_ISLNK(mode) else "a file"
                    message = f"{folder} is {kind} in the output folder, and is left alone"
                    raise InputError(message) from None
            self._checked.add(folder)


def _holds(path: str, content: bytes) -> bool:
    try:
        descriptor = os.open(path, _READ)
        try:
            return os.read(descriptor, len(content) + 1) == content
        finally:
            os.close(descriptor)
    except OSError:
        return False


def _create(path: str, content: bytes) -> None:
    descriptor = os.open(path, _CREATE, 0o666)
    try:
        try:
            while content:
                content = content[os.write(descriptor, content) :]
        finally:
            os.close(descriptor)
    except BaseException:
        with suppress(OSError):
            os.unlink(path)
        raise
