# workflow.yml, with the history published on GitHub Pages. Set the repository's Pages source to
# "GitHub Actions". A deployment replaces the whole Pages site.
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
      site: ${{ steps.site.outcome }}
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends git cmake
      - uses: actions/checkout@v4
        with:
          fetch-depth: 100
          persist-credentials: false
      - run: cmake -B build && cmake --build build --parallel "$(nproc)"
      - uses: OWNER/ptxtrack@v0.3.0
        with:
          site: public
      # A regression fails the step above, and is what the site should show.
      - id: site
        if: ${{ !cancelled() && hashFiles('public/index.html') != '' && github.event_name == 'push' }}
        uses: actions/upload-pages-artifact@v3
        with:
          path: public
  publish:
    needs: kernels
    if: ${{ !cancelled() && needs.kernels.outputs.site == 'success' }}
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4
