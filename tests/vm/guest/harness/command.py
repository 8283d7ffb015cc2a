# SPDX-License-Identifier: GPL-2.0
"""Run the rxe-caps command."""

import json
import subprocess

from .kernel_rw import READ, WRITE, Form, pages


def _run(words, status, prefix=(), stdin=""):
    argv = [*prefix, "rxe-caps", *map(str, words)]
    result = subprocess.run(argv, input=stdin, capture_output=True, text=True, check=False)
    assert result.returncode == status, f"{argv}: {result.stdout}{result.stderr}"
    return result


def text(*words, status=0, **options):
    return _run(words, status, **options).stdout


def ask(*words, **options):
    return json.loads(text(*words, "--json", **options))


def error(*words, **options):
    """Require it to fail, and return its message."""
    return _run(words, 2, **options).stderr


def assignments(caps):
    return [f"{cap}={value}" for cap, value in caps.items()]


def check_explain(pair, segments, form, *words):
    """Require rw.c to build what explain says, in each direction, once its MRs have been used."""
    for direction in (READ, WRITE):
        pair.move(direction, pages(segments), form=form)
        chain = pair.move(direction, pages(segments), form=form).split()
        options = [f"--{direction.lower()}", *["--bvec"] * (form is Form.BVEC)]
        plan = ask("explain", "--segments", segments, *options, *words)
        sges = [int(wr.partition("*")[2] or 1) for wr in chain if wr.startswith(plan["opcode"])]
        built = (len(chain), chain.count("REG_MR"), len(sges), sum(sges))
        wrs = plan["wrs"] + plan["local_inv_on_reuse"]
        assert built == (wrs, plan["mrs"], plan["rdma_wrs"], plan["sges"]), (chain, plan)
