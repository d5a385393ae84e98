name: Audit the agents
on: pull_request
permissions:
  contents: read
  security-events: write
jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # The rules are read as they stood when the agent acted.
          fetch-depth: 0
      # In your own repository, name assize's here: OWNER/assize@REF.
      - uses: ./
        id: assize
        with:
          transcripts: examples/transcripts
          fail-on: high
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && steps.assize.outputs.sarif != '' }}
        with:
          sarif_file: ${{ steps.assize.outputs.sarif }}
