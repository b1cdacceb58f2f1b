# A job for .gitlab-ci.yml, on an image with nvcc, git and ptxtrack. The history goes into the
# branch `ptxtrack`: allow the job token to push (Settings, CI/CD, Job token permissions).
#
# For a server, write its URL below, since a fork's pipeline gets no project variables, and set
# PTXTRACK_TOKEN as a masked variable. A merge request without the token is judged but not stored,
# if the server has --public-read.
kernels:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_DEPTH: "100"
    PTXTRACK_STORE_BRANCH: ptxtrack
    # PTXTRACK_SERVER: https://ptxtrack.example.com
  script:
    - cmake -B build
    - cmake --build build --parallel "$(nproc)"
    - |
      # A fork's pipeline runs in the fork, and the history is in the project that it asks to join.
      if [ "${CI_MERGE_REQUEST_PROJECT_ID:-$CI_PROJECT_ID}" != "$CI_PROJECT_ID" ]; then
        export PTXTRACK_STORE_REMOTE="$CI_MERGE_REQUEST_PROJECT_URL.git"
        export PTXTRACK_PROJECT="${PTXTRACK_PROJECT:-${CI_MERGE_REQUEST_PROJECT_PATH##*/}}"
        set --
      else
        set -- --allow-first
      fi
      if [ -n "$CI_MERGE_REQUEST_IID" ] && [ -z "$PTXTRACK_TOKEN" ]; then
        # With `parallel`, each job judges the kernels that it built.
        set -- "$@" ${CI_NODE_INDEX:+--partial} build
      else
        ptxtrack ingest --retry ${CI_NODE_INDEX:+--shard "$CI_NODE_INDEX" --shards "$CI_NODE_TOTAL"} build
        set -- "$@" ${CI_NODE_INDEX:+--wait 1800}
      fi
    - ptxtrack check --format junit "$@" >ptxtrack.xml || true
    - |
      if [ -n "$CHANGED_KERNELS" ]; then
        mkdir -p "$CHANGED_KERNELS"
        ptxtrack check --format kernels "$@" >"$CHANGED_KERNELS/$CI_JOB_ID" || true
      fi
    - ptxtrack check "$@"
  after_script:
    - if [ -z "$CI_MERGE_REQUEST_IID" ]; then ptxtrack site --output kernel-history; fi
  artifacts:
    when: always
    paths: [kernel-history/, changed-kernels/]
    reports:
      junit: ptxtrack.xml
