# SPDX-License-Identifier: GPL-2.0
# For a project that has rxe-caps as a submodule in rxe-caps/. The runner must be privileged.

.rxe-vm:
  image: debian:13
  variables:
    GIT_SUBMODULE_STRATEGY: normal
    RXE_VM_CACHE: /var/cache/rxe-vm
  cache:
    key:
      prefix: rxe-vm
      files: [setup.sh]
    paths: [.rxe-vm.tar]
    when: always
  artifacts:
    when: always
    paths: [rxe-results]
    reports:
      junit: rxe-results/junit.xml

rdma:
  extends: .rxe-vm
  parallel: 2
  script:
    - >-
      rxe-caps/tools/rxe-vm-ci .rxe-vm.tar
      --profile mlx5,mlx4,cxgb4,minimal --shard "${CI_NODE_INDEX:-1}/$CI_NODE_TOTAL"
      --setup setup.sh --timeout 300 --results rxe-results
      -- ./test.sh
