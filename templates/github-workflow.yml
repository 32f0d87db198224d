# Save as .github/workflows/foreshock.yml, and put the repository that holds foreshock in place of OWNER/foreshock.
# For pull requests from forks and from Dependabot, save github-forks.yml beside it.
name: foreshock

on:
  pull_request:
    types: [opened, synchronize, reopened, ready_for_review, edited]
  issue_comment:
    types: [created, edited, deleted]
  pull_request_review:
    types: [submitted, edited]
  pull_request_review_comment:
    types: [created, edited, deleted]
  merge_group:
  # List the branches that pull requests target. A push to one reviews again those that it can affect.
  push:
    branches: [main, master]
  workflow_call:

permissions:
  # With `write`, the threads of fixed findings are also resolved.
  contents: read
  pull-requests: write
  statuses: write

jobs:
  review:
    if: >-
      contains(fromJSON('["merge_group", "push", "workflow_run"]'), github.event_name) ||
      (github.event_name == 'pull_request' && (github.event.action != 'edited' || github.event.changes.base)) ||
      ((github.event.issue.pull_request || github.event.pull_request) &&
      (github.event.comment.user.type == 'User' || github.event.review.user.type == 'User') &&
      (contains(github.event.comment.body, '/foreshock') || contains(github.event.review.body, '/foreshock') ||
      contains(github.event.changes.body.from, '/foreshock')))
    runs-on: ubuntu-latest
    timeout-minutes: 15
    # One at a time, so that an older run cannot write over a newer one.
    concurrency:
      group: >-
        foreshock-${{ github.event.pull_request.number || github.event.issue.number ||
        github.event.workflow_run.head_sha || github.sha }}
    # Through github-forks.yml this job has secrets and can write for anyone's pull request. That is safe because nothing
    # of the pull request is checked out or run. Add no step that does either.
    steps:
      - uses: OWNER/foreshock@main
        # Dependabot's own run has no secrets, and would pass private modules unread. github-forks.yml follows it.
        if: github.event_name != 'pull_request' || github.actor != 'dependabot[bot]'
        with:
          # The status is the check to require. A failed job would stay red after `/foreshock accept`.
          fail-job: false
