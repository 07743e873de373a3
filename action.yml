name: Audit agent skills
description: Reports the duplicate skills, competing descriptions, broken links and secrets that a pull request brings
branding:
  icon: book-open
  color: blue

inputs:
  path:
    description: The folder whose skills are audited
    default: .
  base:
    description: The branch or commit to compare with. If it is empty, every finding is reported
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  strict:
    description: Whether a serious finding fails the step
    default: "true"
  config:
    description: A policy file, for thresholds, rules that are off and allowed secrets
    default: ""

outputs:
  sarif:
    description: The path of the findings as SARIF
    value: ${{ steps.audit.outputs.sarif }}
  summary:
    description: The path of a summary in Markdown, for a comment
    value: ${{ steps.audit.outputs.summary }}

runs:
  using: composite
  steps:
    - name: Install curator
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        REPOSITORY: ${{ github.action_repository }}
      run: '"$GITHUB_ACTION_PATH/packaging/action-install"'
    - name: Audit
      id: audit
      shell: bash
      env:
        SKILLS: ${{ inputs.path }}
        BASE: ${{ inputs.base }}
        STRICT: ${{ inputs.strict }}
        CURATOR_CONFIG: ${{ inputs.config }}
      run: '"$GITHUB_ACTION_PATH/packaging/action-audit"'
