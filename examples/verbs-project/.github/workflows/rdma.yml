# SPDX-License-Identifier: GPL-2.0
# For a project that has rxe-caps as a submodule in rxe-caps/.
name: RDMA
on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: ./rxe-caps
        with:
          run: ./test.sh
          profiles: mlx5,mlx4,cxgb4,minimal
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}
          setup: setup.sh
          options: --timeout 300
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: rxe-results-${{ matrix.shard }}
          path: rxe-results
