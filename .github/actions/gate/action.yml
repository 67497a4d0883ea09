name: Mutation gate
description: Fails a change that lets a planted defect slip through, and says why in one comment on the pull request.

inputs:
  working-directory:
    description: The folder in which `mutate` runs.
    default: .
  config:
    description: The config, from the working directory. By default it is the nearest `mutants.toml`.
    default: ""
  base:
    description: The branch, tag or commit to compare with. By default it is the one that the change will join.
    default: ""
  args:
    description: More arguments of `mutate gate`. Quotes group words, and nothing is expanded.
    default: ""
  comment:
    description: Whether to keep a comment on the pull request, `true` or `false`.
    default: "true"
  cache-builds:
    description: Whether to cache the copy of the project with its builds, `true` or `false`.
    default: "true"
  token:
    description: The token that fetches the base and writes the comment. The gate and your tests do not get it.
    default: ${{ github.token }}

outputs:
  exit-code:
    description: The exit code of `mutate gate`, or nothing if it did not run.
    value: ${{ steps.gate.outputs.exit-code }}
  reports-outdated:
    description: Whether the committed reports need updating, `true` or `false`, or nothing if the gate gave no answer.
    value: ${{ steps.gate.outputs.reports-outdated }}
  answer:
    description: The file that holds the gate's answer as Markdown, or nothing if it gave none.
    value: ${{ steps.gate.outputs.answer }}

# Inputs reach the scripts through the environment alone, so that no text of a user's is ever run.
runs:
  using: composite
  steps:
    - name: Name the caches
      id: caches
      shell: bash
      env:
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_CACHE_BUILDS: ${{ inputs.cache-builds }}
      run: exec python3 -B "$GITHUB_ACTION_PATH/caches.py"

    - name: Fetch the base
      id: base
      shell: bash
      env:
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: exec python3 -B "$GITHUB_ACTION_PATH/base.py"

    - name: Restore mutate
      id: binary
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.caches.outputs.binary }}
        key: ${{ steps.caches.outputs.binary-key }}

    - name: Install mutate
      shell: bash
      env:
        INPUT_FOLDER: ${{ steps.caches.outputs.binary }}
      run: exec python3 -B "$GITHUB_ACTION_PATH/install.py"

    # `actions/cache` itself saves only after a job that passes, and a failed gate is the one that runs again.
    - name: Save mutate
      if: steps.binary.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.caches.outputs.binary }}
        key: ${{ steps.caches.outputs.binary-key }}

    - name: Restore the builds
      id: builds
      if: inputs.cache-builds == 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.caches.outputs.builds }}
        key: ${{ steps.caches.outputs.builds-key }}
        restore-keys: ${{ steps.caches.outputs.builds-prefix }}

    - name: Run the gate
      id: gate
      shell: bash
      env:
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_BASE: ${{ steps.base.outputs.ref }}
        INPUT_ARGS: ${{ inputs.args }}
        MUTATE_CACHE_DIR: ${{ steps.caches.outputs.builds }}
      run: exec python3 -B "$GITHUB_ACTION_PATH/gate.py"

    # However the steps above ended, an earlier "passed" must not stand.
    - name: Comment on the pull request
      if: always() && inputs.comment == 'true'
      continue-on-error: true
      shell: bash
      env:
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_ANSWER: ${{ steps.gate.outputs.answer }}
        INPUT_EXIT_CODE: ${{ steps.gate.outputs.exit-code }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: exec python3 -B "$GITHUB_ACTION_PATH/comment.py"

    # A cache cannot be changed later, so the half-made builds of a gate with no answer are not saved.
    - name: Save the builds
      if: >-
        !cancelled() && inputs.cache-builds == 'true'
        && steps.gate.outputs.answer != '' && steps.builds.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.caches.outputs.builds }}
        key: ${{ steps.caches.outputs.builds-key }}
