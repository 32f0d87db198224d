- id: foreshock
  name: foreshock
  description: Tell what Terraform or OpenTofu will do with this branch
  entry: foreshock check
  language: python
  pass_filenames: false
  require_serial: true
  # pre-commit skips a hook when the commit only deletes files, and a deletion is the change that matters most.
  always_run: true
