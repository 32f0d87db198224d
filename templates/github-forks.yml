# Save as .github/workflows/foreshock-forks.yml, beside foreshock.yml.
# A run that a fork or Dependabot starts cannot post its review. This runs the default branch's foreshock.yml after it.
name: foreshock for forks

on:
  workflow_run:
    workflows: [foreshock]
    types: [completed]

permissions:
  # The same as in foreshock.yml.
  contents: read
  pull-requests: write
  statuses: write

jobs:
  post:
    if: >-
      startsWith(github.event.workflow_run.event, 'pull_request') && github.event.workflow_run.conclusion != 'skipped' &&
      (github.event.workflow_run.head_repository.full_name != github.repository ||
      github.event.workflow_run.actor.login == 'dependabot[bot]')
    uses: ./.github/workflows/foreshock.yml
    secrets: inherit
