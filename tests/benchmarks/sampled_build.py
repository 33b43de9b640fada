"""`sphinx-build`, printing the seconds in all and those with the extension's code on the stack.

The difference of two whole builds cannot show a cost that is smaller than their noise.
"""

import signal
import sys
import time

start = last = time.perf_counter()
inside = 0.0


def sample(_signal, frame):
    global inside, last
    now = time.perf_counter()
    while frame and "sphinx_compiler_links" not in frame.f_code.co_filename:
        frame = frame.f_back
    inside += now - last if frame else 0
    last = now
    signal.setitimer(signal.ITIMER_REAL, 0.001)


signal.signal(signal.SIGALRM, sample)
signal.setitimer(signal.ITIMER_REAL, 0.001)
try:
    from sphinx.cmd.build import main

    status = main(sys.argv[1:])
finally:
    signal.signal(signal.SIGALRM, signal.SIG_IGN)
print(time.perf_counter() - start, inside)
sys.exit(status)
