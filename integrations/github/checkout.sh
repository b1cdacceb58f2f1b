# shellcheck shell=bash disable=SC2154 # report.sh sets $work and $paths.
# Sourced by report.sh: finds the checkout and its policy, and lets git use it. All settings are for
# this process alone, as a self-hosted runner keeps its home folder for other jobs.

# Usage: folder_above PATH NAME. Prints the nearest folder at or above PATH that holds NAME, looking
# no higher than the top of a checkout or the workspace.
folder_above() {
    local folder workspace
    folder=$(realpath -m -- "$1")
    workspace=$(realpath -- "${GITHUB_WORKSPACE:-/}")
    until [[ -e $folder/$2 || -L $folder/$2 ]]; do
        [[ ! -e $folder/.git && $folder != "$workspace" && $folder != / ]] || return 1
        folder=$(dirname "$folder")
    done
    echo "$folder"
}

# Goes to the policy that is over the build, or else to the checkout, and adjusts $paths.
enter_checkout() {
    local folder=$PWD found i
    if found=$(folder_above . .ptxtrack); then
        return
    elif found=$(folder_above "${paths[0]:-.}" .ptxtrack); then
        folder=$found
    elif found=$(folder_above . .git); then
        return
    else
        mapfile -t found < <(find "$PWD" -maxdepth 4 -type d -exec test -e '{}/.git' \; -print -prune)
        ((${#found[@]} < 2)) || refuse "there are several checkouts: name one as 'working-directory'"
        folder=${found[0]:-$PWD}
    fi
    for i in "${!paths[@]}"; do
        paths[i]=$(realpath -m --relative-to="$folder" -- "${paths[i]}")
    done
    cd "$folder" || exit 2
}

# In a container the checkout belongs to another user, and git would refuse to read it. Older
# versions take safe.directory only from a global file, so this one stands in front of the user's.
trust_checkout() {
    local top file
    top=$(folder_above . .git) || return 0
    ! git rev-parse >/dev/null 2>&1 || return 0
    for file in "${XDG_CONFIG_HOME:-$HOME/.config}/git/config" "${GIT_CONFIG_GLOBAL:-$HOME/.gitconfig}"; do
        git config --file "$work/gitconfig" --add include.path "$file"
    done
    git config --file "$work/gitconfig" safe.directory "$top"
    export GIT_CONFIG_GLOBAL=$work/gitconfig
}

# A build that is judged without its budgets would pass in silence.
require_policy() {
    local top policy
    if ! top=$(folder_above . .git); then
        [[ -e .ptxtrack ]] || refuse "there is no checkout here, so the repository's policy is" \
            "unknown: run actions/checkout first, with git installed, and give its 'path' as" \
            "'working-directory'"
        return 0
    fi
    git rev-parse HEAD >/dev/null || refuse "git cannot read the checkout"
    while IFS= read -r -d '' policy; do
        if [[ $(pwd -P)/ == "$top/${policy%.ptxtrack}"* ]]; then
            [[ -e $top/$policy ]] || refuse "the checkout lacks $policy: add it to 'sparse-checkout'"
        elif [[ ! ${INPUT_WORKING_DIRECTORY:-} ]] && ! folder_above . .ptxtrack >/dev/null; then
            refuse "the policy $policy would not apply: give its folder as 'working-directory'," \
                "or the checkout's own to do without"
        fi
    done < <(git -C "$top" ls-tree -rz --name-only HEAD | grep -zE '(^|/)\.ptxtrack$')
}

# After `persist-credentials: false`. The host refuses a second Authorization header.
give_git_the_token() {
    local host=${GITHUB_SERVER_URL:-}/ count=${GIT_CONFIG_COUNT:-0} origin credentials
    origin=$(git config remote.origin.url) || return 0
    [[ ${INPUT_GITHUB_TOKEN:-} && ${GITHUB_SERVER_URL:-} && $origin == "$host"* ]] || return 0
    [[ ! $(git config --get-urlmatch http.extraheader "$origin") =~ ^[Aa][Uu][Tt][Hh] ]] || return 0
    credentials=$(printf 'x-access-token:%s' "$INPUT_GITHUB_TOKEN" | base64 --wrap=0)
    export GIT_CONFIG_COUNT=$((count + 1)) "GIT_CONFIG_KEY_$count=http.$host.extraheader" \
        "GIT_CONFIG_VALUE_$count=Authorization: Basic $credentials"
}
