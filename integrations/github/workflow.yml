# An example for .github/workflows/. Put in the owner and the release of the ptxtrack that you use.
# The history goes into the branch `ptxtrack`, and its page into an artifact of each run on main.
name: Kernels
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: write
  pull-requests: write
jobs:
  kernels:
    runs-on: ubuntu-latest # no GPU is needed
    container: nvidia/cuda:13.0.0-devel-ubuntu24.04
    steps:
      # Without git, the checkout would be no repository.
      - run: apt-get update && apt-get install --yes --no-install-recommends git cmake
      - uses: actions/checkout@v4
        with:
          fetch-depth: 100
          persist-credentials: false # so the build cannot push
      - run: cmake -B build && cmake --build build --parallel "$(nproc)"
      - uses: OWNER/ptxtrack@v0.3.0
        with:
          path: build
          site: kernel-history
      - if: ${{ !cancelled() && github.event_name == 'push' }}
        uses: actions/upload-artifact@v4
        with:
          name: kernel-history
          path: kernel-history
