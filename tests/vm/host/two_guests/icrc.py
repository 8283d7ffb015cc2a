# SPDX-License-Identifier: GPL-2.0
"""The invariant CRC, computed from annex A17 of the InfiniBand specification."""

import zlib

# The bits that may change in flight, and so count as ones: offset to mask.
IPV4_VARIANT = {1: 0xFF, 8: 0xFF, 10: 0xFF, 11: 0xFF}
IPV6_VARIANT = {0: 0x0F, 1: 0xFF, 2: 0xFF, 3: 0xFF, 7: 0xFF}
UDP_VARIANT = {6: 0xFF, 7: 0xFF}
BTH_VARIANT = {4: 0xFF}
ABSENT_LRH = b"\xff" * 8


def _masked(header, variant):
    masked = bytearray(header)
    for offset, mask in variant.items():
        masked[offset] |= mask
    return masked


def expected(packet):
    covered = (
        ABSENT_LRH
        + _masked(packet.ip, IPV4_VARIANT if packet.ip_version == 4 else IPV6_VARIANT)
        + _masked(packet.udp, UDP_VARIANT)
        + _masked(packet.payload[:-4], BTH_VARIANT)
    )
    return zlib.crc32(covered).to_bytes(4, "little")
