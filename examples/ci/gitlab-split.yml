# Build, training and release on different machines. The trainers need no compiler and no pgoloop.
# Set the project's variables PGOLOOP_CACHE_REMOTE and PGOLOOP_CACHE_TOKEN, and a runner compiles only what no other has.
default:
  image: $PGOLOOP_IMAGE
  # The checkout may be another user's.
  before_script: [git config --global --add safe.directory "$CI_PROJECT_DIR"]

build:
  script:
    - mkdir -p pgo
    - pgoloop run --until build --bundle pgo/bundle.tar.gz
  artifacts: {paths: [pgo]}

train:
  needs: [build]
  image: debian:12-slim
  before_script: []
  parallel:
    matrix: [{MACHINE: [small, large]}]
  tags: [$MACHINE]
  script:
    - mkdir bundle
    - tar -xzf pgo/bundle.tar.gz -C bundle
    - sh bundle/train.sh "pgo/result-$MACHINE.tar.gz"
  artifacts: {paths: [pgo/result-*.tar.gz]}

release:
  needs: [train]
  script:
    - pgoloop run --results pgo/result-*.tar.gz
    - pgoloop install --destdir dist
    - tar -czf dist.tar.gz -C dist .
  artifacts: {paths: [dist.tar.gz]}
