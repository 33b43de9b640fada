name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tox:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include:
          - { python: "3.10", environments: oldest }
          - { python: "3.13", environments: "newest,lint,types,docs" }
    env:
      COMPILER_LINKS_NO_SKIPS: "1"
      COMPILER_LINKS_HOST_PARSERS: /tmp/host-parsers
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: sudo apt-get update && sudo apt-get install -y apache2 nginx-light pandoc
      - run: .ci/install-host-parsers "$COMPILER_LINKS_HOST_PARSERS"
      - run: pip install tox playwright && playwright install --with-deps chromium
      - run: tox -e ${{ matrix.environments }}

  portable:
    runs-on: ${{ matrix.os }}
    # These have never been seen to pass. Take this line out once they have.
    continue-on-error: true
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install tox
      - run: tox -e portable
