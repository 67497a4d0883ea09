# Fails a pull request that lets a planted defect slip through, or leaves the committed verdicts out of date.
name: Mutation gate

on: pull_request

permissions:
  contents: read

concurrency:
  group: gate-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The gate reads the matrix at the merge base.
          persist-credentials: false
      - name: Install mutate
        run: cargo install --locked --path mutate
      - name: Compare with the base
        run: mutate gate --base "origin/$GITHUB_BASE_REF"
      - name: Check the committed verdicts
        if: ${{ !cancelled() }}
        run: mutate run --check=verdicts
