# shellcheck shell=sh
# Sourced by the scripts that try an installation. They set $root, and $scratch to an empty folder.
# shellcheck disable=SC2154

# Usage: check_cli PREFIX
check_cli() (
    cd "$scratch" || exit
    "$1/bin/ptxtrack" ingest --db "$1.db" --project plume --commit first --branch main \
        - <"$root/examples/logs/01-smoke.log"
    "$1/bin/ptxtrack" history --db "$1.db" --project plume advect | grep advect
    ls "$1"/share/man/man1/ptxtrack.1* "$1/share/bash-completion/completions/ptxtrack" \
        "$1"/share/zsh/*/_ptxtrack "$1/share/doc/ptxtrack/"NOTICE* \
        "$1/share/doc/ptxtrack/integrations/github/workflow.yml"
    "$1/share/doc/ptxtrack/examples/replay" "$(mktemp -d "$scratch/replay.XXXXXX")/plume"
)

# Usage: check_daemon PREFIX, after check_cli
check_daemon() (
    cd "$scratch" || exit
    mkfifo "$1.ready"
    "$1/bin/ptxtrackd" --db "$1.db" --listen 127.0.0.1:0 --quiet >"$1.ready" &
    daemon=$!
    trap 'kill "$daemon"; wait "$daemon"' EXIT
    read -r _ _ url <"$1.ready"
    curl --fail --silent --show-error --noproxy '*' "$url/api/v1/projects" | grep plume
    curl --fail --silent --show-error --noproxy '*' "$url/" | grep -c app.js
    ls "$1"/share/man/man8/ptxtrackd.8*
)
