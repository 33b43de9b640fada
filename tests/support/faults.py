"""Faults for `prepare=` of a build or a command. Each runs in that one's own process."""

import builtins
import errno
import io
import os
import re
import signal
import sys


def _at_redirect_page(number, fault):
    real, seen = os.write, []

    def write(descriptor, content):
        if b"sphinx-compiler-links" in content[:256]:
            seen.append(descriptor)
            if len(seen) >= number:
                fault(lambda: real(descriptor, content[:20]))
        return real(descriptor, content)

    os.write = write


def killed_at_the_fifth_page():
    _at_redirect_page(5, lambda _write_some: kill())


def disk_full_at_the_fifth_page():
    def fail(write_some):
        write_some()
        fill_disk()

    _at_redirect_page(5, fail)


def killed_before_a_file_is_put_in_place(ending=".html"):
    real = os.replace

    def replace(source, target):
        if str(target).endswith(ending):
            kill()
        real(source, target)

    os.replace = replace


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def fill_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def _is_called_by_us():
    return sys._getframe(2).f_globals["__name__"].startswith("sphinx_compiler_links.")


def _before_each_write(step):
    """`step` gets the path, and a function that writes only a part."""
    names, real_open, real_os_open, real_write = {}, builtins.open, os.open, os.write

    class File(io.FileIO):
        def write(self, content):
            step(self.name, lambda: io.FileIO.write(self, content[: len(content) // 2]))
            return super().write(content)

    def open_file(path, mode="r", *rest, **options):
        if mode[0] != "r" and _is_called_by_us():
            return File(path, mode)
        return real_open(path, mode, *rest, **options)

    def open_descriptor(path, flags, *rest, **options):
        descriptor = real_os_open(path, flags, *rest, **options)
        names[descriptor] = path
        return descriptor

    def write(descriptor, content):
        if _is_called_by_us() and os.path.isfile(descriptor):
            # One system call stops only at the end of a page of memory.
            half = content[: len(content) // 8192 * 4096]
            step(names[descriptor], lambda: real_write(descriptor, half))
        return real_write(descriptor, content)

    builtins.open, os.open, os.write = open_file, open_descriptor, write


def at_step(number, fault, log):
    """`kill` or `fill_disk`, once our own code has made so many changes to files.

    `log` gets the name of the file that is hit first.
    """
    steps = []

    def step(path, write_some=lambda: None):
        # The file system's samples are cleared as one, and would be most of the steps.
        steps.extend([] if ".samples" in str(path) else [path])
        if len(steps) > number:
            log.write_text(str(steps[number]))
            write_some()
            fault()

    def counting(real, position):
        def call(*arguments, **options):
            if _is_called_by_us() and os.path.lexists(arguments[0]):
                step(arguments[position])
            return real(*arguments, **options)

        return call

    _before_each_write(step)
    if fault is kill:
        os.replace, os.unlink = counting(os.replace, 1), counting(os.unlink, 0)


def _refusing(name, real, position):
    def call(*arguments, **options):
        if str(arguments[position]).replace(os.sep, "/").endswith(f"/{name}"):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        return real(*arguments, **options)

    return call


def unreadable(name, *, patch=setattr):
    """As with another user's file in a folder that we may write to."""
    patch(builtins, "open", _refusing(name, builtins.open, 0))


def locked(name, *, for_reading=False, patch=setattr):
    """As on Windows while another program has a file of this name open."""
    for function, position in (("replace", 1), ("unlink", 0), ("open", 0)):
        patch(os, function, _refusing(name, getattr(os, function), position))
    if for_reading:
        unreadable(name, patch=patch)


def without_the_rights_of_root():
    """Root may write anywhere, so take away the capability that lets it, and nothing else."""
    if os.geteuid() == 0:
        import ctypes

        header, sets = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
        libc = ctypes.CDLL(None)
        assert libc.capget(header, sets) == 0
        sets[0] &= ~(1 << 1)  # CAP_DAC_OVERRIDE, in the effective set.
        assert libc.capset(header, sets) == 0


def on_a_file_system_like_windows():
    """For new files: case is ignored, a last dot is dropped, and some names make no file."""
    real_open, real_os_open = builtins.open, os.open

    def as_stored(path):
        folder, name = os.path.split(path)
        if re.fullmatch(r"(?i)(aux|nul)(\..*)?|.*:.*", name):
            return os.devnull
        name = name.rstrip(". ")
        alike = (other for other in os.listdir(folder) if other.lower() == name.lower())
        return os.path.join(folder, next(alike, name))

    def open_file(path, mode="r", *rest, **options):
        return real_open(as_stored(path) if "x" in mode else path, mode, *rest, **options)

    def open_descriptor(path, flags, *rest, **options):
        return real_os_open(
            as_stored(path) if flags & os.O_CREAT else path, flags, *rest, **options
        )

    builtins.open, os.open = open_file, open_descriptor
