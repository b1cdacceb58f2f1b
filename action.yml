name: ptxtrack
description: Store a CUDA build's kernel resource usage and judge it against its baseline
inputs:
  path:
    description: Build folders, libraries or logs, one on each line
    default: build
  working-directory:
    description: >-
      The folder in the checkout where the .ptxtrack policy applies; other paths are relative to it.
      By default they are relative to the workspace, and the checkout is looked for.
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
      comes from a fork, or the workflow is not new and should have stored one.
  changed-kernels:
    description: A file to write the names of new and changed kernels into; sets `code-changed`
  comment:
    description: Whether to keep a comment on the pull request
    default: "true"
  github-token:
    description: For the comment, and for the store branch if the checkout kept no credentials
    default: ${{ github.token }}
outputs:
  verdict:
    description: pass (warnings included), fail or error; empty if the build was not judged
    value: ${{ steps.report.outputs.verdict }}
  code-changed:
    description: With `changed-kernels`, true unless every kernel's code is known to be the same
    value: ${{ steps.report.outputs.code-changed }}
runs:
  using: composite
  steps:
    - id: find
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/integrations/github/provide.sh" find
    - id: cache
      if: steps.find.outputs.key != ''
      uses: actions/cache/restore@0057852bfaa89a56745cba8c7296529d2fc39830 # v4.3.0
      with:
        path: ${{ steps.find.outputs.folder }}
        key: ${{ steps.find.outputs.key }}
    - if: steps.find.outputs.key != ''
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/integrations/github/provide.sh" install
    # Saved now, since a job that fails its check saves nothing at its end.
    - if: steps.find.outputs.key != '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@0057852bfaa89a56745cba8c7296529d2fc39830 # v4.3.0
      with:
        path: ${{ steps.find.outputs.folder }}
        key: ${{ steps.find.outputs.key }}
    - id: report
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/integrations/github/report.sh"
      env:
        INPUT_STORE_BRANCH: ${{ inputs.store-branch }}
        INPUT_SITE: ${{ inputs.site }}
        INPUT_SERVER: ${{ inputs.server }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_CHANGED_KERNELS: ${{ inputs.changed-kernels }}
        INPUT_PROJECT: ${{ inputs.project }}
        INPUT_VARIANT: ${{ inputs.variant }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_SHARDS: ${{ inputs.shards }}
        INPUT_WAIT: ${{ inputs.wait }}
        INPUT_CHECK: ${{ inputs.check }}
        INPUT_ALLOW_FIRST: ${{ inputs.allow-first }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
