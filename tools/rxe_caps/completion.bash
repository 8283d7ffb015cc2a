# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
complete -o default -W resolve rxe-caps
