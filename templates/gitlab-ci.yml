# Include this file with the input `source`. With FORESHOCK_GITLAB_TOKEN set, the job also comments.
# With FORESHOCK_LEARN set to namespaces, it runs their providers to learn releases that foreshock has no data on.
spec:
  inputs:
    source:
      description: Where to install foreshock from, such as git+https://HOST/GROUP/foreshock.git@TAG
    stage:
      description: Set it to a stage of yours if a change can start none of your jobs, as when all have rules:changes
      # GitLab makes no pipeline for a job of this stage alone. One that it did make would replace the project's branch
      # pipeline as the merge request's gate.
      default: .post
    pipelines:
      description: With a stage of your own, set it to branch if your jobs run in branch pipelines
      options: [all, branch]
      default: all
    callers:
      description: Projects that call this module, as GROUP/NAME or GROUP/*, with spaces between. The token must read them
      default: ""
    image:
      description: Has Python 3.11 or later with pip, and git 2.38 or later
      default: python:3.12
---
# Not "foreshock": GitLab would take the status of that name for a retry of this job.
foreshock-review:
  stage: $[[ inputs.stage ]]
  image: $[[ inputs.image ]]
  needs: []
  rules:
    - if: $CI_MERGE_REQUEST_IID && "$[[ inputs.pipelines ]]" == "branch"
      when: never
    - if: $CI_MERGE_REQUEST_IID || ($CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS)
    # On a target branch it writes the report that Code Quality compares with, and that must not stop a release.
    - if: $CI_COMMIT_BRANCH && ($CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH || $CI_COMMIT_REF_PROTECTED == "true")
      allow_failure: true
    - if: $CI_COMMIT_BRANCH
  # One at a time, so that an older run cannot write over a newer one.
  resource_group: foreshock-$CI_COMMIT_REF_SLUG
  inherit:
    default: [tags]
  variables:
    # foreshock fetches the commits itself, so the depth of the job's clone does not matter.
    GIT_STRATEGY: none
    FORESHOCK_CALLERS: $[[ inputs.callers ]]
    INSTALL_FROM: $[[ inputs.source ]]
  script:
    - |
      # Away from the job's directory, where an earlier checkout could supply a module or a uv.toml.
      tools="$(mktemp -d)"
      cd "$tools"
      python3 -I -m pip install --quiet --disable-pip-version-check --root-user-action=ignore --target uv 'uv>=0.14,<1'
      # uv reads none of pip's settings.
      if index="${UV_DEFAULT_INDEX:-${PIP_INDEX_URL:-}}" && [ "$index" ]; then export UV_DEFAULT_INDEX="$index"; fi
      # Only the server and the other forges need these.
      printf '%s\n' dbos flask prometheus-client psutil pygithub pyjwt sqlalchemy structlog waitress werkzeug >unused
      uv/bin/uv venv --quiet --no-project --python python3 venv
      uv/bin/uv pip install --quiet --system-certs --python venv --excludes unused "$INSTALL_FROM"
      if [ "${FORESHOCK_LEARN:-}" ]; then uv/bin/uv pip install --quiet --system-certs --python venv grpcio msgpack; fi
      cd "$OLDPWD"
    - '"$tools/venv/bin/foreshock" review --post --format codequality --output gl-code-quality-report.json'
  artifacts:
    when: always
    # A merge request is compared with the report of the commit that it branched from, however old.
    expire_in: never
    reports:
      codequality: gl-code-quality-report.json
