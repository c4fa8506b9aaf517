# What cannot be tried on the Linux machines that run .ci/run: other systems, and desktop VS Code.
name: Platforms
on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
permissions:
  contents: read
jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - name: Keep the fixtures' line endings
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: npm ci --include=dev --ignore-scripts
      # The other tests set their scenes with GNU's tools, so they run on Linux alone.
      - name: The adapters that differ on this system
        run: |
          case "$RUNNER_OS" in
            Windows) files='shell/windows.test.ts' ;;
            *) files='shell/user-commands.test.ts process-marks.test.ts sandbox.test.ts' ;;
          esac
          for file in $files desktop.test.ts renaming.test.ts; do
            npm test -- "test/unit/adapters/$file"
          done
      - name: The command line, installed from its package
        if: ${{ !cancelled() }}
        run: |
          npm pack
          npm install --global --allow-scripts=opencode-ai opencode-ai ./taskwright-*.tgz
          taskwright demo
      - name: The main job, through the installed command
        if: ${{ !cancelled() }}
        run: node scripts/main-job.mjs
      - name: The API in desktop VS Code
        if: ${{ !cancelled() }}
        run: ${{ runner.os == 'Linux' && 'xvfb-run --auto-servernum' || '' }} npm run test:desktop
