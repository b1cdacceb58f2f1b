name: ptxtrack
description: Store a CUDA build's kernel resource usage and judge it against its baseline
inputs:
  path:
    description: Build folders, libraries or logs, one on each line
    default: build
  store-branch:
    description: The branch that keeps the history; a push needs 'contents' write access
    default: ptxtrack
  server:
    description: The URL of a ptxtrackd to use instead. Write it out, as forks get no `vars`.
  token:
    description: A write token for the server. A pull request without one is judged but not stored.
  site:
    description: A folder to write the history's static site into, except in pull requests
  project:
    description: The project's name, if not the repository's
  variant:
    description: The build configuration
  shard:
    description: This job's name, where several jobs add to one build
  shards:
    description: How many jobs add to the build
  wait:
    description: Seconds to wait for the other shards
    default: "0"
  check:
    description: Whether to judge the build. A shard that is not stored is always judged.
    default: "true"
  allow-first:
    description: >-
      Whether the first build of a variant passes. By default it does with a store branch, unless it
      comes from a fork.
  comment:
    description: Whether to keep a comment on the pull request
    default: "true"
  github-token:
    description: For the comment; needs write access to pull requests
    default: ${{ github.token }}
outputs:
  verdict:
    description: pass (warnings included), fail or error; empty if the build was not judged
    value: ${{ steps.report.outputs.verdict }}
# integrations/github/action.yml links here, for workflows that name that folder.
runs:
  using: composite
  steps:
    - id: find
      shell: bash
      run: bash "${GITHUB_ACTION_PATH%/integrations/github}/integrations/github/provide.sh" find
    - id: cache
      if: steps.find.outputs.key != ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.find.outputs.folder }}
        key: ${{ steps.find.outputs.key }}
    - if: steps.find.outputs.key != ''
      shell: bash
      run: bash "${GITHUB_ACTION_PATH%/integrations/github}/integrations/github/provide.sh" install
    # Saved now, since a job that fails its check saves nothing at its end.
    - if: steps.find.outputs.key != '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.find.outputs.folder }}
        key: ${{ steps.find.outputs.key }}
    - id: report
      shell: bash
      run: bash "${GITHUB_ACTION_PATH%/integrations/github}/integrations/github/report.sh"
      env:
        INPUT_STORE_BRANCH: ${{ inputs.store-branch }}
        INPUT_SITE: ${{ inputs.site }}
        PTXTRACK_SERVER: ${{ inputs.server }}
        PTXTRACK_TOKEN: ${{ inputs.token }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_PROJECT: ${{ inputs.project }}
        INPUT_VARIANT: ${{ inputs.variant }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_SHARDS: ${{ inputs.shards }}
        INPUT_WAIT: ${{ inputs.wait }}
        INPUT_CHECK: ${{ inputs.check }}
        INPUT_ALLOW_FIRST: ${{ inputs.allow-first }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
