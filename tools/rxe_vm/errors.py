# SPDX-License-Identifier: GPL-2.0
"""The ways in which a run fails, and the exit status of each."""

from enum import IntEnum


class Status(IntEnum):
    """Exit statuses of rxe-vm itself. Any other status is the command's."""

    VIOLATION = 120
    KERNEL_WARNING = 121
    KERNEL_PANIC = 122
    KERNEL_HANG = 123
    TIMEOUT = 124
    SETUP = 125
    INTERRUPTED = 130


class Failure(Exception):
    """An error whose message is all that the user needs."""

    def __init__(self, message: str, status: Status = Status.SETUP) -> None:
        super().__init__(message)
        self.status = status
