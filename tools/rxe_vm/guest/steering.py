# SPDX-License-Identifier: GPL-2.0
"""Send clients that cannot bind a source address, such as NFS and iSER, across the pair."""

from collections.abc import Iterator
from contextlib import contextmanager

from .network import FAR, NEAR
from .shell import run

# After the rules for sources that are bound, and before the local table.
PREFERENCE = 30


@contextmanager
def from_far_end() -> Iterator[None]:
    """Make a connection to rxe0's IPv4 address start from rxe1, unless it names a source."""
    rule = f"pref {PREFERENCE} from 0.0.0.0/32 to {NEAR.addr} lookup {FAR.table}".split()
    run("ip", "rule", "add", *rule)
    try:
        yield
    finally:
        run("ip", "rule", "del", *rule)
