# SPDX-License-Identifier: GPL-2.0
name: rxe-vm
description: Run a command in a guest whose software RDMA devices have the limits of real adapters

inputs:
  run:
    description: The command, for bash -e -o pipefail in the guest. It starts in the workspace.
    required: true
  profiles:
    description: Built-in profiles and profile files, separated by commas, or all
    default: rxe
  shard:
    description: I/N, to run only every Nth profile
    default: 1/1
  setup:
    description: A script that installs what the command needs in the guest. Its result is cached.
    default: ''
  options:
    description: Further options of rxe-vm run. Quotes group words; nothing is expanded.
    default: ''
  results:
    description: The folder for junit.xml, and each profile's console and reports
    default: rxe-results
  cache-key:
    description: Change it to build the guest afresh, with Debian's latest kernel and packages
    default: ''

runs:
  using: composite
  steps:
    - id: key
      shell: bash
      env:
        INPUTS: ${{ inputs.options }} ${{ inputs.cache-key }}
        SETUP: ${{ inputs.setup }}
      run: |
        {
          echo "$INPUTS"
          cat -- "$GITHUB_ACTION_PATH"/tools/rxe_vm/data/* ${SETUP:+"$SETUP"}
        } | sha256sum | sed 's/^/key=rxe-vm-/; s/ .*//' >>"$GITHUB_OUTPUT"

    - id: cache
      uses: actions/cache/restore@v4
      with:
        key: ${{ steps.key.outputs.key }}
        path: ${{ runner.temp }}/${{ steps.key.outputs.key }}.tar

    - shell: bash
      env:
        KEY: ${{ steps.key.outputs.key }}
        RUN: ${{ inputs.run }}
        PROFILES: ${{ inputs.profiles }}
        SHARD: ${{ inputs.shard }}
        SETUP: ${{ inputs.setup }}
        OPTIONS: ${{ inputs.options }}
        RESULTS: ${{ inputs.results }}
      run: |
        if [ "$RUNNER_ENVIRONMENT" = github-hosted ] && [ -e /dev/kvm ]; then
          sudo chmod a+rw /dev/kvm
        fi
        xargs --no-run-if-empty printf '%s\0' <<<"$OPTIONS" >"$RUNNER_TEMP/rxe-vm-options"
        mapfile -d '' options <"$RUNNER_TEMP/rxe-vm-options"
        status=0
        "$GITHUB_ACTION_PATH/tools/rxe-vm-ci" "$RUNNER_TEMP/$KEY.tar" \
          --profile="$PROFILES" --shard="$SHARD" --results="$RESULTS" ${SETUP:+"--setup=$SETUP"} \
          "${options[@]}" -- bash -e -o pipefail -c "$RUN" || status=$?
        if [ -e "$RESULTS/summary.txt" ]; then
          sed 's/^/    /' -- "$RESULTS/summary.txt" >>"$GITHUB_STEP_SUMMARY"
        fi
        exit "$status"

    - if: ${{ !cancelled() && steps.cache.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.key.outputs.key }}
        path: ${{ runner.temp }}/${{ steps.key.outputs.key }}.tar
