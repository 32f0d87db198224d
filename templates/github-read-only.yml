# Writes nothing to the pull request: the findings are annotations and a job summary, and they fail the job.
# Put the repository that holds foreshock in place of OWNER/foreshock.
name: foreshock

on:
  pull_request:
    types: [opened, synchronize, reopened, edited]
  merge_group:

permissions:
  contents: read
  pull-requests: read

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: OWNER/foreshock@main
