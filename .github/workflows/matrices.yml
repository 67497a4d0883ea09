# Fails a pull request that leaves the committed matrix of a simulated subject out of date.
name: Committed matrices

on: pull_request

permissions:
  contents: read

jobs:
  matrices:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: .ci/matrices
