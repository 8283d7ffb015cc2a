# SPDX-License-Identifier: GPL-2.0
"""rxe-vm shell, through a terminal."""

import os
import select
import subprocess
import termios

import pytest
from calling import INTERRUPTED, RXE_VM, SETUP, call

SECONDS = 900


class Session:
    def __init__(self, folder):
        self.keyboard, self.terminal = os.openpty()
        termios.tcsetwinsize(self.terminal, (31, 117))
        self.mode = termios.tcgetattr(self.terminal)
        self.screen = ""
        argv = ["setsid", "--ctty", RXE_VM, "shell", "--no-links", "--cpus=1", "--profile=mlx5"]
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.terminal)
        self.process = subprocess.Popen(argv, cwd=folder, **streams)

    def answer(self, awaited, keys):
        while awaited not in self.screen:
            assert select.select([self.keyboard], [], [], SECONDS)[0], self.screen
            self.screen += os.read(self.keyboard, 4096).decode(errors="replace")
        self.screen = self.screen.partition(awaited)[2]
        os.write(self.keyboard, keys.encode())

    def status(self):
        status = self.process.wait(SECONDS)
        assert termios.tcgetattr(self.terminal) == self.mode
        return status


@pytest.fixture
def session(tmp_path):
    session = Session(tmp_path)
    yield session
    session.process.kill()
    session.process.wait()


def test_shell_has_the_terminal_and_gives_it_back(session):
    session.answer("root@rxe-vm", 'echo "$RXE_PROFILE $(stty size)"\r')
    session.answer("mlx5 31 117", "sh -c 'echo $((6 * 7))nd; exec sleep 1000'\r")
    session.answer("42nd", "\x03")
    session.answer("root@rxe-vm", "exit 7\r")
    assert session.status() == 7


@pytest.mark.soak
def test_escape_key_ends_a_shell(session):
    session.answer("root@rxe-vm", "\x1d")
    assert session.status() == INTERRUPTED


def test_shell_without_a_terminal_is_refused():
    result = call(RXE_VM, "shell")
    assert result.returncode == SETUP
    assert "needs a terminal" in result.stderr
