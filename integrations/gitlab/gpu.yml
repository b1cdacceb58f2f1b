# Goes with gitlab-ci.yml: times a merge request on a GPU, only if a kernel's code changed. It needs
# a runner with the tag `gpu`, and your own program in place of `benchmark`.
variables:
  CHANGED_KERNELS: changed-kernels
measure:
  needs: [kernels]
  tags: [gpu]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      when: always
  script:
    # A rule cannot read what an earlier job found, so the job starts, and ends here.
    - if ! grep -rqs . "$CHANGED_KERNELS"; then echo "No kernel's code changed."; exit 0; fi
    - git fetch --depth 1 origin "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
    - rm -rf old && git worktree prune && git worktree add --detach old FETCH_HEAD
    - cmake -S old -B old/build && cmake --build old/build --parallel "$(nproc)"
    - cmake -B build && cmake --build build --parallel "$(nproc)"
    - ptxtrack measure old/build/benchmark build/benchmark
