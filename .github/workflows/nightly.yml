# Runs the whole catalogue on seeds that no earlier night has used, across four machines.
name: Nightly mutation run

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  # Each run starts a million seeds after the one before. Every job must use the same flags.
  SEARCH: --budget 10000 --kills 100 --first-seed ${{ github.run_number }}000000

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install mutate
        run: cargo install --locked --path mutate
      - name: Run this shard
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        # Exit code 1 is a finding, which the merged results report.
        run: |
          read -ra search <<< "$SEARCH"
          mutate run "${search[@]}" --shard "$SHARD" --out "$RUNNER_TEMP/shard" || [ $? -eq 1 ]
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/shard

  merge:
    needs: shard
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install mutate
        run: cargo install --locked --path mutate
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          path: ${{ runner.temp }}/shards
      - name: Merge the shards
        run: |
          mutate merge "$RUNNER_TEMP"/shards/* --out "$RUNNER_TEMP/merged" || [ $? -eq 1 ]
          mutate report --format html --results "$RUNNER_TEMP/merged" --out "$RUNNER_TEMP/merged/report.html"
      - uses: actions/upload-artifact@v4
        with:
          name: mutation-report
          path: ${{ runner.temp }}/merged
      - name: Compare with the committed matrix
        run: |
          read -ra search <<< "$SEARCH"
          mutate gate "${search[@]}" --base-results reports/matrix.json --results "$RUNNER_TEMP/merged/matrix.json"
