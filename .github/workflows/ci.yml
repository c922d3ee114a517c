name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        part: [embedded, postgres, redis, checks]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          # The upgrade tests build the last release.
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          node-version: 20
          cache: npm
      # The checks get Postgres, Redis, Gitea, actionlint and Compose through it.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          generate-run-shell: false
      - run: .ci/run ${{ matrix.part }}

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Make the stack's secrets
        run: |
          for name in POSTGRES_PASSWORD PARALLAX_SECRET_KEY PARALLAX_ADMIN_KEY; do
            echo "$name=$(openssl rand -hex 24)"
          done >.env
      - run: docker compose up --build --wait --wait-timeout 180
      - run: docker compose exec -T server parallax runs
      - run: docker compose build runner
      - run: docker compose run --rm --no-deps -T --entrypoint sh runner -c 'git lfs version && bwrap --version && socat -V'
      - if: failure()
        run: docker compose logs
