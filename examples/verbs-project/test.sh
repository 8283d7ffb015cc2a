#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs in a guest of rxe-vm, with one guest or two. Arguments go to the client.
set -euo pipefail

make --silent
rxe-peer ./scatter-read serve "$RXE_PEER_ADDR" | {
	read -r _listening
	./scatter-read fetch "$RXE_PEER_ADDR" "$RXE_ADDR" "$@"
}
