name: foreshock
description: Tell what Terraform or OpenTofu will do with a pull request, without credentials, state or a plan
branding:
  icon: activity
  color: orange

inputs:
  token:
    description: Reads the pull request and posts the review. One that can only read gives annotations and a job summary.
    default: ${{ github.token }}
  fail-job:
    description: Whether findings fail this job as well as the commit status "foreshock".
    default: "true"
  sarif-file:
    description: A file to write the findings to, as SARIF.
    default: ""

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false
    # Away from the workspace, where a checked-out pull request could supply a module for Python to import.
    - name: Install foreshock
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv foreshock
        foreshock/bin/pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
    - name: Review
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        FAIL_JOB: ${{ inputs.fail-job }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        status=0
        "$RUNNER_TEMP/foreshock/bin/foreshock" review --post ${SARIF_FILE:+--format sarif --output "$SARIF_FILE"} ||
          status=$?
        if [ "$status" = 1 ] && [[ $FAIL_JOB == [Ff][Aa][Ll][Ss][Ee] ]]; then status=0; fi
        exit "$status"
