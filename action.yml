name: assize
description: Audit the transcripts of AI coding agents, and fail on new findings
branding:
  icon: check-square
  color: blue
inputs:
  transcripts:
    description: Transcript files or folders, one on each line. Without any, the agents' own folders on the runner
    default: ""
  fail-on:
    description: Fail on a finding of this severity or above, which is low, medium, high or critical. Empty for never
    default: high
  baseline:
    description: An earlier report in JSON or SARIF. What it has does not fail the job
    default: ""
outputs:
  sarif:
    description: The path of the report in SARIF
    value: ${{ steps.audit.outputs.sarif }}
  summary:
    description: The path of the summary in Markdown, which is also added to the job's page
    value: ${{ steps.audit.outputs.summary }}
runs:
  using: composite
  steps:
    - name: Install assize, unless it is there
      shell: bash
      run: command -v assize || cargo install --locked --path "$GITHUB_ACTION_PATH"
    - name: Audit
      id: audit
      shell: bash
      env:
        TRANSCRIPTS: ${{ inputs.transcripts }}
        FAIL_ON: ${{ inputs.fail-on }}
        BASELINE: ${{ inputs.baseline }}
      run: '"$GITHUB_ACTION_PATH/scripts/action/audit"'
