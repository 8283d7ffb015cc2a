# SPDX-License-Identifier: GPL-2.0
"""rw.c under ib_core.force_mr. That is fixed at load, so a host test boots a guest for these."""

import pytest
from harness.kernel_rw import READ, WRITE, Pair, Transfer, both_forms, both_ways, outcome, pages

pytest_plugins = ["harness.consumers"]


@pytest.fixture
def pair(hosts):
    return Pair(*hosts())


@both_forms
@both_ways
def test_even_one_page_is_registered(pair, direction, form):
    chains = [pair.move(direction, pages(1), form=form) for _ in range(2)]
    assert chains == [f"REG_MR {direction}", f"LOCAL_INV REG_MR {direction}"]


@both_forms
def test_an_empty_pool_is_an_error(pair, form):
    for _ in range(4):
        outcome(Transfer, pair, READ, pages(1), form)
    assert pair.move(WRITE, pages(1), form=form) == "EAGAIN"


@both_forms
def test_a_long_list_chains_mrs(pair, form):
    blocks = [(index * 512, 512) for index in range(257)]
    chains = [pair.move(WRITE, blocks, form=form) for _ in range(2)]
    fresh, reused = "REG_MR WRITE", "LOCAL_INV REG_MR WRITE"
    assert chains == [f"{fresh} {fresh}", f"{reused} {reused}"]
