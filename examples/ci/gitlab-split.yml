# Build, training and release on different machines. The trainers need no compiler and no pgoloop.
default:
  image: $PGOLOOP_IMAGE

build:
  script:
    - mkdir -p pgo
    - pgoloop run --until build --bundle pgo/bundle.tar.gz
  artifacts: {paths: [pgo]}

train:
  needs: [build]
  image: debian:12-slim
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
  artifacts: {paths: [dist]}
