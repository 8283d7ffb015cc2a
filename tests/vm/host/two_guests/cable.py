# SPDX-License-Identifier: GPL-2.0
"""An Ethernet cable between two QEMUs that records RoCE packets and can lose them."""

import random
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass

ETHERNET_HEADER = 14
IP_HEADER = {b"\x08\x00": 20, b"\x86\xdd": 40}
UDP = 17
ROCE_PORT = 4791
UD_OPCODES = range(0x60, 0x80)


@dataclass(frozen=True)
class Packet:
    sender: int
    ip: bytes
    udp: bytes
    payload: bytes
    """From the BTH to the ICRC."""

    @property
    def ip_version(self):
        return self.ip[0] >> 4

    @property
    def opcode(self):
        return self.payload[0]


def parse(sender, frame):
    """Return the RoCEv2 packet in a frame, if that is what it holds."""
    size = IP_HEADER.get(frame[12:ETHERNET_HEADER])
    if size is None:
        return None
    ip, rest = frame[ETHERNET_HEADER:][:size], frame[ETHERNET_HEADER + size :]
    protocol = ip[9] if size == 20 else ip[6]
    if protocol != UDP or int.from_bytes(rest[2:4]) != ROCE_PORT:
        return None
    return Packet(sender, ip, rest[:8], rest[8 : int.from_bytes(rest[4:6])])


def loopback_pair():
    with socket.create_server(("127.0.0.1", 0)) as server:
        pair = socket.create_connection(server.getsockname()), server.accept()[0]
    for end in pair:
        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return pair


class Cable:
    """Give plugs[0] and plugs[1] to rxe-vm's --eth0-fd, then close them."""

    def __init__(self):
        self.plugs, inner = zip(loopback_pair(), loopback_pair(), strict=True)
        self.reset()
        for sender in (0, 1):
            ends = (sender, inner[sender], inner[1 - sender])
            threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def reset(self, loss=0.0):
        """Forget what was seen, and lose this share of each side's connected traffic."""
        self.packets = []
        self.lost = []
        self._loss = loss
        self._dice = [random.Random(sender) for sender in (0, 1)]

    def _carry(self, sender, source, sink):
        # QEMU puts a 32-bit length before each frame.
        with source.makefile("rb") as stream, suppress(ConnectionError):
            while length := stream.read(4):
                frame = stream.read(int.from_bytes(length))
                if packet := parse(sender, frame):
                    self.packets.append(packet)
                    # The connection manager takes seconds to repeat a datagram.
                    if packet.opcode not in UD_OPCODES and self._dice[sender].random() < self._loss:
                        self.lost.append(packet)
                        continue
                sink.sendall(length + frame)
