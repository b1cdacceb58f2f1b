# shellcheck shell=sh
# Sourced by the scripts beside it. Sets $root and $build, and changes to $root.

root=$(cd "$(dirname "$0")/.." && pwd)
build=$(realpath -m "${PTXTRACK_BUILD:-$root/build}")
export PTXTRACK_BUILD="$build"
cd "$root" || exit

# What conda_install brought is used ahead of the system's.
PATH="$root/build-tools/node/bin:$PATH"

# Debian's ccache keeps links named after the compilers here.
[ ! -d /usr/lib/ccache ] || export CC="${CC:-/usr/lib/ccache/gcc}"
# So that another checkout finds what this one compiled.
export CCACHE_BASEDIR="${CCACHE_BASEDIR:-$root}" CCACHE_NOHASHDIR=1
# The compiler lists the headers anyway, so ccache need not preprocess each file first.
export CCACHE_DEPEND=1

# Usage: conda_install NAME [FLAG...] PACKAGE. Fails if there is no conda client.
conda_install() {
    conda_prefix=$root/build-tools/$1
    shift
    for conda_client in micromamba mamba conda; do
        if command -v "$conda_client" >/dev/null; then
            echo "Installing from conda-forge into $conda_prefix: $*" >&2
            "$conda_client" create --quiet --yes --prefix "$conda_prefix" --override-channels \
                --channel conda-forge "$@" >&2
            return
        fi
    done
    return 1
}

# The browser tests and the linters need Node.js 18, which Ubuntu 22.04 does not have.
node_is_recent() {
    node -e 'process.exit(parseInt(process.versions.node) < 18 ? 1 : 0)' 2>/dev/null
}

require_recent_node() {
    node_is_recent || { conda_install node nodejs=20 && hash -r && node_is_recent; }
}

has_daemon() {
    grep -q '^MHD_LIBS = .' "$build/Makefile"
}

# Usage: changed_files PATHSPEC...
# Those that differ from the upstream branch or, with no commit ahead of it, from the commit before.
changed_files() {
    base=$(git merge-base HEAD '@{upstream}' 2>/dev/null || git merge-base HEAD origin/main 2>/dev/null ||
        git rev-parse HEAD)
    [ "$base" != "$(git rev-parse HEAD)" ] || base=HEAD~1
    git diff --name-only --diff-filter=d "$base" -- "$@" 2>/dev/null || git ls-files "$@"
}
