# SPDX-License-Identifier: GPL-2.0
"""T10's tuple and its two guards, from their definitions."""

import struct
from functools import cache

# The guard, the application tag and the reference tag
TUPLE = struct.Struct("!HHI")


@cache
def crc_t10dif(data, crc=0):
    for byte in data:
        crc ^= byte << 8
        for _ in range(8):
            crc = (crc << 1 ^ (0x8BB7 if crc & 0x8000 else 0)) & 0xFFFF
    return crc


def ip_checksum(data, seed=0):
    return ~((sum(struct.unpack(f"!{len(data) // 2}H", data)) + seed) % 0xFFFF) & 0xFFFF
