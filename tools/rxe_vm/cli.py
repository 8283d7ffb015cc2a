# SPDX-License-Identifier: GPL-2.0
"""The rxe-vm command."""

import argparse
import platform
import shutil
import signal

from . import arguments, cache, driver, kernel, qemu, run
from .errors import Failure, Status
from .progress import say

HOST_PROGRAMS = ("mmdebstrap", "mount", "setpriv", "unshare")


def check_host() -> None:
    if platform.machine() != "x86_64":
        raise Failure(f"rxe-vm needs an x86-64 host, and this is {platform.machine()}")
    if missing := [program for program in HOST_PROGRAMS if not shutil.which(program)]:
        raise Failure(f"this host lacks {', '.join(missing)}; tools/install-deps installs them")


def _run(args: argparse.Namespace) -> int:
    check_host()
    request = run.Request(
        command=args.command,
        kernel=args.kernel,
        append=args.append,
        driver=args.driver,
        profile=args.profile,
        caps=args.cap,
        links=not args.no_links,
        tests=args.tests,
        packages=args.package,
        shares=args.share,
        hardware=qemu.Hardware(args.cpus, args.memory, args.e1000, args.eth0_fd),
        timeout=args.timeout,
        allowed_warnings=args.allow_warning,
        check_leaks=args.check_leaks,
        console_log=args.console_log,
    )
    return run.run(request)


def _build(args: argparse.Namespace) -> int:
    check_host()
    linux = kernel.prepare(args.kernel)
    with driver.built(linux, tests=args.tests, make_arguments=args.make_arguments) as files:
        for module in sorted((files / "updates").iterdir()):
            print(module)
    return 0


def _clean(_args: argparse.Namespace) -> int:
    cache.clear()
    return 0


def main() -> int:
    args = arguments.parse()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        return {"run": _run, "build": _build, "clean": _clean}[args.action](args)
    except Failure as failure:
        say(str(failure))
        return failure.status
    except OSError as error:
        say(str(error))
        return Status.SETUP
    except KeyboardInterrupt:
        say("interrupted")
        return Status.INTERRUPTED
