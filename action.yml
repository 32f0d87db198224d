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
  learn:
    description: Namespaces whose providers are run, to learn releases that foreshock has no data on, such as cloudflare.
    default: ""
  callers:
    description: Repositories that call this module, as OWNER/NAME or OWNER/*, one to a line. The token must read them.
    default: ""

runs:
  using: composite
  steps:
    # The runner's own comes first, since setup-python has no build for many self-hosted systems.
    - id: own
      name: Look for Python
      shell: bash
      run: |
        if python3 -I -c 'import pip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
          echo "python-path=$(command -v python3)" >>"$GITHUB_OUTPUT"
        fi
    - id: downloaded
      if: ${{ !steps.own.outputs.python-path }}
      # A policy that actions be pinned covers this one, even where the step is skipped.
      uses: actions/setup-python@a26af69be951a213d495a4c3e4e4022e16d87065 # v5.6.0
      with:
        python-version: "3.12"
        update-environment: false
    - id: install
      name: Install foreshock
      shell: bash
      env:
        OWN_PYTHON: ${{ steps.own.outputs.python-path }}
        EXTRAS: ${{ inputs.learn && '[learn]' || '' }}
        DOWNLOADED_PYTHON: ${{ steps.downloaded.outputs.python-path }}
      run: |
        python=${OWN_PYTHON:-$DOWNLOADED_PYTHON}
        # A downloaded Python finds its library by itself only at the path that it has on GitHub's own runners.
        if [[ -z $OWN_PYTHON ]]; then
          export LD_LIBRARY_PATH="${python%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        fi
        # Away from the workspace, where a checked-out pull request could supply a module or a uv.toml.
        cd "$(mktemp -d "$RUNNER_TEMP/foreshock.XXXXXX")"
        "$python" -I -m pip install --quiet --disable-pip-version-check --root-user-action=ignore --target uv 'uv>=0.14,<1'
        # uv reads none of pip's settings.
        if index=${UV_DEFAULT_INDEX:-${PIP_INDEX_URL:-}} && [[ $index ]]; then export UV_DEFAULT_INDEX=$index; fi
        # Only the server and the other forges need these.
        printf '%s\n' dbos flask prometheus-client psutil python-gitlab sqlalchemy structlog waitress werkzeug >unused
        uv/bin/uv venv --quiet --no-project --python "$python" venv
        uv/bin/uv pip install --quiet --system-certs --python venv --excludes unused "$GITHUB_ACTION_PATH$EXTRAS"
        printf '%s\n' "program=$PWD/venv/bin/foreshock" "libraries=${LD_LIBRARY_PATH:-}" >>"$GITHUB_OUTPUT"
    - name: Review
      shell: bash
      env:
        # A secret that is withheld, as it is from a fork, arrives empty.
        GITHUB_TOKEN: ${{ inputs.token || github.token }}
        PROGRAM: ${{ steps.install.outputs.program }}
        LD_LIBRARY_PATH: ${{ steps.install.outputs.libraries }}
        EXIT_ZERO: ${{ inputs.fail-job == 'false' && 'yes' || '' }}
        FORESHOCK_LEARN: ${{ inputs.learn }}
        FORESHOCK_CALLERS: ${{ inputs.callers }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      # Cancelling signals only this process, and foreshock must hear of it to end its status.
      run: exec "$PROGRAM" review --post ${EXIT_ZERO:+--exit-zero} ${SARIF_FILE:+--format sarif --output "$SARIF_FILE"}
