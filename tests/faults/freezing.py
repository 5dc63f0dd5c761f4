"""Stopping real processes in their tracks, as a stalled disk or a lack of memory would."""

from contextlib import contextmanager, suppress

import psutil


def family(pid):
    process = psutil.Process(pid)
    return [process, *process.children(recursive=True)]


def each(processes, action):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            action(process)


@contextmanager
def frozen(processes):
    each(processes, psutil.Process.suspend)
    try:
        yield
    finally:
        each(processes, psutil.Process.resume)
