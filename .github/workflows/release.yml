# Pushing a tag such as v0.3.0 builds every package, and attaches them to a release.
name: Release
on:
  push:
    tags: ["v[0-9]*"]
permissions:
  contents: write
jobs:
  release:
    # The Debian package needs this system's libraries or later ones, so it is the oldest supported.
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: scripts/build-release "$GITHUB_REF_NAME"
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: >-
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag
          --title "ptxtrack ${GITHUB_REF_NAME#v}" --notes-file build/release-notes.md build/release/*
