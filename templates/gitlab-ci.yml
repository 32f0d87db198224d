# Include this file with the input `source`. With FORESHOCK_GITLAB_TOKEN set, the job also comments.
spec:
  inputs:
    source:
      description: Where pip finds foreshock, such as git+https://HOST/GROUP/foreshock.git@TAG
    stage:
      default: test
    image:
      description: Has Python 3.11 or later, and git 2.38 or later
      default: python:3.12
---
# Not "foreshock": GitLab would take the status of that name for a retry of this job.
foreshock-review:
  stage: $[[ inputs.stage ]]
  image: $[[ inputs.image ]]
  needs: []
  rules:
    - if: $CI_MERGE_REQUEST_IID
  # One at a time, so that an older run cannot write over a newer one.
  resource_group: foreshock-$CI_MERGE_REQUEST_IID
  inherit:
    default: [tags]
  variables:
    # foreshock fetches the commits itself, so the depth of the job's clone does not matter.
    GIT_STRATEGY: none
    INSTALL_FROM: $[[ inputs.source ]]
  script:
    - venv="$(mktemp -d)"
    - python3 -I -m venv "$venv"
    - '"$venv/bin/pip" install --quiet --disable-pip-version-check "$INSTALL_FROM"'
    - '"$venv/bin/foreshock" review --post --format codequality --output gl-code-quality-report.json'
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality-report.json
