#!/bin/bash
# The body of the GitHub Action: stores the build, judges it, and publishes the report.
set -euo pipefail

refuse() {
    echo "::error::$*"
    echo "verdict=error" >>"$GITHUB_OUTPUT"
    exit 2
}

for tool in ptxtrack curl jq git; do
    command -v "$tool" >/dev/null || refuse "$tool is not on the PATH"
done
# Any other word would turn the check off unnoticed.
for name in CHECK COMMENT ALLOW_FIRST; do
    switch=INPUT_$name
    declare "$switch=${!switch,,}"
    [[ ${!switch} =~ ^(true|false|)$ ]] ||
        refuse "'$(tr A-Z_ a-z- <<<"$name")' must be true or false, not '${!switch}'"
done
# An expression that names nothing gives an empty input, not the default.
: "${INPUT_CHECK:=true}"
export PTXTRACK_SERVER=${INPUT_SERVER:-${PTXTRACK_SERVER:-}}
export PTXTRACK_TOKEN=${INPUT_TOKEN:-${PTXTRACK_TOKEN:-}}
if [[ ! $PTXTRACK_SERVER ]]; then
    [[ ! $PTXTRACK_TOKEN ]] || refuse "there is a 'token' but no 'server'"
    export PTXTRACK_STORE_BRANCH=${INPUT_STORE_BRANCH:-ptxtrack}
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# shellcheck source=integrations/github/checkout.sh
. "$(dirname "$0")/checkout.sh"

cd -- "${INPUT_WORKING_DIRECTORY:-.}" || refuse "'working-directory' names no folder"
mapfile -t paths < <(sed 's/^\s*//; s/\s*$//; /^$/d' <<<"$INPUT_PATH")
site=${INPUT_SITE:+$(realpath -ms -- "$INPUT_SITE")}
changed_kernels=${INPUT_CHANGED_KERNELS:+$(realpath -ms -- "$INPUT_CHANGED_KERNELS")}
if [[ $changed_kernels ]]; then
    { mkdir -p "${changed_kernels%/*}/" && : >"$changed_kernels"; } ||
        refuse "cannot write the file that 'changed-kernels' names"
fi
[[ ${INPUT_WORKING_DIRECTORY:-} ]] || enter_checkout
trust_checkout
require_policy
if [[ ${GITHUB_EVENT_NAME:-} == pull_request_target && $(git rev-parse HEAD) == "$GITHUB_SHA" ]]; then
    refuse "pull_request_target checks out the target branch, which would always pass: use pull_request"
fi
[[ $PTXTRACK_SERVER ]] || give_git_the_token

event() { jq -r "$1 // empty" "$GITHUB_EVENT_PATH"; }
request=$(event .pull_request.number)
from_fork=
[[ ! $request || $(event .pull_request.head.repo.full_name) == "$GITHUB_REPOSITORY" ]] || from_fork=yes
# What is not merged yet stays out of a store branch, and GitHub gives a fork no secrets.
unstored=
[[ ! $request$(event .merge_group.head_sha) || $PTXTRACK_TOKEN ]] || unstored=yes
# Shards that are not stored cannot meet, so each job judges its own.
own_shard=${unstored:+$INPUT_SHARD}
[[ ! $own_shard ]] || INPUT_CHECK=true
# A fork that finds no history may be looking in the wrong place, as it does not get `vars`.
first_by_default=
[[ $INPUT_ALLOW_FIRST || $PTXTRACK_SERVER || $from_fork ]] || first_by_default=yes

project=(${INPUT_PROJECT:+"--project=$INPUT_PROJECT"})
build=("${project[@]}" "--variant=${INPUT_VARIANT:-default}")
# One comment for each project and variant, and for each shard that is judged alone.
marker="<!-- ptxtrack $(jq -rn '$ARGS.positional | map(@uri) | join(" ")' --args \
    "project:$INPUT_PROJECT" "variant:$INPUT_VARIANT" ${own_shard:+"shard:$own_shard"}) -->"

check=(check "${build[@]}")
[[ $INPUT_ALLOW_FIRST != true && ! $first_by_default ]] || check+=(--allow-first)
if [[ $unstored ]]; then
    check+=(${own_shard:+--partial} "${paths[@]}")
else
    check+=("--wait=$INPUT_WAIT")
fi

store_and_judge() {
    if [[ ! $unstored ]]; then
        ptxtrack ingest --retry "${build[@]}" ${INPUT_SHARD:+"--shard=$INPUT_SHARD"} \
            ${INPUT_SHARDS:+"--shards=$INPUT_SHARDS"} "${paths[@]}" >&2 || return
    fi
    [[ $INPUT_CHECK != true ]] || ptxtrack "${check[@]}" --format=markdown
}

# Whether the push or pull request leaves the workflows as they were, so that they have run before.
workflow_is_not_new() {
    local base
    base=$(event '.pull_request.base.sha // .merge_group.base_sha // .before')
    [[ $base == *[^0]* ]] && git rev-parse --verify --quiet HEAD:.github >/dev/null || return
    git cat-file -e "$base" || git fetch --quiet --no-tags --depth=1 origin "$base" || return
    git diff --quiet "$base" HEAD -- :/.github
} 2>/dev/null

# A list that could not be made must not pass for an empty one.
list_changed_kernels() {
    local listed=0 changed=true
    ptxtrack "${check[@]}" --format=kernels >"$changed_kernels" || listed=$?
    [[ -s $changed_kernels || $listed != "$status" ]] || changed=false
    echo "code-changed=$changed" >>"$GITHUB_OUTPUT"
}

# The token goes through a pipe, as arguments can be seen by other users.
github() {
    local method=$1 url=$2
    shift 2
    curl --silent --show-error --fail --max-time 60 --request "$method" \
        --header @<(echo "Authorization: Bearer $INPUT_GITHUB_TOKEN") \
        --header "Accept: application/vnd.github+json" \
        "$@" "$url"
}

# Only GraphQL tells a job's or an app's token who it is.
token_user() {
    github POST "${GITHUB_GRAPHQL_URL:-$GITHUB_API_URL/graphql}" --data '{"query": "{viewer {login}}"}' |
        jq --exit-status --raw-output .data.viewer.login
}

# Anyone can post the marker, and could then rewrite a verdict that was put into their comment.
find_comment() {
    local page=1 comments found user
    user=$(token_user) || user='github-actions[bot]'
    while true; do
        comments=$(github GET "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues/$request/comments?per_page=100&page=$page") || return
        found=$(jq --arg marker "$marker" --arg user "$user" '
            map(select(.user.login == $user and (.body // "" | startswith($marker))))[0].id // empty
        ' <<<"$comments") || return
        if [[ $found ]] || (($(jq length <<<"$comments") < 100)); then
            echo "$found"
            return
        fi
        page=$((page + 1))
    done
}

keep_comment() {
    local id
    id=$(find_comment) || return
    jq --raw-input --slurp --arg marker "$marker" '{body: ($marker + "\n" + .)[:65536]}' \
        "$work/report.md" >"$work/comment.json"
    local body=(--header "Content-Type: application/json" --data-binary "@$work/comment.json")
    if [[ $id ]]; then
        github PATCH "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues/comments/$id" "${body[@]}"
    else
        github POST "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues/$request/comments" "${body[@]}"
    fi >/dev/null
}

# A runner that is thrown away has no copy of the history by which ptxtrack could tell.
if [[ $first_by_default && ! $unstored ]]; then
    found=0
    git ls-remote --exit-code "${PTXTRACK_STORE_REMOTE:-origin}" "refs/heads/$PTXTRACK_STORE_BRANCH" \
        >/dev/null 2>&1 || found=$?
    if ((found == 2)) && workflow_is_not_new; then
        refuse "there is no branch $PTXTRACK_STORE_BRANCH, though this workflow is not new. If it was" \
            "deleted, 'ptxtrack builds --store-branch $PTXTRACK_STORE_BRANCH' offers to restore it in" \
            "any clone that has it. To start a new history, set 'allow-first: true' for one push."
    fi
fi

status=0
store_and_judge >"$work/report.md" 2>"$work/messages" || status=$?
# Where pushes never store a build, every pull request would pass as the first.
if [[ $unstored && $first_by_default && $status == 0 ]] &&
    grep -q 'has no baseline' "$work/report.md" && workflow_is_not_new; then
    status=2
    echo "The target branch has this workflow, but no stored build of this project and variant." \
        "Run the workflow on pushes to that branch too, or set 'allow-first: true'." >>"$work/messages"
fi
if [[ $from_fork && ! $PTXTRACK_SERVER && $status == 2 ]]; then
    echo "If the history is on a server, write its URL into the workflow: a fork gets no 'vars'." \
        >>"$work/messages"
fi
cat "$work/messages" >&2
if grep -q 'a new history starts' "$work/messages"; then
    echo "::warning::ptxtrack made its store branch. If there was one, it was deleted: restore it."
fi
site_status=0
if [[ $site && ! $request && $status != 2 ]]; then
    ptxtrack site "${project[@]}" "--output=$site" || site_status=$?
    ((site_status == 0)) || echo "::error::ptxtrack could not write the site"
fi
[[ $INPUT_CHECK == true ]] || exit $((status ? status : site_status))

case $status in
0) verdict=pass ;;
1) verdict=fail ;;
*)
    # An earlier run's pass must not stay on the pull request.
    verdict=error
    { printf '### ptxtrack: no verdict\n\n' && tail -n 20 "$work/messages" | sed 's/^/    /'; } \
        >"$work/report.md"
    ;;
esac
if [[ $own_shard ]]; then
    printf '\nThis covers one shard alone; the other shards are judged by their own jobs.\n' \
        >>"$work/report.md"
fi
echo "verdict=$verdict" >>"$GITHUB_OUTPUT"
[[ ! $changed_kernels || $verdict == error ]] || list_changed_kernels
cat "$work/report.md" >>"$GITHUB_STEP_SUMMARY"

# A fork's GITHUB_TOKEN cannot write.
if [[ $request && $INPUT_COMMENT == true && ! $from_fork ]]; then
    keep_comment || echo "::warning::cannot comment: give the job 'pull-requests: write'"
fi
[[ $verdict == pass ]] || echo "::error::ptxtrack: $verdict; see the job's summary"
exit $((status ? status : site_status))
