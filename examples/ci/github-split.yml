# Build, training and release on different machines. The trainers need no compiler and no pgoloop.
name: PGO on split machines
on: workflow_dispatch

# With these, a runner compiles only what no other has.
env:
  PGOLOOP_CACHE_REMOTE: ${{ vars.PGOLOOP_CACHE_REMOTE }}
  PGOLOOP_CACHE_TOKEN: ${{ secrets.PGOLOOP_CACHE_TOKEN }}

# In a container the checkout is another user's, so git must be told to trust it.
jobs:
  build:
    runs-on: ubuntu-latest
    container: ${{ vars.PGOLOOP_IMAGE }}
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: |
          mkdir -p pgo
          pgoloop run --until build --bundle pgo/bundle.tar.gz
      - uses: actions/upload-artifact@v4
        with:
          name: bundle
          path: pgo/bundle.tar.gz

  train:
    needs: build
    strategy:
      matrix:
        machine: [ubuntu-22.04, ubuntu-24.04]
    runs-on: ${{ matrix.machine }}
    container: debian:12-slim
    env:
      MACHINE: ${{ matrix.machine }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: bundle
          path: pgo
      - run: |
          mkdir bundle
          tar -xzf pgo/bundle.tar.gz -C bundle
          sh bundle/train.sh "pgo/result-$MACHINE.tar.gz"
      - uses: actions/upload-artifact@v4
        with:
          name: result-${{ matrix.machine }}
          path: pgo/result-*.tar.gz

  release:
    needs: train
    runs-on: ubuntu-latest
    container: ${{ vars.PGOLOOP_IMAGE }}
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/download-artifact@v4
        with:
          pattern: result-*
          merge-multiple: true
          path: pgo
      - run: |
          pgoloop run --results pgo/result-*.tar.gz
          pgoloop install --destdir dist
          tar -czf dist.tar.gz -C dist .
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist.tar.gz  # loose files would lose their right to run
