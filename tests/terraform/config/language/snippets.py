"""Configurations that the tools refuse, each with the words that its finding must have, and some that they take."""

PRELUDE = """
variable "v" { default = "a" }
resource "null_resource" "other" {}
"""
CHILD = {"child/main.tf": 'variable "size" { default = 1 }\noutput "id" { value = 1 }\n'}


def block(header, *lines):
    return "\n".join((f"{header} {{", *lines, "}\n"))


def resource(*lines):
    return block('resource "null_resource" "a"', *lines)


def lifecycle(*lines):
    return resource(block("lifecycle", *lines))


def data(*lines):
    return block('data "null_data_source" "a"', *lines)


def variable(*lines):
    return block('variable "a"', *lines)


def call(*lines):
    return block('module "a"', 'source = "./child"', *lines)


def provisioner(*lines):
    return resource(block('provisioner "local-exec"', *lines))


def condition(kind, test):
    return block(kind, f"condition = {test}", 'error_message = "No."')


def requirement(entry):
    return block("terraform", block("required_providers", entry))


REFUSED = {
    'resouce "null_resource" "a" {}': "Did you mean `resource`?",
    'Variable "a" {}': "Did you mean `variable`?",
    "local { a = 1 }": "Did you mean `locals`?",
    'backend "local" {}': "no `backend` block at the top of a file",
    "required_providers {}": "inside a `terraform` block",
    block("terraform", "required_provider {}"): "Did you mean `required_providers`?",
    block("terraform", "required_providers = {}"): "Delete the `=`",
    block("terraform", "backend {}"): "takes 1 label(s)",
    block("terraform", "required_version = var.v"): "refers to something",
    block("terraform", "required_version = true"): "is not valid",
    block("terraform", "experiments = [example]"): "experiments",
    block("terraform", "language = TF2099"): "edition",
    block("terraform", 'backend "local" { path = null_resource.other.id }'): "refers to something",
    requirement("null = { version = var.v }"): "must be strings",
    requirement('my_null = { source = "hashicorp/null" }'): "`my_null`",
    requirement('null = { source = "acme/terraform-provider-null" }'): "terraform-provider-",
    'locals "a" {}': "takes 0 label(s)",
    block("locals", "tags {}"): "with `=` after its name",
    'resource "null_resource" "1st" {}': "`1st`",
    'resource "null_resource" "a.b" {}': "not a valid name",
    resource("lifecycle {}", "lifecycle {}"): "more than one `lifecycle`",
    resource("lifecycle = { prevent_destroy = true }"): "Delete the `=`",
    resource("locals {}"): "no `locals` block",
    resource("depends_on = null_resource.other"): "between `[` and `]`",
    resource("depends_on = concat([null_resource.other])"): "between `[` and `]`",
    resource("depends_on = [null_resource.other[var.v]]"): "something to compute",
    resource("depends_on = [null_resource.other[*]]"): "something to compute",
    resource('provider = var.v == "a" ? null.a : null.b'): "cannot be computed",
    resource("depends_on = [null_resource.other.id]"): "only whole objects",
    resource("depends_on {}"): "with `=` after its name",
    lifecycle("ignore_changes = [all]"): "without brackets",
    variable("description = null"): "not a string",
    'module "a" { source = "./child${null_resource.other.id}" }': "no value yet",
    lifecycle("prevent_destory = true"): "Did you mean `prevent_destroy`?",
    lifecycle("prevent_destroy = true", "prevent_destroy = false"): "twice",
    lifecycle('create_before_destroy = var.v == "a"'): "must be a constant",
    lifecycle('create_before_destroy = "yes"'): "not `true` or `false`",
    lifecycle("ignore_changes = triggers"): "between `[` and `]`",
    lifecycle('ignore_changes = ["*"]'): "`ignore_changes = all`",
    lifecycle("ignore_changes = [triggers[var.v]]"): "something to compute",
    lifecycle("ignore_changes {}"): "with `=` after its name",
    lifecycle("depends_on = []"): "which the language lacks there",
    lifecycle("replace_triggered_by = [var.v]"): "`terraform_data`",
    lifecycle(condition("precondition", "true")): "refers to nothing",
    lifecycle(condition("postcondition", 'null_resource.a.id != ""')): "write `self`",
    lifecycle(block("precondition", 'condition = var.v != ""')): "lacks `error_message`",
    data("lifecycle { ignore_changes = all }"): "`ignore_changes`",
    provisioner("command = var.v", "when = destroy"): "cannot see `var.v`",
    provisioner('command = "true"', "when = var.v"): "`create` or `destroy`",
    provisioner('command = "true"', "on_failure = ignore"): "`continue` or `fail`",
    provisioner('comand = "true"'): "lacks `command`",
    provisioner('command = "true"', 'workingdir = "."'): "Did you mean `working_dir`",
    provisioner('command = "true"', "environment {}"): "with `=`",
    resource('provisioner "file" { source = "a" }'): "lacks `destination`",
    resource('provisioner "chef" {}'): "no longer",
    resource(block('dynamic "lifecycle"', "for_each = [1]", "content {}")): "without `dynamic`",
    variable("defualt = 1"): "Did you mean `default`?",
    variable("required = true"): "takes only `description`",
    variable("default = 1", "default = 2"): "twice",
    variable("default = var.v"): "refers to something",
    variable("default = toset([])"): "calls a function",
    variable("default {}"): "with `=` after its name",
    variable('description = "For ${var.v}"'): "must be a constant",
    variable("type = number", 'default = "many"'): "does not fit its type",
    variable("type = list(string)", 'default = ""'): "does not fit its type",
    variable("type = map(string)", "default = []"): "does not fit its type",
    variable("type = integer"): "is not valid",
    variable("type = optional(string)"): "is not valid",
    variable('type = "string"'): "without quotes",
    variable("nullable = false", "default = null"): "not nullable",
    variable("default = 1", condition("validation", 'var.v != ""')): "does not refer to its variable",
    'variable "count" { default = 1 }': "Rename the variable",
    'variable "provider" { default = 1 }': "Rename the variable",
    'output "a" {}': "lacks `value`",
    block('output "a"', "value = 1", "count = 1"): "`count`",
    block('output "a"', "value = 1", condition("postcondition", 'var.v != ""')): "`postcondition`",
    call("size {}"): "with `=` after its name",
    call("lifecycle { prevent_destroy = true }"): "lifecycle",
    call(block('dynamic "size"', "for_each = [1]", "content {}")): "no `dynamic` block",
    call("providers = var.v"): "map that is written out",
    'provider "null" { count = 1 }': "cannot take `count`",
    'provider "null" { alias = var.v }': "must be a constant",
    'provider "null" { alias = "eu west" }': "not a valid name",
    'check "a" {}': "no `assert` block",
    block('check "a"', condition("assert", 'var.v != ""')) * 2: "declared twice",
    "import { to = null_resource.other }": "exactly one of `id`",
    block("moved", "from = null_resource.a", "to = null_resource.other", "for_each = []"): "`for_each`",
    block("removed", "from = null_resource.a", "lifecycle { prevent_destroy = true }"): "`prevent_destroy`",
}
# A mistake in a `dynamic` block shows only with a provider whose type has such a nested block.
REFUSED |= {
    block('resource "tls_cert_request" "a"', 'private_key_pem = ""', block(*dynamic)): words
    for dynamic, words in {
        ('dynamic "subject"', "for_each = [1]"): "no `content` block",
        ('dynamic "subject"', "content {}"): "lacks `for_each`",
        ('dynamic "subject"', "for_each = [1]", 'country = "NL"', "content {}"): "`country`",
        ('dynamic "subject"', "for_each = [1]", "content {}", "content {}"): "more than one `content`",
        ('dynamic "subject"', "for_each = [1]", 'iterator = "item"', "content {}"): "single name",
    }.items()
}

REFUSED_BY_TERRAFORM = {
    'variable "s" { default = "./child" }\nmodule "a" { source = var.s }': "`const = true`",
    block("terraform", "encryption {}"): "OpenTofu has and Terraform lacks",
    lifecycle("enabled = true"): "OpenTofu has and Terraform lacks",
    call("lifecycle { enabled = true }"): "OpenTofu has and Terraform lacks",
    block('provider "null"', 'alias = "a"', "for_each = {}"): "OpenTofu has and Terraform lacks",
}
REFUSED_BY_TOFU = {block('output "a"', "value = 1", "type = number"): "Terraform has and OpenTofu lacks"}

TAKEN = [
    'locals { s = "./child" }\nmodule "a" { source = local.s }',
    call() + resource("depends_on = [module.a.id]"),
    resource('depends_on = ["null_resource.other", var.v]', 'provider = "null"'),
    resource("provider = null"),
    lifecycle('create_before_destroy = "true"', "ignore_changes = all"),
    lifecycle('ignore_changes = [triggers["a"], triggers.b, "triggers"]'),
    lifecycle("replace_triggered_by = [null_resource.other.id]", "prevent_destroy = !true"),
    lifecycle(condition("postcondition", 'self.id != ""')),
    provisioner('command = "${self.id} ${path.module} ${terraform.workspace}"', 'when = "destroy"'),
    provisioner("command = var.v", "on_failure = continue"),
    provisioner('command = "a"', 'interpreter = ["b"]', 'working_dir = "."', "environment = {}", "quiet = true"),
    provisioner('_ { command = "true" }'),
    resource(block('provisioner "remote-exec"', 'inline = ["a"]', 'connection { host = "b" }')),
    variable("type = list", "default = [for n in [1, 2] : n * 2]", "description = 5"),
    variable("type = map(string)", "default = { a = 1, b = true }"),
    variable("type = object({ a = optional(list(string), []) })", "default = { b = 1 }"),
    variable("type = bool", 'default = "true"', "description = <<-E\n  $${literal}\n  E"),
    variable("default = 1", condition("validation", 'var.a > 0 && var.v != ""')),
    'resource "null_resource" "_a-b" {}\nresource "null_resource" "größe" {}',
    'variable "module" { default = 1 }\nlocals { lifecycle = 1 }',
    block('check "a"', data(), condition("assert", 'data.null_data_source.a.id != ""')),
    block(
        'resource "tls_cert_request" "a"',
        'private_key_pem = ""',
        block('dynamic "subject"', "for_each = [1]", "iterator = item", "content {}"),
    ),
    call("depends_on = [null_resource.other]", "providers = {}"),
]
