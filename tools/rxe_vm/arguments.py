# SPDX-License-Identifier: GPL-2.0
"""The command line's grammar."""

import argparse
import math
import os
import re
import stat
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from . import kernel
from .errors import Status
from .qemu import Hardware

EPILOG = """\
examples:
  rxe-vm run -- ibv_devinfo
  rxe-vm run --kernel newest --cap max_sgl_rd=3 -- ./my-tests.sh
  rxe-vm build --kernel debug --tests -- W=1

exit status: the command's, or 121 kernel warning, 122 panic, 123 hang,
124 time-out, 125 bad usage or failed set-up
"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.print_usage(sys.stderr)
        self.exit(Status.SETUP, f"{self.prog}: {message}\n")


def _matching(pattern: str, what: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise argparse.ArgumentTypeError(f"{text!r} is not {what}")
        return text

    return parse


def _cpus(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 255:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 1 to 255")
    return int(text)


def _memory_mib(text: str) -> int:
    match = re.fullmatch(r"(\d+)([MG]?)", text.upper())
    mib = int(match[1]) * (1024 if match[2] == "G" else 1) if match else 0
    if mib < 256:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size of 256M or more, such as 4G")
    return mib


def _seconds(text: str) -> float:
    if not re.fullmatch(r"\d+(\.\d+)?", text) or not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive number of seconds")
    return float(text)


def _folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text!r} is not a folder")
    return Path(text).resolve()


def _regex(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text!r} is no regular expression: {error}") from None
    return text


def _socket_fd(text: str) -> int:
    try:
        if stat.S_ISSOCK(os.fstat(int(text)).st_mode):
            return int(text)
    except (OSError, ValueError):
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not the descriptor of an open socket")


def _add_shared(parser: argparse.ArgumentParser) -> None:
    kernel.add_arguments(parser)
    parser.add_argument(
        "--tests", action="store_true", help="with the test modules and the test packages"
    )


def _add_device(run: argparse.ArgumentParser) -> None:
    add = run.add_argument_group("the devices").add_argument
    add("--driver", choices=("rxe-caps", "stock"), default="rxe-caps", help="default: %(default)s")
    add("--profile", type=_matching(r"[\w-]+", "a profile's name"), help="the adapter to model")
    add(
        "--cap",
        action="append",
        default=[],
        type=_matching(r"\w+=[\w.+-]+", "of the form CAP=VALUE"),
        metavar="CAP=VALUE",
        help="set a cap on top of the profile; may be repeated",
    )
    add("--no-links", action="store_true", help="set the veth pair up, but load no driver")


def _add_guest(run: argparse.ArgumentParser) -> None:
    add = run.add_argument_group("the guest").add_argument
    add(
        "--share",
        action="append",
        default=[],
        type=_folder,
        metavar="DIR",
        help="share another folder, writable, at the same path; may be repeated",
    )
    add(
        "--package",
        action="append",
        default=[],
        type=_matching(r"[a-z0-9][a-z0-9+.-]+", "a Debian package's name"),
        metavar="NAME",
        help="install a Debian package; may be repeated",
    )
    add(
        "--append",
        action="append",
        default=[],
        metavar="WORDS",
        help="add to the kernel's command line; may be repeated",
    )
    add("--cpus", type=_cpus, default=Hardware.cpus, metavar="N", help="default: %(default)s")
    add(
        "--memory",
        type=_memory_mib,
        default=Hardware.memory_mib,
        metavar="SIZE",
        help="default: %(default)sM",
    )
    add("--e1000", action="store_true", help="add an e1000 as eth1, cabled to eth0")
    add("--eth0-fd", type=_socket_fd, metavar="FD", help="cable eth0 to an inherited socket")


def _add_watching(run: argparse.ArgumentParser) -> None:
    add = run.add_argument_group("watching").add_argument
    add("--timeout", type=_seconds, metavar="S", help="fail if the command takes longer")
    add(
        "--allow-warning",
        action="append",
        default=[],
        type=_regex,
        metavar="REGEX",
        help="tolerate kernel warnings whose first line matches; may be repeated",
    )
    add("--check-leaks", action="store_true", help="run kmemleak after the command")
    add("--console-log", type=Path, metavar="FILE", help="save the console here, even on success")


def parse() -> argparse.Namespace:
    parser = _Parser(
        prog="rxe-vm",
        description="Run a command in a Debian guest that has two software RDMA devices.",
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    actions = parser.add_subparsers(dest="action", required=True)

    run = actions.add_parser("run", help="boot a guest and run a command in it")
    _add_shared(run)
    _add_device(run)
    _add_guest(run)
    _add_watching(run)
    run.add_argument("command", nargs="+", metavar="COMMAND", help="put -- before it")

    build = actions.add_parser("build", help="build the driver for a guest's kernel")
    _add_shared(build)
    build.add_argument("make_arguments", nargs="*", metavar="MAKE_ARGUMENT", help="such as W=1")

    actions.add_parser("clean", help="empty the cache; the next run takes Debian's latest packages")

    args = parser.parse_args()
    if args.action == "run" and args.driver == "stock" and (args.profile or args.cap):
        run.error("stock rxe has no profiles or caps")
    if args.action == "run" and args.check_leaks and args.kernel != "debug":
        run.error("--check-leaks needs --kernel debug")
    return args
