# Save as .github/workflows/foreshock.yml, and put the repository that holds foreshock in place of OWNER/foreshock.
name: foreshock

on:
  # This event gives a token that can write for forks too. It is safe here because nothing of the pull request is
  # checked out or run. Add no step that does either.
  pull_request_target:
    types: [opened, synchronize, reopened, ready_for_review, edited]
  issue_comment:
    types: [created, edited, deleted]
  pull_request_review_comment:
    types: [created, edited, deleted]
  merge_group:

permissions:
  # With `write`, cured threads are also resolved.
  contents: read
  pull-requests: write
  statuses: write

jobs:
  review:
    if: >-
      github.event.merge_group ||
      (github.event_name == 'pull_request_target' && (github.event.action != 'edited' || github.event.changes.base)) ||
      ((github.event.issue.pull_request || github.event.pull_request) &&
      github.event.comment.user.type == 'User' &&
      (contains(github.event.comment.body, '/foreshock') || contains(github.event.changes.body.from, '/foreshock')))
    runs-on: ubuntu-latest
    timeout-minutes: 15
    # One at a time, so that an older run cannot write over a newer one.
    concurrency:
      group: foreshock-${{ github.event.pull_request.number || github.event.issue.number || github.ref }}
    steps:
      - uses: OWNER/foreshock@main
        with:
          # The status is the check to require. A failed job would stay red after `/foreshock accept`.
          fail-job: false
