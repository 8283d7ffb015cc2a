#!/bin/sh -e
# SPDX-License-Identifier: GPL-2.0
# For rxe-vm's --setup: what this project needs beyond the guest's compiler.

apt-get update
apt-get install --yes librdmacm-dev libxxhash-dev
