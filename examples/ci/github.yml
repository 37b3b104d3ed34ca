# .github/workflows/pgo.yml. The image has pgoloop, clang and the project's build tools, and
# pgoloop.toml has [[train]], [bench] and [check]. Jobs pass files to each other in pgo/.
name: PGO
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
  pull_request:
  push:
    tags: ["v*"]

# With these, a runner compiles only what no other has.
env:
  PGOLOOP_CACHE_REMOTE: ${{ vars.PGOLOOP_CACHE_REMOTE }}
  PGOLOOP_CACHE_TOKEN: ${{ secrets.PGOLOOP_CACHE_TOKEN }}

# In a container the checkout is another user's, so git must be told to trust it.
jobs:
  nightly:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    container: ${{ vars.PGOLOOP_IMAGE }}
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/cache@v4
        with:
          path: pgo
          key: pgo-${{ github.run_id }}
          restore-keys: pgo-
      - name: Train, and replace the release profile if the new one passes
        run: |
          if [ -f pgo/release.tar.gz ]; then pgoloop import pgo/release.tar.gz --label release; fi
          pgoloop run
          pgoloop check --promote release --markdown "$GITHUB_STEP_SUMMARY"
          mkdir -p pgo
          pgoloop export release -o pgo/release.tar.gz

  gate:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    container: ${{ vars.PGOLOOP_IMAGE }}
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/cache/restore@v4
        with:
          path: pgo
          key: pgo-
          restore-keys: pgo-
          fail-on-cache-miss: true
      - name: Build with the release profile, and compare
        run: |
          pgoloop import pgo/release.tar.gz --label release
          pgoloop run --profile release --set cache.read_only=true
          pgoloop check --baseline release --markdown "$GITHUB_STEP_SUMMARY" --html report.html
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: pgo-report
          path: report.html

  release:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    container: ${{ vars.PGOLOOP_IMAGE }}
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/cache/restore@v4
        with:
          path: pgo
          key: pgo-
          restore-keys: pgo-
          fail-on-cache-miss: true
      - name: Build from the stored profile
        run: |
          pgoloop import pgo/release.tar.gz --label release
          pgoloop run --profile release
          pgoloop install --destdir dist
          tar -czf dist.tar.gz -C dist .
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist.tar.gz  # loose files would lose their right to run
