# .gitlab-ci.yml. The image has pgoloop, clang and the project's build tools, and pgoloop.toml has
# [[train]], [bench] and [check]. Add a nightly schedule, and let all branches share caches.
# Set the project's variables PGOLOOP_CACHE_REMOTE and PGOLOOP_CACHE_TOKEN, and a runner compiles only what no other has.
default:
  image: $PGOLOOP_IMAGE
  # The checkout may be another user's.
  before_script: [git config --global --add safe.directory "$CI_PROJECT_DIR"]
  cache: {key: pgo, paths: [pgo], policy: pull}

nightly:
  rules: [{if: $CI_PIPELINE_SOURCE == "schedule"}]
  cache: {key: pgo, paths: [pgo], policy: pull-push}
  script:
    - if [ -f pgo/release.tar.gz ]; then pgoloop import pgo/release.tar.gz --label release; fi
    - pgoloop run
    - pgoloop check --promote release
    - mkdir -p pgo
    - pgoloop export release -o pgo/release.tar.gz

gate:
  rules: [{if: $CI_PIPELINE_SOURCE == "merge_request_event"}]
  script:
    - pgoloop import pgo/release.tar.gz --label release
    - pgoloop run --profile release --set cache.read_only=true
    - pgoloop check --baseline release --markdown report.md --html report.html
  artifacts: {when: always, expose_as: PGO report, paths: [report.html, report.md]}

release:
  rules: [{if: $CI_COMMIT_TAG}]
  script:
    - pgoloop import pgo/release.tar.gz --label release
    - pgoloop run --profile release
    - pgoloop install --destdir dist
    - tar -czf dist.tar.gz -C dist .
  artifacts: {paths: [dist.tar.gz]}
