"""A public module, a public and a private repository that call it, and a pull request that breaks both."""

PRIVATE = "payroll"
TITLE = "Spell bucket names in lower case"
_MODULE = """\
variable "name" {
  type = string
}

resource "aws_s3_bucket" "this" {
  bucket = var.name
}

output "arn" {
  value = aws_s3_bucket.this.arn
}
"""
_ROOT = """\
terraform {{
  backend "local" {{}}
}}

module "{label}" {{
  source = "git::{url}.git?ref={ref}"

  name = {name}
}}
"""


def open_pulls(gitea, server_url):
    files = {"main.tf": _MODULE, ".foreshock.hcl": 'callers = ["acme/*"]\n'}
    module = gitea.add_repo("terraform-aws-bucket", files, private=False)
    module.set_up(server_url)
    public = _ROOT.format(label="uploads", url=module.url, ref="main", name="null")
    gitea.add_repo("storefront", {"envs/prod/main.tf": public}, private=False)
    private = _ROOT.format(label=PRIVATE, url=module.url, ref="main", name=f'"{PRIVATE.title()}_Archive"')
    gitea.add_repo(PRIVATE, {f"{PRIVATE}/main.tf": private})
    return {TITLE: module.open_pull({"main.tf": _MODULE.replace("= var.name", "= lower(var.name)")}, TITLE)}
