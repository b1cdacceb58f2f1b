# workflow.yml, with a job that times a pull request on a GPU, only if a kernel's code changed. It
# needs a runner of yours with nvcc and ptxtrack, and your own program in place of `benchmark`.
name: Kernels
on:
  push:
    branches: [main]
  pull_request:
jobs:
  kernels:
    runs-on: ubuntu-latest
    container: nvidia/cuda:13.0.0-devel-ubuntu24.04
    permissions:
      contents: write
      pull-requests: write
    outputs:
      code-changed: ${{ steps.ptxtrack.outputs.code-changed }}
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends git cmake
      - uses: actions/checkout@v4
        with:
          fetch-depth: 100
          persist-credentials: false
      - run: cmake -B build && cmake --build build --parallel "$(nproc)"
      - id: ptxtrack
        uses: OWNER/ptxtrack@v0.3.0
        with:
          changed-kernels: changed-kernels.txt
  measure:
    needs: kernels
    # A fork's code stays off your own machine.
    if: >-
      !cancelled() && needs.kernels.outputs.code-changed == 'true' &&
      github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted, gpu]
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: old
          persist-credentials: false
      - run: cmake -S old -B old/build && cmake --build old/build --parallel "$(nproc)"
      - run: cmake -B build && cmake --build build --parallel "$(nproc)"
      - run: ptxtrack measure --format markdown old/build/benchmark build/benchmark >>"$GITHUB_STEP_SUMMARY"
