#!/bin/bash
# Usage: provide.sh find|install
# Gives the GitHub Action a ptxtrack where the PATH has none. `find` names a folder and its cache
# key; `install` fills that folder unless the cache has, and puts it on the PATH.
set -euo pipefail

source=$(cd "$(dirname "$0")/../.." && pwd)
folder=$RUNNER_TEMP/ptxtrack
archive=ptxtrack-linux-$(uname -m).tar.gz

# A program that is built here runs only where the C library is as new.
cache_key() {
    local digest
    digest=$(cd "$source" && find configure.ac Makefile.am cli lib packaging schema scripts web \
        \( -name node_modules -o -name dist \) -prune -o -type f -print0 | LC_ALL=C sort -z |
        xargs -0 sha256sum | sha256sum)
    echo "ptxtrack-$(uname -m)-$(getconf GNU_LIBC_VERSION | tr ' ' -)-${digest:0:16}"
}

# The runner unpacks an action into _actions/OWNER/REPOSITORY/REF.
download_release() {
    [[ $source =~ /_actions/([^/]+/[^/]+)/(v[0-9][^/]*)$ ]] || return
    local release=$GITHUB_SERVER_URL/${BASH_REMATCH[1]}/releases/download/${BASH_REMATCH[2]} file
    for file in SHA256SUMS "$archive"; do
        curl --silent --fail --location --retry 2 --output "$1/$file" "$release/$file" || return
    done
    local digest
    digest=$(sha256sum <"$1/$archive")
    if ! grep -qx "${digest%% *} [ *]$archive" "$1/SHA256SUMS"; then
        echo "::error::$archive does not have the checksum that the release's SHA256SUMS gives"
        exit 2
    fi
}

install_program() {
    local work
    work=$(mktemp -d)
    if ! download_release "$work"; then
        echo "Building ptxtrack, which later jobs get from the cache" >&2
        PTXTRACK_BUILD=$work "$source/scripts/build-archive" --this-system
    fi
    mkdir -p "$folder"
    tar --extract --file "$work/$archive" --strip-components 1 --directory "$folder"
    rm -rf "$work"
}

case $1 in
find)
    "$source/scripts/install-needs" action
    command -v ptxtrack >/dev/null ||
        printf 'folder=%s\nkey=%s\n' "$folder" "$(cache_key)" >>"$GITHUB_OUTPUT"
    ;;
install)
    [[ -x $folder/bin/ptxtrack ]] || install_program
    "$folder/bin/ptxtrack" --version
    echo "$folder/bin" >>"$GITHUB_PATH"
    ;;
esac
