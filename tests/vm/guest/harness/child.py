# SPDX-License-Identifier: GPL-2.0
"""Run a function in a process of its own."""

import multiprocessing
import os
from contextlib import contextmanager

NOBODY = 65534


@contextmanager
def running(function, *args):
    """Yield the process, and kill it when the block ends."""
    child = multiprocessing.get_context("fork").Process(target=function, args=args)
    child.start()
    try:
        yield child
    finally:
        child.kill()
        child.join(60)


def succeeds(function, *args, seconds=240):
    with running(function, *args) as child:
        child.join(seconds)
        assert child.exitcode == 0


def drop_privileges():
    os.setgroups([])
    os.setresgid(*[NOBODY] * 3)
    os.setresuid(*[NOBODY] * 3)
