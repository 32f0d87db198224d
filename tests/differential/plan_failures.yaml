unused-local-fails:
  error: Invalid index
  files:
    main.tf: |
      locals { a = [][0] }
unused-local-fails-by-var:
  error: Invalid index
  files:
    main.tf: |
      variable "l" { default = [] }
      locals { a = var.l[0] }
unused-child-output-fails-by-var:
  error: Invalid index
  files:
    main.tf: |
      module "m" { source = "./m" }
    m/main.tf: |
      variable "l" { default = [] }
      output "o" { value = var.l[0] }
unused-child-input-fails:
  error: Invalid index
  files:
    main.tf: |
      variable "l" { default = [] }
      module "m" {
        source = "./m"
        x = var.l[0]
      }
    m/main.tf: |
      variable "x" {}
undeclared-in-dead-branch:
  error: Reference to undeclared input variable
  files:
    main.tf: |
      locals { a = false ? var.nope : 1 }
undeclared-in-try:
  error: Reference to undeclared input variable
  files:
    main.tf: |
      locals { a = try(var.nope, 1) }
undeclared-in-empty-dynamic:
  files:
    main.tf: |
      resource "null_resource" "a" {}
      provider "tls" {
        dynamic "proxy" {
          for_each = []
          content { url = var.nope }
        }
      }
      resource "tls_private_key" "a" { algorithm = "ED25519" }
unused-provider-undeclared:
  files:
    main.tf: |
      provider "tls" {
        proxy { url = var.nope }
      }
unused-provider-alias-failing:
  files:
    main.tf: |
      variable "l" { default = [] }
      provider "tls" {
        alias = "x"
        proxy { url = var.l[0] }
      }
missing-key-in-try:
  error: Missing resource instance key
  files:
    main.tf: |
      resource "terraform_data" "a" { count = 1 }
      locals { a = try(terraform_data.a.id, 1) }
missing-key-for-each-attr-is-key:
  error: Missing resource instance key
  files:
    main.tf: |
      resource "terraform_data" "a" { for_each = toset(["x"]) }
      locals { a = terraform_data.a.x.id }
missing-key-for-each:
  error: Missing resource instance key
  files:
    main.tf: |
      resource "terraform_data" "a" { for_each = toset(["x"]) }
      locals { a = terraform_data.a.id }
missing-key-for-each-in-try:
  error: Missing resource instance key
  files:
    main.tf: |
      resource "terraform_data" "a" { for_each = toset(["x"]) }
      locals { a = try(terraform_data.a.id, 1) }
needless-key:
  error: Unexpected resource instance key
  files:
    main.tf: |
      resource "terraform_data" "a" {}
      locals { a = terraform_data.a[0].id }
needless-key-in-try:
  error: Unexpected resource instance key
  files:
    main.tf: |
      resource "terraform_data" "a" {}
      locals { a = try(terraform_data.a[0].id, 1) }
needless-string-key:
  error: Unexpected resource instance key
  files:
    main.tf: |
      resource "terraform_data" "a" {}
      locals { a = terraform_data.a["id"] }
needless-computed-key:
  error: Invalid index
  files:
    main.tf: |
      resource "terraform_data" "a" {}
      resource "terraform_data" "b" {
        count = 1
        input = terraform_data.a[count.index].id
      }
needless-splat:
  files:
    main.tf: |
      resource "terraform_data" "a" {}
      locals { a = terraform_data.a[*].id }
splat-on-for-each:
  error: Unsupported attribute
  files:
    main.tf: |
      resource "terraform_data" "a" { for_each = toset(["x"]) }
      locals { a = terraform_data.a[*].id }
zero-on-for-each-with-no-instance:
  files:
    main.tf: |
      resource "terraform_data" "a" { for_each = toset(["x"]) }
      resource "terraform_data" "b" {
        count = 0
        input = terraform_data.a[0].id
      }
string-on-count-with-no-instance:
  files:
    main.tf: |
      resource "terraform_data" "a" { count = 1 }
      resource "terraform_data" "b" {
        count = 0
        input = terraform_data.a["x"].id
      }
module-missing-key-in-try:
  files:
    main.tf: |
      module "m" {
        source = "./m"
        count = 1
      }
      locals { a = try(module.m.o, 1) }
    m/main.tf: |
      output "o" { value = 1 }
module-missing-key-with-no-instance:
  error: Unsupported attribute
  files:
    main.tf: |
      module "m" {
        source = "./m"
        count = 1
      }
      resource "terraform_data" "b" {
        count = 0
        input = module.m.o
      }
    m/main.tf: |
      output "o" { value = 1 }
module-needless-key-with-no-instance:
  error: Invalid index
  files:
    main.tf: |
      module "m" { source = "./m" }
      resource "terraform_data" "b" {
        count = 0
        input = module.m[0].o
      }
    m/main.tf: |
      output "o" { value = 1 }
missing-output-in-try:
  files:
    main.tf: |
      module "m" { source = "./m" }
      locals { a = try(module.m.p, 1) }
    m/main.tf: |
      output "o" { value = 1 }
missing-output-dead-branch:
  files:
    main.tf: |
      module "m" { source = "./m" }
      locals { a = false ? module.m.p : 1 }
    m/main.tf: |
      output "o" { value = 1 }
missing-output-with-no-instance:
  error: Unsupported attribute
  files:
    main.tf: |
      module "m" { source = "./m" }
      resource "terraform_data" "b" {
        count = 0
        input = module.m.p
      }
    m/main.tf: |
      output "o" { value = 1 }
missing-output-of-counted-with-no-instance:
  error: Unsupported attribute
  files:
    main.tf: |
      module "m" {
        source = "./m"
        count = 0
      }
      resource "terraform_data" "b" {
        count = 0
        input = module.m[count.index].p
      }
    m/main.tf: |
      output "o" { value = 1 }
missing-output-of-empty-splat:
  error: Unsupported attribute
  files:
    main.tf: |
      module "m" {
        source = "./m"
        count = 0
      }
      locals { a = module.m[*].p }
    m/main.tf: |
      output "o" { value = 1 }
missing-output-of-empty-for:
  files:
    main.tf: |
      module "m" {
        source = "./m"
        for_each = {}
      }
      locals { a = [for x in module.m : x.p] }
    m/main.tf: |
      output "o" { value = 1 }
missing-output-depends-on:
  files:
    main.tf: |
      module "m" { source = "./m" }
      resource "terraform_data" "b" { depends_on = [module.m.p] }
    m/main.tf: |
      output "o" { value = 1 }
depends-on-needless-key:
  error: Unexpected resource instance key
  files:
    main.tf: |
      resource "terraform_data" "b" { depends_on = [terraform_data.k[0]] }
depends-on-absent-key:
  files:
    main.tf: |
      resource "terraform_data" "a" { count = 0 }
      resource "terraform_data" "b" { depends_on = [terraform_data.a[0]] }
module-depends-on-undeclared:
  error: Reference to undeclared resource
  files:
    main.tf: |
      module "m" {
        source = "./m"
        depends_on = [terraform_data.nope]
      }
    m/main.tf: |
      output "o" { value = 1 }
output-depends-on-undeclared:
  error: Reference to undeclared resource
  files:
    main.tf: |
      output "o" {
        value = 1
        depends_on = [terraform_data.nope]
      }
triggered-by-undeclared:
  error: Reference to undeclared resource
  files:
    main.tf: |
      resource "terraform_data" "b" {
        lifecycle { replace_triggered_by = [terraform_data.nope] }
      }
each-in-dead-branch:
  error: Reference to "each" in context without for_each
  files:
    main.tf: |
      resource "terraform_data" "b" { input = false ? each.key : 1 }
each-in-try:
  error: each.value cannot be used in this context
  files:
    main.tf: |
      resource "terraform_data" "b" { input = try(each.value, 1) }
each-in-local:
  error: Reference to "each" in context without for_each
  files:
    main.tf: |
      locals { a = each.key }
count-in-for-each:
  error: Reference to "count" in non-counted context
  files:
    main.tf: |
      resource "terraform_data" "b" {
        for_each = {}
        input = count.index
      }
each-in-with-no-instance:
  error: each.value cannot be used in this context
  files:
    main.tf: |
      resource "terraform_data" "b" {
        count = 0
        input = each.value
      }
each-key-in-with-no-instance:
  error: Reference to "each" in context without for_each
  files:
    main.tf: |
      resource "terraform_data" "b" {
        count = 0
        input = each.key
      }
each-in-call-with-no-instance:
  files:
    main.tf: |
      module "m" {
        source = "./m"
        count = 0
        x = each.key
      }
    m/main.tf: |
      variable "x" {}
count-in-call-plain-in-module-with-no-instance:
  error: Reference to "count" in non-counted context
  files:
    main.tf: |
      module "m" {
        source = "./m"
        count = 0
      }
    m/main.tf: |
      locals { a = count.index }
each-bad-attr:
  error: Invalid "each" attribute
  files:
    main.tf: |
      resource "terraform_data" "b" {
        for_each = {}
        input = each.name
      }
each-in-own-for-each:
  error: each.value cannot be used in this context
  files:
    main.tf: |
      resource "terraform_data" "b" { for_each = each.value }
self:
  error: Invalid "self" reference
  files:
    main.tf: |
      resource "terraform_data" "b" { input = self.id }
self-in-precondition:
  error: Invalid "self" reference
  files:
    main.tf: |
      resource "terraform_data" "b" {
        lifecycle {
          precondition {
            condition = self.id != ""
            error_message = "x"
          }
        }
      }
path-bad:
  error: Invalid "path" attribute
  files:
    main.tf: |
      locals { a = path.modul }
terraform-bad:
  error: Invalid "terraform" attribute
  files:
    main.tf: |
      locals { a = terraform.workspac }
terraform-env:
  error: Invalid "terraform" attribute
  files:
    main.tf: |
      locals { a = terraform.env }
bare-var:
  error: Invalid reference
  files:
    main.tf: |
      locals { a = var }
var-index:
  error: Invalid reference
  files:
    main.tf: |
      variable "x" { default = 1 }
      locals { a = var["x"] }
bare-each:
  error: Invalid reference
  files:
    main.tf: |
      resource "terraform_data" "b" {
        for_each = {a=1}
        input = each
      }
undeclared-data:
  error: Reference to undeclared resource
  files:
    main.tf: |
      locals { a = data.x_y.z.id }
undeclared-local:
  error: Reference to undeclared local value
  files:
    main.tf: |
      locals { a = local.b }
self-local:
  error: Self-referencing local value
  files:
    main.tf: |
      locals { a = local.a }
self-local-try:
  error: Self-referencing local value
  files:
    main.tf: |
      locals { a = try(local.a, 1) }
self-resource-other-instance:
  error: Self-referential block
  files:
    main.tf: |
      resource "terraform_data" "b" {
        count = 2
        input = count.index == 0 ? 1 : terraform_data.b[0].id
      }
self-depends-on:
  files:
    main.tf: |
      resource "terraform_data" "b" { depends_on = [terraform_data.b] }
self-count:
  error: Self-referential block
  files:
    main.tf: |
      resource "terraform_data" "b" { count = length(terraform_data.b) }
self-provisioner:
  files:
    main.tf: |
      resource "terraform_data" "b" {
        provisioner "local-exec" { command = "echo ${terraform_data.b.id}" }
      }
self-module-depends-on:
  error: Cycle
  files:
    main.tf: |
      module "m" {
        source = "./m"
        depends_on = [module.m]
      }
    m/main.tf: |
      output "o" { value = 1 }
module-feeds-itself:
  files:
    main.tf: |
      module "m" {
        source = "./m"
        x = module.m.o
      }
    m/main.tf: |
      variable "x" {}
      output "o" { value = 1 }
module-feeds-itself-const-key:
  files:
    main.tf: |
      module "m" {
        source = "./m"
        count = 1
        x = module.m[0].o
      }
    m/main.tf: |
      variable "x" {}
      output "o" { value = 1 }
module-feeds-itself-dynamic-key:
  error: Cycle
  files:
    main.tf: |
      module "m" {
        source = "./m"
        count = 1
        x = module.m[count.index].o
      }
    m/main.tf: |
      variable "x" {}
      output "o" { value = 1 }
validations-cross:
  error: Cycle
  files:
    main.tf: |
      variable "a" {
        default = 1
        validation {
          condition = var.a <= var.b
          error_message = "x"
        }
      }
      variable "b" {
        default = 1
        validation {
          condition = var.a <= var.b
          error_message = "x"
        }
      }
validation-via-local:
  error: Cycle
  files:
    main.tf: |
      locals { a = var.a }
      variable "a" {
        default = 1
        validation {
          condition = var.a == local.a
          error_message = "x"
        }
      }
provider-cycle:
  error: Cycle
  files:
    main.tf: |
      provider "tls" {
        proxy { url = tls_private_key.a.id }
      }
      resource "tls_private_key" "a" { algorithm = "ED25519" }
unknown-function-dead:
  files:
    main.tf: |
      locals { a = false ? lenght([]) : 1 }
unknown-function-try:
  files:
    main.tf: |
      locals { a = try(lenght([]), 1) }
list-function:
  error: Error in function call
  files:
    main.tf: |
      locals { a = list("a") }
typed-attr-with-no-instance:
  error: Unsupported attribute
  files:
    main.tf: |
      variable "o" {
        type = object({ a = string })
        default = { a = "x" }
      }
      resource "terraform_data" "b" {
        count = 0
        input = var.o.b
      }
typed-attr-via-each-with-no-instance:
  files:
    main.tf: |
      variable "o" {
        type = map(object({ a = string }))
        default = {}
      }
      resource "terraform_data" "b" {
        for_each = var.o
        input = each.value.b
      }
typed-attr-via-for:
  files:
    main.tf: |
      variable "o" {
        type = map(object({ a = string }))
        default = {}
      }
      locals { a = [for x in var.o : x.b] }
typed-attr-via-splat:
  error: Unsupported attribute
  files:
    main.tf: |
      variable "o" {
        type = list(object({ a = string }))
        default = []
      }
      locals { a = var.o[*].b }
typed-attr-via-index-with-no-instance:
  error: Unsupported attribute
  files:
    main.tf: |
      variable "o" {
        type = list(object({ a = string }))
        default = []
      }
      resource "terraform_data" "b" {
        count = 0
        input = var.o[count.index].b
      }
untyped-attr-with-no-instance:
  files:
    main.tf: |
      variable "o" { default = { a = "x" } }
      resource "terraform_data" "b" {
        count = 0
        input = var.o.b
      }
typed-list-for-each-in-with-no-instance-module:
  error: Invalid for_each argument
  files:
    main.tf: |
      module "m" {
        source = "./m"
        count = 0
      }
    m/main.tf: |
      variable "l" {
        type = list(string)
        default = []
      }
      resource "terraform_data" "b" { for_each = var.l }
bad-type-to-with-no-instance-module:
  error: Invalid value for input variable
  files:
    main.tf: |
      module "m" {
        source = "./m"
        count = 0
        l = "a"
      }
    m/main.tf: |
      variable "l" { type = list(string) }
bad-typed-var-to-with-no-instance-module:
  error: Invalid value for input variable
  files:
    main.tf: |
      variable "s" {
        type = string
        default = "a"
      }
      module "m" {
        source = "./m"
        count = 0
        l = var.s
      }
    m/main.tf: |
      variable "l" { type = list(string) }
validation-in-with-no-instance-module:
  error: Invalid value for variable
  files:
    main.tf: |
      module "m" {
        source = "./m"
        count = 0
        l = "a"
      }
    m/main.tf: |
      variable "l" {
        validation {
          condition = var.l == "b"
          error_message = "x"
        }
      }
default-validation-in-with-no-instance-module:
  error: Invalid value for variable
  files:
    main.tf: |
      module "m" {
        source = "./m"
        count = 0
      }
    m/main.tf: |
      variable "l" {
        default = "a"
        validation {
          condition = var.l == "b"
          error_message = "x"
        }
      }
null-nonnullable:
  error: Required variable not set
  files:
    main.tf: |
      module "m" {
        source = "./m"
        l = null
      }
    m/main.tf: |
      variable "l" { nullable = false }
null-nonnullable-with-no-instance:
  error: Required variable not set
  files:
    main.tf: |
      module "m" {
        source = "./m"
        count = 0
        l = null
      }
    m/main.tf: |
      variable "l" { nullable = false }
empty-list-for-each:
  error: Invalid for_each argument
  files:
    main.tf: |
      resource "terraform_data" "b" { for_each = [] }
null-for-each:
  error: Invalid for_each argument
  files:
    main.tf: |
      resource "terraform_data" "b" { for_each = null }
numbers-for-each:
  error: Invalid for_each set argument
  files:
    main.tf: |
      resource "terraform_data" "b" { for_each = toset([1]) }
null-member-for-each:
  error: Invalid for_each set argument
  files:
    main.tf: |
      resource "terraform_data" "b" { for_each = toset(["a", null]) }
count-bool:
  error: Incorrect value type
  files:
    main.tf: |
      resource "terraform_data" "b" { count = true }
count-string:
  files:
    main.tf: |
      resource "terraform_data" "b" { count = "1" }
count-null:
  error: Invalid count argument
  files:
    main.tf: |
      resource "terraform_data" "b" { count = null }
count-negative:
  error: Invalid count argument
  files:
    main.tf: |
      resource "terraform_data" "b" { count = -1 }
count-sensitive:
  files:
    main.tf: |
      resource "terraform_data" "b" { count = sensitive(1) }
dynamic-null:
  error: Invalid dynamic for_each value
  files:
    main.tf: |
      provider "tls" {
        dynamic "proxy" {
          for_each = null
          content { from_env = false }
        }
      }
      resource "tls_private_key" "a" { algorithm = "ED25519" }
dynamic-string:
  error: Invalid dynamic for_each value
  files:
    main.tf: |
      provider "tls" {
        dynamic "proxy" {
          for_each = "a"
          content { from_env = false }
        }
      }
      resource "tls_private_key" "a" { algorithm = "ED25519" }
inconsistent-conditional:
  error: Inconsistent conditional result types
  files:
    main.tf: |
      locals { a = true ? { a = 1 } : [] }
inconsistent-conditional-string:
  error: Inconsistent conditional result types
  files:
    main.tf: |
      locals { a = true ? "a" : [] }
precondition-with-no-instance-const:
  files:
    main.tf: |
      locals { no = false }
      resource "terraform_data" "b" {
        count = 0
        lifecycle {
          precondition {
            condition = local.no
            error_message = "x"
          }
        }
      }
output-precondition:
  error: Module output value precondition failed
  files:
    main.tf: |
      locals { no = false }
      output "b" {
        value = 1
        precondition {
          condition = local.no
          error_message = "x"
        }
      }
postcondition:
  error: Resource postcondition failed
  files:
    main.tf: |
      locals { no = false }
      resource "terraform_data" "b" {
        lifecycle {
          postcondition {
            condition = local.no
            error_message = "x"
          }
        }
      }
check-false:
  files:
    main.tf: |
      locals { no = false }
      check "b" {
        assert {
          condition = local.no
          error_message = "x"
        }
      }
check-undeclared:
  error: Reference to undeclared local value
  files:
    main.tf: |
      check "b" {
        assert {
          condition = local.no
          error_message = "x"
        }
      }
provisioner-failing-by-var:
  files:
    main.tf: |
      variable "l" { default = [] }
      resource "terraform_data" "b" {
        provisioner "local-exec" { command = var.l[0] }
      }
connection-undeclared-without-provisioner:
  files:
    main.tf: |
      resource "terraform_data" "b" {
        connection { host = var.nope }
      }
error-message-failing:
  error: Invalid index
  files:
    main.tf: |
      variable "l" {
        default = []
        validation {
          condition = length(var.l) == 0
          error_message = "x ${var.l[0]}"
        }
      }
error-message-undeclared:
  error: Reference to undeclared input variable
  files:
    main.tf: |
      variable "l" {
        default = []
        validation {
          condition = length(var.l) == 0
          error_message = "x ${var.nope}"
        }
      }
sensitive-root-output:
  error: Output refers to sensitive values
  files:
    main.tf: |
      variable "s" {
        default = 1
        sensitive = true
      }
      output "o" { value = { a = var.s + 1 } }
sensitive-child-output-unmarked:
  files:
    main.tf: |
      module "m" { source = "./m" }
    m/main.tf: |
      variable "s" {
        default = 1
        sensitive = true
      }
      output "o" { value = var.s }
sensitive-length:
  files:
    main.tf: |
      variable "s" {
        default = "a"
        sensitive = true
      }
      output "o" { value = length([var.s]) }
sensitive-keys-for-each:
  error: Invalid for_each argument
  files:
    main.tf: |
      variable "s" {
        default = { a = 1 }
        sensitive = true
      }
      resource "terraform_data" "b" { for_each = toset(keys(var.s)) }
sensitive-merge-for-each:
  error: Invalid for_each argument
  files:
    main.tf: |
      variable "s" {
        default = { a = 1 }
        sensitive = true
      }
      resource "terraform_data" "b" { for_each = merge(var.s, { b = 1 }) }
sensitive-cond-for-each:
  error: Invalid for_each argument
  files:
    main.tf: |
      variable "s" {
        default = "a"
        sensitive = true
      }
      resource "terraform_data" "b" { for_each = var.s != "" ? { b = 1 } : {} }
sensitive-for-each-in-with-no-instance-module:
  error: Invalid for_each argument
  files:
    main.tf: |
      module "m" {
        source = "./m"
        count = 0
      }
    m/main.tf: |
      variable "s" {
        default = { a = 1 }
        sensitive = true
      }
      resource "terraform_data" "b" { for_each = var.s }
sensitive-passed-for-each:
  error: Invalid for_each argument
  files:
    main.tf: |
      module "m" {
        source = "./m"
        s = sensitive({ a = 1 })
      }
    m/main.tf: |
      variable "s" { type = map(number) }
      resource "terraform_data" "b" { for_each = var.s }
timestamp-count:
  error: Invalid count argument
  files:
    main.tf: |
      resource "terraform_data" "b" { count = timestamp() == "" ? 1 : 0 }
template-missing-var-dead-branch:
  error: Invalid function argument
  files:
    main.tf: |
      locals { a = templatefile("t.tpl", {}) }
    t.tpl: |
      %{ if false }${x}%{ endif }
template-missing-var-unknown-vars:
  error: Invalid function argument
  files:
    main.tf: |
      resource "terraform_data" "n" {}
      locals { a = templatefile("t.tpl", { y = terraform_data.n.id }) }
    t.tpl: |
      ${y} ${x}
null-template:
  error: Invalid template interpolation value
  files:
    main.tf: |
      variable "n" { default = null }
      locals { a = "x${var.n}" }
tfvars-wrong-type:
  error: Invalid value for input variable
  files:
    main.tf: |
      variable "n" { type = number }
    terraform.tfvars: |
      n = "a"
provider-arg-failing:
  error: Invalid index
  files:
    main.tf: |
      variable "l" { default = [] }
      provider "tls" {
        proxy { url = var.l[0] }
      }
      resource "tls_private_key" "a" { algorithm = "ED25519" }
import-undeclared-id:
  error: Reference to undeclared input variable
  files:
    main.tf: |
      import {
        to = terraform_data.k
        id = var.nope
      }
json-undeclared:
  error: Reference to undeclared input variable
  files:
    a.tf.json: |
      {"resource":{"terraform_data":{"a":{"input":"${var.nope}"}}}}
json-depends-on-undeclared:
  error: Reference to undeclared resource
  files:
    a.tf.json: |
      {"resource":{"terraform_data":{"a":{"depends_on":["terraform_data.nope"]}}}}
json-dynamic:
  files:
    a.tf.json: |
      {"variable":{"l":{"default":[1],"description":"${not.a.ref}"}},"provider":{"tls":{"dynamic":{"proxy":{"for_each":"${var.l}","content":{"from_env":"${proxy.value == 2}"}}}}},"resource":{"tls_private_key":{"a":{"algorithm":"ED25519","lifecycle":{"ignore_changes":["algorithm"]}}}}}
json-provider-ref:
  files:
    a.tf.json: |
      {"provider":{"null":{"alias":"x"}},"resource":{"null_resource":{"a":{"provider":"null.x","//":"${nope}"}}}}
quoted-depends-on:
  files:
    main.tf: |
      resource "terraform_data" "a" { depends_on = ["terraform_data.k"] }
iterator:
  files:
    main.tf: |
      provider "tls" {
        dynamic "proxy" {
          for_each = { a = false }
          iterator = it
          content { from_env = it.value }
        }
      }
      resource "tls_private_key" "a" { algorithm = "ED25519" }
iterator-wrong-name:
  error: Reference to undeclared resource
  files:
    main.tf: |
      provider "tls" {
        dynamic "proxy" {
          for_each = { a = false }
          iterator = it
          content { from_env = proxy.value }
        }
      }
      resource "tls_private_key" "a" { algorithm = "ED25519" }
iterator-attribute-missing:
  error: Unsupported attribute
  files:
    main.tf: |
      provider "tls" {
        dynamic "proxy" {
          for_each = [{ a = false }]
          content { from_env = proxy.value.b }
        }
      }
      resource "tls_private_key" "a" { algorithm = "ED25519" }
resource-prefix:
  files:
    main.tf: |
      locals { a = resource.terraform_data.k.id }
provisioner-keywords:
  files:
    main.tf: |
      resource "terraform_data" "a" {
        provisioner "local-exec" {
          when = destroy
          on_failure = continue
          command = "echo ${self.id}"
        }
        lifecycle { ignore_changes = [input] }
      }
scoped-data:
  files:
    main.tf: |
      check "c" {
        data "terraform_remote_state" "s" {
          backend = "local"
        }
        assert {
          condition = data.terraform_remote_state.s.backend != ""
          error_message = "x"
        }
      }
computed-key-on-single-resource:
  error: Invalid index
  files:
    main.tf: |
      resource "terraform_data" "b" {
        for_each = toset(["x"])
        input = terraform_data.k[each.key].id
      }
each-value-attribute:
  error: Unsupported attribute
  files:
    main.tf: |
      resource "terraform_data" "b" {
        for_each = { a = { n = 1 }, b = { m = 2 } }
        input = each.value.n
      }
absent-for-each-key:
  error: Invalid index
  files:
    main.tf: |
      resource "terraform_data" "a" { for_each = toset(["x"]) }
      resource "terraform_data" "b" {
        for_each = toset(["x", "y"])
        input = terraform_data.a[each.key].id
      }
absent-module-key:
  error: Invalid index
  files:
    main.tf: |
      module "m" {
        source = "./m"
        for_each = toset(["a"])
      }
      locals { a = module.m["b"].o }
    m/main.tf: |
      output "o" { value = 1 }
output-attribute-missing:
  error: Unsupported attribute
  files:
    main.tf: |
      module "m" { source = "./m" }
      locals { a = module.m.o.b }
    m/main.tf: |
      output "o" { value = { a = 1 } }
whole-module-passed:
  error: Invalid value for input variable
  files:
    main.tf: |
      module "m" { source = "./m" }
      module "n" {
        source = "./n"
        x = module.m
      }
    m/main.tf: |
      output "o" { value = [1] }
    n/main.tf: |
      variable "x" { type = object({ o = string }) }
whole-module-passed-lacks:
  error: Invalid value for input variable
  files:
    main.tf: |
      module "m" { source = "./m" }
      module "n" {
        source = "./n"
        x = module.m
      }
    m/main.tf: |
      output "o" { value = [1] }
    n/main.tf: |
      variable "x" { type = object({ p = string }) }
whole-resource-passed:
  files:
    main.tf: |
      module "n" {
        source = "./n"
        x = terraform_data.k
      }
    n/main.tf: |
      variable "x" { type = object({ id = string }) }
id-passed-as-list:
  error: Invalid value for input variable
  files:
    main.tf: |
      module "n" {
        source = "./n"
        x = terraform_data.k.id
      }
    n/main.tf: |
      variable "x" { type = list(string) }
template-passed-as-list:
  error: Invalid value for input variable
  files:
    main.tf: |
      module "n" {
        source = "./n"
        x = "a-${terraform_data.k.id}"
      }
    n/main.tf: |
      variable "x" { type = list(string) }
splat-passed-as-string:
  error: Invalid value for input variable
  files:
    main.tf: |
      resource "terraform_data" "a" { count = 1 }
      module "n" {
        source = "./n"
        x = terraform_data.a[*].id
      }
    n/main.tf: |
      variable "x" { type = string }
typed-list-into-string-function-idle:
  error: Invalid function argument
  files:
    main.tf: |
      variable "l" {
        type = list(string)
        default = []
      }
      resource "terraform_data" "a" {
        count = 0
        input = lower(var.l)
      }
typed-list-in-template-idle:
  files:
    main.tf: |
      variable "l" {
        type = list(string)
        default = []
      }
      resource "terraform_data" "a" {
        count = 0
        input = "a${var.l}"
      }
typed-empty-list-to-list-of-other:
  error: Invalid value for input variable
  files:
    main.tf: |
      variable "l" {
        type = list(string)
        default = []
      }
      module "n" {
        source = "./n"
        x = var.l
      }
    n/main.tf: |
      variable "x" { type = list(object({ a = string })) }
typed-map-to-object:
  files:
    main.tf: |
      variable "l" {
        type = map(string)
        default = { a = "b" }
      }
      module "n" {
        source = "./n"
        x = var.l
      }
    n/main.tf: |
      variable "x" { type = object({ a = string, b = optional(list(string)) }) }
typed-null-of-other-type:
  error: Invalid value for input variable
  files:
    main.tf: |
      variable "l" {
        type = string
        default = null
      }
      module "n" {
        source = "./n"
        x = var.l
      }
    n/main.tf: |
      variable "x" { type = list(string) }
typed-in-dead-branch:
  files:
    main.tf: |
      variable "o" {
        type = object({ a = string })
        default = null
      }
      locals { a = var.o != null ? var.o.b : 1 }
typed-in-and:
  files:
    main.tf: |
      variable "o" {
        type = object({ a = bool })
        default = null
      }
      locals { a = var.o != null && var.o.b }
typed-lookup:
  files:
    main.tf: |
      variable "o" {
        type = object({ a = bool })
        default = { a = true }
      }
      locals { a = lookup(var.o, "b", 1) }
typed-string-length-and-splat:
  files:
    main.tf: |
      variable "o" {
        type = string
        default = "a"
      }
      locals { a = [length(var.o), var.o[*], var.o.*] }
typed-set:
  files:
    main.tf: |
      variable "o" {
        type = set(string)
        default = ["a"]
      }
      locals { a = [join(",", var.o), tolist(var.o)[0], sort(var.o)[0], contains(var.o, "a"), one(var.o), flatten(var.o), setunion(var.o, ["b"]), format("%v", var.o), formatlist("%s", var.o), compact(var.o), zipmap(var.o, [1]), max(1, length(var.o))] }
typed-conditional-of-other-kinds:
  error: Invalid for_each argument
  files:
    main.tf: |
      variable "o" {
        type = list(string)
        default = ["a"]
      }
      resource "terraform_data" "a" { for_each = true ? var.o : toset([]) }
typed-conditional-set:
  files:
    main.tf: |
      variable "o" {
        type = set(string)
        default = ["a"]
      }
      locals { a = (true ? var.o : tolist(["b"]))[0] }
conditional-of-tuple-and-set:
  files:
    main.tf: |
      variable "o" { default = ["a"] }
      variable "on" { default = false }
      resource "terraform_data" "a" { for_each = var.on ? toset(var.o) : [] }
conditional-of-tuple-and-null-set:
  files:
    main.tf: |
      variable "o" {
        type = set(string)
        default = null
      }
      resource "terraform_data" "a" { for_each = var.o != null ? var.o : [] }
conditional-of-tuple-and-toset-null:
  files:
    main.tf: |
      variable "o" {
        type = list(string)
        default = null
      }
      resource "terraform_data" "a" { for_each = var.o != null ? toset(var.o) : [] }
conditional-of-numbers-and-unknown-set:
  files:
    main.tf: |
      locals { on = true }
      resource "terraform_data" "a" { for_each = local.on ? [1] : toset([terraform_data.k.id]) }
conditional-typed-number-with-string:
  files:
    main.tf: |
      variable "n" {
        type = number
        default = 1
      }
      locals { a = (true ? var.n : "x") == "1" ? 1 : [][0] }
conditional-null-typed:
  files:
    main.tf: |
      variable "s" {
        type = string
        default = null
      }
      variable "n" { default = 1 }
      locals { a = { "1" = 1 }[true ? var.n : var.s] }
try-typed:
  files:
    main.tf: |
      variable "o" {
        type = object({ a = optional(object({ b = string })) })
        default = {}
      }
      locals { a = try(var.o.a.b, var.o.c, "x") }
try-typed-last:
  files:
    main.tf: |
      variable "o" {
        type = object({ a = optional(string) })
        default = {}
      }
      locals { a = try(var.o.a, var.o.c) }
try-typed-fallback-has-other-type:
  files:
    main.tf: |
      variable "o" {
        type = object({ a = optional(string, "{}") })
        default = {}
      }
      locals { a = try(jsondecode(var.o.a), var.o.a)[*] }
coalesce-typed:
  files:
    main.tf: |
      variable "s" {
        type = string
        default = null
      }
      locals { a = coalesce(var.s, "x") }
validation-sees-typed:
  files:
    main.tf: |
      variable "l" {
        type = list(string)
        default = []
        validation {
          condition = var.l == [] || true
          error_message = "x"
        }
      }
validation-null-guard:
  files:
    main.tf: |
      module "m" { source = "./m" }
    m/main.tf: |
      variable "l" {
        type = string
        default = null
        validation {
          condition = var.l == null || length(var.l) > 1
          error_message = "x"
        }
      }
validation-sensitive:
  error: Invalid value for variable
  files:
    main.tf: |
      module "m" {
        source = "./m"
        l = "a"
      }
    m/main.tf: |
      variable "l" {
        sensitive = true
        validation {
          condition = length(var.l) > 4
          error_message = "x"
        }
      }
nonsensitive-keys:
  files:
    main.tf: |
      variable "s" {
        default = { a = 1 }
        sensitive = true
      }
      resource "terraform_data" "b" { for_each = nonsensitive(toset(keys(var.s))) }
nonsensitive-in-try:
  files:
    main.tf: |
      variable "s" {
        default = { a = 1 }
        sensitive = true
      }
      resource "terraform_data" "b" { for_each = try(nonsensitive(var.s), var.s) }
sensitive-lookup-default:
  files:
    main.tf: |
      variable "s" {
        default = "x"
        sensitive = true
      }
      output "o" { value = lookup({ a = 1 }, "a", var.s) }
sensitive-lookup-default-is-taken:
  error: Output refers to sensitive values
  files:
    main.tf: |
      variable "s" {
        default = "x"
        sensitive = true
      }
      output "o" { value = lookup(tomap({ a = "1" }), "b", var.s) }
postcondition-on-an-argument:
  error: Resource postcondition failed
  files:
    main.tf: |
      resource "terraform_data" "a" {
        input = "new"
        lifecycle {
          postcondition {
            condition     = self.input == "old"
            error_message = "No."
          }
        }
      }
postcondition-on-what-is-computed:
  files:
    main.tf: |
      resource "terraform_data" "a" {
        input = "new"
        lifecycle {
          postcondition {
            condition     = self.output == "old"
            error_message = "No."
          }
        }
      }
part-of-an-argument-as-a-key:
  error: Invalid index
  files:
    main.tf: |
      resource "terraform_data" "a" { input = { names = ["new"] } }
      resource "terraform_data" "b" { input = { old = 1 }[terraform_data.a.input.names[0]] }
argument-within-try-as-a-key:
  error: Invalid index
  files:
    main.tf: |
      resource "terraform_data" "a" { input = "new" }
      resource "terraform_data" "b" { input = { old = 1 }[try(terraform_data.a.input, "old")] }
number-that-an-argument-is-set-to:
  error: Resource precondition failed
  files:
    main.tf: |
      resource "terraform_data" "a" { input = 2 }
      resource "terraform_data" "b" {
        lifecycle {
          precondition {
            condition     = terraform_data.a.input == 1
            error_message = "No."
          }
        }
      }
key-that-a-map-argument-lacks:
  error: Invalid index
  files:
    main.tf: |
      resource "null_resource" "a" { triggers = { name = "x" } }
      resource "terraform_data" "b" { input = null_resource.a.triggers["nmae"] }
argument-as-its-provider-converts-it:
  files:
    main.tf: |
      resource "null_resource" "a" { triggers = { size = 1 } }
      resource "terraform_data" "b" {
        lifecycle {
          precondition {
            condition     = null_resource.a.triggers.size == "1"
            error_message = "No."
          }
        }
      }
check-whose-condition-fails:
  error: Unsupported attribute
  files:
    main.tf: |
      locals { v = {} }
      check "c" {
        assert {
          condition     = local.v.a == 1
          error_message = "No."
        }
      }
check-whose-condition-is-false:
  files:
    main.tf: |
      locals { v = { a = 2 } }
      check "c" {
        assert {
          condition     = local.v.a == 1
          error_message = "No."
        }
      }
sensitive-values-keys:
  files:
    main.tf: |
      variable "s" {
        default = "x"
        sensitive = true
      }
      resource "terraform_data" "b" { for_each = toset(keys({ a = var.s })) }
sensitive-values-in-for:
  files:
    main.tf: |
      variable "s" {
        default = "x"
        sensitive = true
      }
      resource "terraform_data" "b" { for_each = { for k, v in { a = var.s } : k => v } }
sensitive-values-filter:
  error: Invalid for_each argument
  files:
    main.tf: |
      variable "s" {
        default = "x"
        sensitive = true
      }
      resource "terraform_data" "b" { for_each = { for k, v in { a = var.s } : k => v if v != null } }
sensitive-null-compare:
  error: Invalid for_each argument
  files:
    main.tf: |
      variable "s" {
        default = "x"
        sensitive = true
      }
      resource "terraform_data" "b" { for_each = var.s != null ? { a = 1 } : {} }
sensitive-module-output:
  error: Output refers to sensitive values
  files:
    main.tf: |
      module "m" { source = "./m" }
      output "o" { value = module.m.o }
    m/main.tf: |
      output "o" {
        value = 1
        sensitive = true
      }
sensitive-whole-module:
  error: Output refers to sensitive values
  files:
    main.tf: |
      module "m" { source = "./m" }
      output "o" { value = module.m }
    m/main.tf: |
      output "o" {
        value = 1
        sensitive = true
      }
sensitive-through-resource:
  error: Output refers to sensitive values
  files:
    main.tf: |
      variable "s" {
        default = "x"
        sensitive = true
      }
      resource "terraform_data" "b" { input = var.s }
      output "o" { value = terraform_data.b.input }
sensitive-provider-attribute:
  error: Output refers to sensitive values
  files:
    main.tf: |
      resource "random_password" "b" { length = 8 }
      output "o" { value = random_password.b.result }
new-id-not-null:
  error: Invalid count argument
  files:
    main.tf: |
      resource "null_resource" "n" {}
      resource "terraform_data" "b" { count = null_resource.n.id != null ? 1 : 0 }
new-builtin-id-not-null:
  files:
    main.tf: |
      resource "terraform_data" "n" {}
      resource "terraform_data" "b" { count = terraform_data.n.id != null ? 1 : 0 }
new-id-in-prefixed-template-nonempty:
  files:
    main.tf: |
      resource "null_resource" "n" {}
      resource "terraform_data" "b" { count = "x/${null_resource.n.id}" != "" ? 1 : 0 }
new-ids-length:
  files:
    main.tf: |
      resource "null_resource" "n" { count = 2 }
      resource "terraform_data" "b" { count = length(null_resource.n[*].id) }
new-ids-set:
  error: Invalid for_each argument
  files:
    main.tf: |
      resource "null_resource" "n" { count = 2 }
      resource "terraform_data" "b" { for_each = toset(null_resource.n[*].id) }
new-ids-set-nonempty:
  files:
    main.tf: |
      resource "null_resource" "n" { count = 2 }
      resource "terraform_data" "b" { count = length(toset(null_resource.n[*].id)) > 0 ? 1 : 0 }
new-ids-set-length:
  error: Invalid count argument
  files:
    main.tf: |
      resource "null_resource" "n" { count = 2 }
      resource "terraform_data" "b" { count = length(toset(null_resource.n[*].id)) }
new-ids-flatten:
  error: Invalid for_each argument
  files:
    main.tf: |
      resource "null_resource" "n" { count = 2 }
      resource "terraform_data" "b" { for_each = toset(flatten([null_resource.n[*].id])) }
new-ids-flatten-length:
  files:
    main.tf: |
      resource "null_resource" "n" { count = 2 }
      resource "terraform_data" "b" { count = length(flatten([null_resource.n[*].id])) }
new-ids-compact:
  error: Invalid count argument
  files:
    main.tf: |
      resource "null_resource" "n" { count = 2 }
      resource "terraform_data" "b" { count = length(compact(null_resource.n[*].id)) }
new-ids-sort-length:
  files:
    main.tf: |
      resource "null_resource" "n" { count = 2 }
      resource "terraform_data" "b" { count = length(sort(null_resource.n[*].id)) }
new-ids-formatlist-length:
  files:
    main.tf: |
      resource "null_resource" "n" { count = 2 }
      resource "terraform_data" "b" { count = length(formatlist("a%s", null_resource.n[*].id)) }
new-ids-distinct-length:
  error: Invalid count argument
  files:
    main.tf: |
      resource "null_resource" "n" { count = 2 }
      resource "terraform_data" "b" { count = length(distinct(null_resource.n[*].id)) }
new-id-format-nonempty:
  files:
    main.tf: |
      resource "null_resource" "n" {}
      resource "terraform_data" "b" { count = format("x/%s", null_resource.n.id) != "" ? 1 : 0 }
new-id-jsonencode-nonempty:
  files:
    main.tf: |
      resource "null_resource" "n" {}
      resource "terraform_data" "b" { count = jsonencode({ a = null_resource.n.id }) != "" ? 1 : 0 }
new-id-startswith:
  files:
    main.tf: |
      resource "null_resource" "n" {}
      resource "terraform_data" "b" { count = startswith("arn:${null_resource.n.id}", "arn") ? 1 : 0 }
new-id-try:
  error: Invalid for_each argument
  files:
    main.tf: |
      resource "null_resource" "n" { count = 1 }
      resource "terraform_data" "b" { for_each = toset([try(null_resource.n[0].id, "")]) }
new-id-can:
  error: Invalid count argument
  files:
    main.tf: |
      resource "null_resource" "n" {}
      resource "terraform_data" "b" { count = can(null_resource.n.id) ? 1 : 0 }
new-id-lookup-around-map:
  files:
    main.tf: |
      resource "null_resource" "n" {}
      locals { m = { rules = { a = 1 }, id = null_resource.n.id } }
      resource "terraform_data" "b" { for_each = lookup(local.m, "rules", {}) }
new-id-zipmap-keys:
  error: Invalid for_each argument
  files:
    main.tf: |
      resource "null_resource" "n" {}
      resource "terraform_data" "b" { for_each = zipmap([null_resource.n.id], [1]) }
new-id-in-key-template:
  error: Invalid for_each argument
  files:
    main.tf: |
      resource "null_resource" "n" {}
      resource "terraform_data" "b" { for_each = { for x in [null_resource.n] : "a-${x.id}" => x } }
new-id-same-branches:
  files:
    main.tf: |
      resource "null_resource" "n" {}
      resource "terraform_data" "b" { count = null_resource.n.id == "" ? 1 : 1 }
new-id-setproduct:
  files:
    main.tf: |
      resource "null_resource" "n" {}
      resource "terraform_data" "b" { count = length(setproduct([null_resource.n.id], ["a"])) }
new-resource-whole:
  files:
    main.tf: |
      resource "null_resource" "n" { for_each = toset(["a"]) }
      resource "terraform_data" "b" { for_each = null_resource.n }
new-resource-configured-attribute:
  files:
    main.tf: |
      resource "null_resource" "n" { triggers = { a = "x" } }
      resource "terraform_data" "b" { for_each = null_resource.n.triggers }
new-resource-not-null:
  files:
    main.tf: |
      resource "null_resource" "n" {}
      resource "terraform_data" "b" { count = null_resource.n != null ? 1 : 0 }
new-id-module-count:
  error: Invalid for_each argument
  files:
    main.tf: |
      resource "null_resource" "n" {}
      module "m" {
        source = "./m"
        for_each = toset([null_resource.n.id])
      }
    m/main.tf: |
      output "o" { value = 1 }
module-depends-on-cycle:
  error: Cycle
  files:
    main.tf: |
      module "m" {
        source = "./m"
        depends_on = [terraform_data.a]
      }
      resource "terraform_data" "a" { input = module.m.o }
    m/main.tf: |
      output "o" { value = 1 }
locals-cycle:
  error: Cycle
  files:
    main.tf: |
      locals {
        a = local.b
        b = false ? local.a : 1
      }
module-count-cycle:
  files:
    main.tf: |
      module "m" {
        source = "./m"
        count = length(module.n.o)
      }
      module "n" {
        source = "./n"
        x = module.m[0].o
      }
    m/main.tf: |
      output "o" { value = 1 }
    n/main.tf: |
      variable "x" {}
      output "o" { value = [1] }
depends-on-module-with-input-from-dependent:
  error: Cycle
  files:
    main.tf: |
      module "m" {
        source = "./m"
        x = terraform_data.a.id
      }
      resource "terraform_data" "a" { depends_on = [module.m] }
    m/main.tf: |
      variable "x" {}
depends-on-module-instance:
  error: Cycle
  files:
    main.tf: |
      module "m" {
        source = "./m"
        count = 1
        x = terraform_data.a.id
      }
      resource "terraform_data" "a" { depends_on = [module.m[0]] }
    m/main.tf: |
      variable "x" {}
module-index-string-output:
  error: Cycle
  files:
    main.tf: |
      module "m" {
        source = "./m"
        x = module.m["o"]
      }
    m/main.tf: |
      variable "x" {}
      output "o" { value = 1 }
legacy-splat-module:
  error: Cycle
  files:
    main.tf: |
      module "m" {
        source = "./m"
        count = 1
        x = module.m.*.o
      }
    m/main.tf: |
      variable "x" {}
      output "o" { value = 1 }
legacy-index-module:
  files:
    main.tf: |
      module "m" {
        source = "./m"
        count = 1
        x = module.m.0.o
      }
    m/main.tf: |
      variable "x" {}
      output "o" { value = 1 }
cycle-in-idle-resources:
  error: Cycle
  files:
    main.tf: |
      resource "terraform_data" "a" {
        count = 0
        input = terraform_data.b
      }
      resource "terraform_data" "b" {
        count = 0
        input = terraform_data.a
      }
cycle-in-empty-dynamic:
  error: Cycle
  files:
    main.tf: |
      provider "tls" {
        dynamic "proxy" {
          for_each = []
          content { url = tls_private_key.a.id }
        }
      }
      resource "tls_private_key" "a" { algorithm = "ED25519" }
provisioner-cycle:
  error: Cycle
  files:
    main.tf: |
      resource "terraform_data" "a" {
        provisioner "local-exec" { command = terraform_data.b.id }
      }
      resource "terraform_data" "b" { input = terraform_data.a.id }
connection-cycle:
  error: Cycle
  files:
    main.tf: |
      resource "terraform_data" "a" {
        connection { host = terraform_data.b.id }
      }
      resource "terraform_data" "b" { input = terraform_data.a.id }
provisioner-self-with-count:
  error: Cycle
  files:
    main.tf: |
      resource "terraform_data" "a" {
        count = 2
        provisioner "local-exec" { command = terraform_data.a[count.index].id }
      }
provisioner-self-with-constant-key:
  files:
    main.tf: |
      resource "terraform_data" "a" {
        count = 2
        provisioner "local-exec" { command = terraform_data.a[0].id }
      }
depends-on-self-with-constant-key:
  files:
    main.tf: |
      resource "terraform_data" "a" {
        count = 2
        depends_on = [terraform_data.a[0]]
      }
postcondition-cycle:
  error: Cycle
  files:
    main.tf: |
      resource "terraform_data" "a" {
        lifecycle {
          postcondition {
            condition = terraform_data.b.id != ""
            error_message = "x"
          }
        }
      }
      resource "terraform_data" "b" { input = terraform_data.a.id }
precondition-through-local-to-self:
  error: Cycle
  files:
    main.tf: |
      locals { id = terraform_data.a.id }
      resource "terraform_data" "a" {
        lifecycle {
          postcondition {
            condition = local.id != ""
            error_message = "x"
          }
        }
      }
output-precondition-cycle:
  error: Cycle
  files:
    main.tf: |
      module "m" {
        source = "./m"
        x = module.m.o
      }
    m/main.tf: |
      variable "x" {}
      output "o" {
        value = 1
        depends_on = [var.x]
      }
template-fails-with-values:
  error: Error in function call
  files:
    main.tf: |
      locals { a = templatefile("t.tpl", { l = [] }) }
    t.tpl: |
      ${l[0]}
template-for-variable:
  files:
    main.tf: |
      locals { a = templatefile("t.tpl", { l = [1] }) }
    t.tpl: |
      %{ for i, x in l ~}${i}${x}$${HOME} %%{ y }%{ endfor }
template-shell-variable:
  error: Invalid function argument
  files:
    main.tf: |
      locals { a = templatefile("t.tpl", {}) }
    t.tpl: |
      echo ${HOME}
template-shell-default:
  error: Error in function call
  files:
    main.tf: |
      locals { a = templatefile("t.tpl", {}) }
    t.tpl: |
      echo ${HOME:-x}
object-key-traversal:
  files:
    main.tf: |
      locals { a = { (terraform.workspace) = 1, for = 2, null = 3, true = 4 } }
for-shadows-var:
  files:
    main.tf: |
      locals { a = [for each in [{ x = 1 }] : each.x] }
for-shadows-module:
  files:
    main.tf: |
      locals { a = [for module in [{ x = 1 }] : module.x] }
provider-function:
  files:
    main.tf: |
      locals { a = provider::terraform::encode_expr(1) }
      terraform {
        required_providers {
          terraform = { source = "terraform.io/builtin/terraform" }
        }
      }
list-of-unknown-length-passed-as-set:
  files:
    main.tf: |
      module "m" {
        source = "./m"
        x = { s = split(",", terraform_data.k.id), t = split(",", terraform_data.k.id) }
      }
    m/main.tf: |
      variable "x" { type = object({ s = set(string), t = set(any) }) }
      resource "terraform_data" "a" { for_each = var.x.s }
      resource "terraform_data" "b" { for_each = var.x.t }
list-of-unknown-length-in-for-each:
  error: Invalid for_each argument
  files:
    main.tf: |
      resource "terraform_data" "a" { for_each = split(",", terraform_data.k.id) }
typed-object-beside-an-empty-one:
  files:
    main.tf: |
      variable "o" {
        type = object({ a = string })
        default = { a = "x" }
      }
      locals { a = [tolist([var.o, {}])[0].a, tolist([var.o, { b = "y" }])[0].a, (var.o.a == "x" ? var.o : {}).a] }
other-attribute-of-a-sensitive-resource:
  files:
    main.tf: |
      resource "random_password" "b" { length = 8 }
      output "o" { value = random_password.b.id }
undeclared-in-a-dynamic-block-over-nothing:
  files:
    main.tf: |
      resource "terraform_data" "c" { count = 1 }
      module "m" { source = "./m" }
      resource "tls_cert_request" "a" {
        private_key_pem = terraform_data.c[0].id
        dynamic "subject" {
          for_each = []
          content { country = var.nope }
        }
      }
    m/main.tf: |
      output "o" { value = 1 }
each-in-a-dynamic-block-over-nothing:
  files:
    main.tf: |
      resource "terraform_data" "c" { count = 1 }
      module "m" { source = "./m" }
      resource "tls_cert_request" "a" {
        private_key_pem = terraform_data.c[0].id
        dynamic "subject" {
          for_each = []
          content { country = each.value }
        }
      }
    m/main.tf: |
      output "o" { value = 1 }
constant-in-a-dynamic-block-over-nothing:
  files:
    main.tf: |
      resource "terraform_data" "c" { count = 1 }
      module "m" { source = "./m" }
      resource "tls_cert_request" "a" {
        private_key_pem = terraform_data.c[0].id
        dynamic "subject" {
          for_each = []
          content { country = [][0] }
        }
      }
    m/main.tf: |
      output "o" { value = 1 }
missing-key-in-a-dynamic-block-over-nothing:
  files:
    main.tf: |
      resource "terraform_data" "c" { count = 1 }
      module "m" { source = "./m" }
      resource "tls_cert_request" "a" {
        private_key_pem = terraform_data.c[0].id
        dynamic "subject" {
          for_each = []
          content { country = terraform_data.c.id }
        }
      }
    m/main.tf: |
      output "o" { value = 1 }
output-in-a-dynamic-block-over-nothing:
  files:
    main.tf: |
      resource "terraform_data" "c" { count = 1 }
      module "m" { source = "./m" }
      resource "tls_cert_request" "a" {
        private_key_pem = terraform_data.c[0].id
        dynamic "subject" {
          for_each = []
          content { country = module.m.p }
        }
      }
    m/main.tf: |
      output "o" { value = 1 }
undeclared-in-a-dynamic-block-over-var-l-empty:
  files:
    main.tf: |
      variable "l" { default = [] }
      resource "terraform_data" "c" { count = 1 }
      module "m" { source = "./m" }
      resource "tls_cert_request" "a" {
        private_key_pem = terraform_data.c[0].id
        dynamic "subject" {
          for_each = var.l
          content { country = var.nope }
        }
      }
    m/main.tf: |
      output "o" { value = 1 }
each-in-a-dynamic-block-over-var-l-empty:
  files:
    main.tf: |
      variable "l" { default = [] }
      resource "terraform_data" "c" { count = 1 }
      module "m" { source = "./m" }
      resource "tls_cert_request" "a" {
        private_key_pem = terraform_data.c[0].id
        dynamic "subject" {
          for_each = var.l
          content { country = each.value }
        }
      }
    m/main.tf: |
      output "o" { value = 1 }
constant-in-a-dynamic-block-over-var-l-empty:
  files:
    main.tf: |
      variable "l" { default = [] }
      resource "terraform_data" "c" { count = 1 }
      module "m" { source = "./m" }
      resource "tls_cert_request" "a" {
        private_key_pem = terraform_data.c[0].id
        dynamic "subject" {
          for_each = var.l
          content { country = [][0] }
        }
      }
    m/main.tf: |
      output "o" { value = 1 }
missing-key-in-a-dynamic-block-over-var-l-empty:
  files:
    main.tf: |
      variable "l" { default = [] }
      resource "terraform_data" "c" { count = 1 }
      module "m" { source = "./m" }
      resource "tls_cert_request" "a" {
        private_key_pem = terraform_data.c[0].id
        dynamic "subject" {
          for_each = var.l
          content { country = terraform_data.c.id }
        }
      }
    m/main.tf: |
      output "o" { value = 1 }
output-in-a-dynamic-block-over-var-l-empty:
  files:
    main.tf: |
      variable "l" { default = [] }
      resource "terraform_data" "c" { count = 1 }
      module "m" { source = "./m" }
      resource "tls_cert_request" "a" {
        private_key_pem = terraform_data.c[0].id
        dynamic "subject" {
          for_each = var.l
          content { country = module.m.p }
        }
      }
    m/main.tf: |
      output "o" { value = 1 }
undeclared-in-a-dynamic-block-over-var-l-filled:
  error: Reference to undeclared input variable
  files:
    main.tf: |
      variable "l" { default = [1] }
      resource "terraform_data" "c" { count = 1 }
      module "m" { source = "./m" }
      resource "tls_cert_request" "a" {
        private_key_pem = terraform_data.c[0].id
        dynamic "subject" {
          for_each = var.l
          content { country = var.nope }
        }
      }
    m/main.tf: |
      output "o" { value = 1 }
each-in-a-dynamic-block-over-var-l-filled:
  error: each.value cannot be used in this context
  files:
    main.tf: |
      variable "l" { default = [1] }
      resource "terraform_data" "c" { count = 1 }
      module "m" { source = "./m" }
      resource "tls_cert_request" "a" {
        private_key_pem = terraform_data.c[0].id
        dynamic "subject" {
          for_each = var.l
          content { country = each.value }
        }
      }
    m/main.tf: |
      output "o" { value = 1 }
constant-in-a-dynamic-block-over-var-l-filled:
  error: Invalid index
  files:
    main.tf: |
      variable "l" { default = [1] }
      resource "terraform_data" "c" { count = 1 }
      module "m" { source = "./m" }
      resource "tls_cert_request" "a" {
        private_key_pem = terraform_data.c[0].id
        dynamic "subject" {
          for_each = var.l
          content { country = [][0] }
        }
      }
    m/main.tf: |
      output "o" { value = 1 }
missing-key-in-a-dynamic-block-over-var-l-filled:
  error: Missing resource instance key
  files:
    main.tf: |
      variable "l" { default = [1] }
      resource "terraform_data" "c" { count = 1 }
      module "m" { source = "./m" }
      resource "tls_cert_request" "a" {
        private_key_pem = terraform_data.c[0].id
        dynamic "subject" {
          for_each = var.l
          content { country = terraform_data.c.id }
        }
      }
    m/main.tf: |
      output "o" { value = 1 }
output-in-a-dynamic-block-over-var-l-filled:
  error: Unsupported attribute
  files:
    main.tf: |
      variable "l" { default = [1] }
      resource "terraform_data" "c" { count = 1 }
      module "m" { source = "./m" }
      resource "tls_cert_request" "a" {
        private_key_pem = terraform_data.c[0].id
        dynamic "subject" {
          for_each = var.l
          content { country = module.m.p }
        }
      }
    m/main.tf: |
      output "o" { value = 1 }
new-depends-on-self-null-resource:
  files:
    main.tf: |
      resource "null_resource" "b" {

      depends_on = [null_resource.b]
      }
new-depends-on-self-null-resource-count-1:
  files:
    main.tf: |
      resource "null_resource" "b" {
      count = 1
      depends_on = [null_resource.b]
      }
new-depends-on-self-null-resource-count-2:
  error: Cycle
  files:
    main.tf: |
      resource "null_resource" "b" {
      count = 2
      depends_on = [null_resource.b]
      }
new-depends-on-self-null-resource-for-each-toset-a-b:
  error: Cycle
  files:
    main.tf: |
      resource "null_resource" "b" {
      for_each = toset(["a","b"])
      depends_on = [null_resource.b]
      }
new-id-in-template-nonempty:
  error: Invalid count argument
  files:
    main.tf: |
      resource "null_resource" "n" {}
      resource "terraform_data" "b" { count = "${null_resource.n.id}/x" != "" ? 1 : 0 }
new-id-in-template-not-null:
  files:
    main.tf: |
      resource "null_resource" "n" {}
      resource "terraform_data" "b" { count = "${null_resource.n.id}/x" != null ? 1 : 0 }
new-id-try-around-map:
  error: Invalid for_each argument
  files:
    main.tf: |
      resource "null_resource" "n" {}
      locals { m = { rules = { a = null_resource.n.id } } }
      resource "terraform_data" "b" { for_each = try(local.m.rules, {}) }
old-id-try-around-map:
  files:
    main.tf: |
      resource "null_resource" "n" {}
      locals { m = { rules = { a = terraform_data.k.id } } }
      resource "terraform_data" "b" { for_each = try(local.m.rules, {}) }
new-id-beside-what-try-reads:
  files:
    main.tf: |
      resource "null_resource" "n" {}
      locals { m = { rules = { a = 1 }, id = null_resource.n.id } }
      resource "terraform_data" "b" { for_each = try(local.m.rules, {}) }
new-id-in-the-fallback-of-try:
  error: Invalid for_each argument
  files:
    main.tf: |
      resource "null_resource" "n" {}
      locals { m = {} }
      resource "terraform_data" "b" { for_each = try(local.m.rules, { a = null_resource.n.id }) }
new-id-in-a-value-that-try-gives:
  files:
    main.tf: |
      resource "null_resource" "n" {}
      locals { m = { rules = { a = null_resource.n.id } } }
      resource "terraform_data" "b" { for_each = { x = try(local.m.rules, {}) } }
new-id-through-try-into-a-module:
  error: Invalid for_each argument
  files:
    main.tf: |
      resource "null_resource" "n" {}
      module "m" {
        source = "./m"
        groups = { g = { rules = { a = { id = null_resource.n.id } } } }
      }
    m/main.tf: |
      variable "groups" {}
      module "g" {
        source = "../g"
        for_each = var.groups
        rules = try(each.value.rules, {})
      }
    g/main.tf: |
      variable "rules" {}
      resource "terraform_data" "b" { for_each = { for k, v in var.rules : k => v if true } }
new-id-through-try-into-an-object-type:
  files:
    main.tf: |
      resource "null_resource" "n" {}
      locals { m = { o = { a = null_resource.n.id, b = 1 } } }
      module "m" {
        source = "./m"
        o = try(local.m.o, {})
      }
    m/main.tf: |
      variable "o" { type = object({ a = string, b = number }) }
      resource "terraform_data" "b" { count = length(keys(var.o)) }
      resource "terraform_data" "c" { count = length(var.o) }
new-id-through-try-compared-with-null:
  error: Invalid count argument
  files:
    main.tf: |
      resource "null_resource" "n" {}
      locals { m = { o = { a = null_resource.n.id } } }
      resource "terraform_data" "b" { count = try(local.m.o, null) != null ? 1 : 0 }
new-id-through-try-in-a-conditional:
  error: Invalid count argument
  files:
    main.tf: |
      resource "null_resource" "n" {}
      locals { m = { o = [null_resource.n.id] } }
      resource "terraform_data" "b" { count = length(true ? try(local.m.o, []) : ["a"]) }
loop-over-a-single-resource:
  error: Unsupported attribute
  files:
    main.tf: |
      locals { a = [for one in terraform_data.k : one.id] }
loop-over-the-attributes-of-a-resource:
  files:
    main.tf: |
      locals { a = [for name, value in terraform_data.k : name] }
new-id-in-a-template-through-compact:
  error: Invalid for_each argument
  files:
    main.tf: |
      resource "null_resource" "n" {}
      resource "terraform_data" "b" {
        for_each = toset([for one in compact(["id-${null_resource.n.id}"]) : one if one == "never"])
      }
format-of-a-variable-with-no-instance:
  files:
    main.tf: |
      variable "s" { type = string }
      resource "terraform_data" "a" {
        count = 0
        input = format("%s/%s", var.s)
      }
    terraform.tfvars: |
      s = "1"
lookup-in-an-object-of-variables-with-no-instance:
  error: Invalid function argument
  files:
    main.tf: |
      variable "s" { type = string }
      resource "terraform_data" "a" {
        count = 0
        input = lookup({a = var.s}, "b")
      }
    terraform.tfvars: |
      s = "1"
null-beside-a-variable-with-no-instance:
  files:
    main.tf: |
      variable "s" { type = string }
      resource "terraform_data" "a" {
        count = 0
        input = join(",", [var.s, null])
      }
    terraform.tfvars: |
      s = "1"
bad-argument-beside-a-variable-with-no-instance:
  files:
    main.tf: |
      variable "n" { type = number }
      resource "terraform_data" "a" {
        count = 0
        input = cidrsubnet("bad", var.n, 1)
      }
    terraform.tfvars: |
      n = 1
index-of-what-compact-holds-up-with-no-instance:
  files:
    main.tf: |
      variable "s" { type = string }
      resource "terraform_data" "a" {
        count = 0
        input = compact(["a${var.s}"])[1]
      }
    terraform.tfvars: |
      s = "1"
attribute-of-what-try-holds-up-with-no-instance:
  files:
    main.tf: |
      variable "s" { type = string }
      resource "terraform_data" "a" {
        count = 0
        input = try({a = var.s}, {}).b
      }
    terraform.tfvars: |
      s = "1"
merge-null-list:
  files:
    main.tf: |
      locals { a = merge(null, []) }
format-few:
  error: Error in function call
  files:
    main.tf: |
      locals { a = format("%s-%s", terraform_data.k.id) }
conditional-of-object-with-null-and-tuple:
  error: Inconsistent conditional result types
  files:
    main.tf: |
      locals { a = true ? {a = null, b = "x"} : ["x"] }
conditional-of-object-with-id-and-tuple:
  error: Inconsistent conditional result types
  files:
    main.tf: |
      variable "b" { default = true }
      resource "terraform_data" "a" { for_each = var.b ? { a = terraform_data.k.id } : [] }
conditional-of-id-and-tuple:
  error: Inconsistent conditional result types
  files:
    main.tf: |
      variable "b" { default = true }
      locals { a = var.b ? terraform_data.k.id : [] }
interpolation-in-depends-on:
  error: Invalid expression
  files:
    main.tf: |
      resource "terraform_data" "a" { depends_on = ["${terraform_data.k}"] }
ephemeral-root-output:
  error: Ephemeral output not allowed
  files:
    main.tf: |
      output "o" {
        value = "x"
        ephemeral = true
      }
ephemeral-child-output:
  files:
    main.tf: |
      module "m" { source = "./m" }
    m/main.tf: |
      output "o" {
        value = "x"
        ephemeral = true
      }
lookup-of-a-list-in-an-unknown:
  error: Invalid function argument
  files:
    main.tf: |
      locals { a = lookup(terraform_data.k, ["a"], 2) }
loop-over-an-id:
  error: Iteration over non-iterable value
  files:
    main.tf: |
      locals { a = [for y in terraform_data.k.id : y] }
attribute-of-an-id:
  error: Unsupported attribute
  files:
    main.tf: |
      locals { a = terraform_data.k.id.foo }
id-joined:
  error: Invalid function argument
  files:
    main.tf: |
      locals { a = join(",", terraform_data.k.id) }
id-made-a-set:
  error: Invalid function argument
  files:
    main.tf: |
      resource "terraform_data" "a" { for_each = toset(terraform_data.k.id) }
interpolation-as-provider:
  error: Invalid provider configuration reference
  files:
    main.tf: |
      resource "null_resource" "a" { provider = "${null}" }
typed-string-made-a-set-with-no-instance:
  error: Invalid function argument
  files:
    main.tf: |
      variable "s" { type = string }
      resource "terraform_data" "a" {
        count = 0
        input = toset(var.s)
      }
    terraform.tfvars: |
      s = "1"
line-breaks-that-end-nothing:
  files:
    main.tf: |
      locals {
        a- = [{b = 1}].*
        c = local.a-
        d = {
          for k in ["a"] :
          k =>
          true ?
          1 :
          2
        }
        e = {
          b = (true ?
          1 : 2)
          c = true ? [
            1
          ] : [
            2
          ]
          d = "${true ?
          1 : 2}"
          f = 1 + /* a
          */ 2
        }
        g = 1e3
        h = provider::terraform::encode_expr(1)
      }
      terraform {
        required_providers {
          terraform = { source = "terraform.io/builtin/terraform" }
        }
      }
sensitive-attribute-in-a-module-with-no-instance:
  files:
    main.tf: |
      module "m" {
        source = "./m"
        count = 0
      }
    m/main.tf: |
      resource "random_password" "p" { length = 8 }
      resource "terraform_data" "a" { for_each = toset([random_password.p.result]) }
sensitive-output-in-a-module-with-no-instance:
  files:
    main.tf: |
      module "m" {
        source = "./m"
        count = 0
      }
    m/main.tf: |
      module "n" { source = "../n" }
      resource "terraform_data" "a" { for_each = toset([module.n.o]) }
    n/main.tf: |
      output "o" {
        value = "a"
        sensitive = true
      }
id-tried-as-a-list:
  files:
    main.tf: |
      module "m" {
        source = "./m"
        x = terraform_data.k.id
      }
    m/main.tf: |
      variable "x" {}
      locals {
        a = try([tostring(var.x)], tolist(var.x))
        b = can(tostring(var.x)) ? [var.x] : tolist(var.x)
        c = can(tolist(var.x)) ? tolist(var.x) : [var.x]
      }
conditional-of-what-try-holds-up:
  files:
    main.tf: |
      resource "terraform_data" "n" {}
      locals { a = true ? try([terraform_data.n.id], []) : {} }
conditional-of-instances-and-empty-collections:
  files:
    main.tf: |
      resource "terraform_data" "n" { count = terraform_data.k.id == "x" ? 1 : 0 }
      module "m" {
        source = "./m"
        count = 1
      }
      module "e" {
        source = "./m"
        for_each = {}
      }
      locals {
        a = true ? terraform_data.n : []
        b = true ? module.m : []
        c = true ? module.e : {}
        d = true ? module.m[0] : null
      }
    m/main.tf: |
      output "o" { value = 1 }
sensitive-attribute-dropped-by-a-type:
  files:
    main.tf: |
      resource "random_password" "p" { length = 8 }
      module "m" {
        source = "./m"
        x = random_password.p
      }
      output "o" { value = module.m.o }
    m/main.tf: |
      variable "x" { type = object({ id = string }) }
      output "o" { value = var.x }
sensitive-resource-that-may-have-no-instance:
  files:
    main.tf: |
      resource "random_password" "p" {
        length = 8
        count = terraform_data.k.id == "x" ? 1 : 0
      }
      output "o" { value = random_password.p }
      output "p" { value = one(random_password.p) }
      output "q" { value = try(random_password.p[0], null) }
conditional-of-mixed-object-with-id-and-empty-one:
  error: Inconsistent conditional result types
  files:
    main.tf: |
      variable "b" { default = true }
      resource "terraform_data" "n" {}
      locals { a = var.b ? { a = "${terraform_data.n.id}-a", b = ["x"], c = "s" } : {} }
conditional-of-id-number-and-bool:
  files:
    main.tf: |
      variable "b" { default = true }
      locals { a = var.b ? { a = terraform_data.k.id, b = 1, c = true } : {} }
sensitive-whole-resource:
  error: Output refers to sensitive values
  files:
    main.tf: |
      resource "random_password" "p" { length = 8 }
      output "o" { value = random_password.p }
default-in-the-type-of-an-output:
  files:
    main.tf: |
      module "m" { source = "./m" }
      output "p" { value = module.m.o.b }
    m/main.tf: |
      output "o" {
        type = object({ a = string, b = optional(string, "x") })
        value = { a = "1" }
      }
output-converted-to-a-set:
  files:
    main.tf: |
      module "m" { source = "./m" }
      resource "terraform_data" "a" { for_each = module.m.o }
    m/main.tf: |
      output "o" {
        type = set(string)
        value = ["a"]
      }
input-in-the-escaping-block:
  files:
    main.tf: |
      module "m" {
        source = "./m"
        _ { x = 1 }
      }
    m/main.tf: |
      variable "x" {}
sensitive-branch-not-taken:
  error: Output refers to sensitive values
  files:
    main.tf: |
      terraform { required_version = ">= 1.10" }
      variable "s" {
        default   = "a"
        sensitive = true
      }
      output "a" { value = true ? "b" : upper(var.s) }
sensitive-operand-not-needed:
  error: Output refers to sensitive values
  files:
    main.tf: |
      terraform { required_version = ">= 1.10" }
      variable "s" {
        default   = "a"
        sensitive = true
      }
      output "a" { value = true || var.s == "a" }
sensitive-part-of-a-branch-not-taken:
  files:
    main.tf: |
      terraform { required_version = ">= 1.10" }
      variable "s" {
        default   = "a"
        sensitive = true
      }
      output "a" { value = (true ? ["b"] : [var.s])[0] }
sensitive-key-joined-to-unseen-ones:
  error: Invalid for_each argument
  files:
    main.tf: |
      variable "s" {
        default   = "a"
        sensitive = true
      }
      resource "terraform_data" "a" { for_each = toset(concat(split(",", plantimestamp()), [var.s])) }
sensitive-item-joined-to-unseen-ones:
  files:
    main.tf: |
      variable "s" {
        default   = "a"
        sensitive = true
      }
      locals { a = jsonencode(concat(split(",", plantimestamp()), [var.s])) }
null-key-joined-to-unseen-ones:
  error: Invalid for_each set argument
  files:
    main.tf: |
      resource "terraform_data" "a" { for_each = toset(concat(split(",", plantimestamp()), [null])) }
argument-that-is-not-set:
  error: Invalid function argument
  files:
    main.tf: |
      resource "terraform_data" "a" {}
      locals { a = upper(terraform_data.a.input) }
argument-that-is-not-set-and-tried:
  files:
    main.tf: |
      resource "terraform_data" "a" {}
      locals { a = try(upper(terraform_data.a.input), "b") }
output-has-the-type-of-the-input:
  error: Invalid index
  files:
    main.tf: |
      resource "terraform_data" "a" { input = ["a"] }
      locals { a = terraform_data.a.output[1] }
swapped-arguments-idle:
  error: Invalid function argument
  files:
    main.tf: |
      variable "p" { default = "a" }
      resource "terraform_data" "a" {
        count = 0
        input = join(["a"], var.p)
      }
list-among-the-texts-of-a-set-of-unknown-length:
  error: Invalid function argument
  files:
    main.tf: |
      resource "terraform_data" "a" { for_each = toset(concat(split(",", substr(plantimestamp(), 0, 1)), [["b"]])) }
validation-by-regex-without-can:
  error: Invalid variable validation result
  files:
    main.tf: |
      variable "v" {
        default = "a"
        validation {
          condition     = regex("^a", var.v)
          error_message = "No."
        }
      }
validation-by-a-list-of-tests:
  error: Invalid variable validation result
  files:
    main.tf: |
      variable "v" {
        default = ["a"]
        validation {
          condition     = [for each in var.v : each == "a"]
          error_message = "No."
        }
      }
validation-that-is-null:
  error: Invalid variable validation result
  files:
    main.tf: |
      variable "v" {
        default = null
        validation {
          condition     = var.v
          error_message = "No."
        }
      }
validation-that-is-the-text-true:
  files:
    main.tf: |
      variable "v" {
        default = "true"
        validation {
          condition     = var.v
          error_message = "No."
        }
      }
precondition-that-is-a-number:
  error: Invalid condition result
  files:
    main.tf: |
      variable "l" { default = ["a"] }
      resource "terraform_data" "a" {
        lifecycle {
          precondition {
            condition     = length(var.l)
            error_message = "No."
          }
        }
      }
precondition-that-is-a-list-idle:
  files:
    main.tf: |
      variable "l" { default = ["a"] }
      resource "terraform_data" "a" {
        count = 0
        lifecycle {
          precondition {
            condition     = var.l
            error_message = "No."
          }
        }
      }
assertion-that-is-a-list:
  error: Invalid condition result
  files:
    main.tf: |
      variable "l" { default = ["a"] }
      check "a" {
        assert {
          condition     = var.l
          error_message = "No."
        }
      }
import-id-empty:
  error: Invalid import id argument
  files:
    main.tf: |
      variable "o" { default = { a = "x" } }
      import {
        to = terraform_data.k
        id = ""
      }
import-id-null:
  error: Invalid import id argument
  files:
    main.tf: |
      variable "o" { default = { a = "x" } }
      import {
        to = terraform_data.k
        id = null
      }
import-id-an-object:
  error: Incorrect value type
  files:
    main.tf: |
      variable "o" { default = { a = "x" } }
      import {
        to = terraform_data.k
        id = var.o
      }
import-id-a-number:
  files:
    main.tf: |
      variable "o" { default = { a = "x" } }
      import {
        to = terraform_data.k
        id = 12
      }
import-id-lacks-attribute:
  error: Unsupported attribute
  files:
    main.tf: |
      variable "o" { default = { a = "x" } }
      import {
        to = terraform_data.k
        id = var.o.b
      }
import-id-of-each-fails:
  error: Unsupported attribute
  files:
    main.tf: |
      variable "o" { default = { a = "x" } }
      resource "terraform_data" "e" { for_each = var.o }
      import {
        to = terraform_data.e[each.key]
        for_each = var.o
        id = each.value.id
      }
import-id-of-none-fails:
  files:
    main.tf: |
      variable "o" { default = { a = "x" } }
      resource "terraform_data" "e" { for_each = var.o }
      import {
        to = terraform_data.e[each.key]
        for_each = {}
        id = each.value.id
      }
import-over-a-string:
  error: Invalid for_each argument
  files:
    main.tf: |
      variable "o" { default = { a = "x" } }
      resource "terraform_data" "e" { for_each = var.o }
      import {
        to = terraform_data.e[each.key]
        for_each = "a"
        id = "a"
      }
import-key-fails:
  error: Unsupported attribute
  files:
    main.tf: |
      variable "o" { default = { a = "x" } }
      resource "terraform_data" "e" { for_each = var.o }
      import {
        to = terraform_data.e[each.value.name]
        for_each = ["a"]
        id = "a"
      }
import-over-a-list:
  files:
    main.tf: |
      variable "o" { default = { a = "x" } }
      resource "terraform_data" "e" { for_each = var.o }
      import {
        to = terraform_data.e[each.value]
        for_each = ["a"]
        id = "a"
      }
connection-without-host:
  error: Missing required argument
  files:
    main.tf: |
      resource "terraform_data" "a" {
        connection { user = "a" }
        provisioner "remote-exec" { inline = ["a"] }
      }
connection-without-host-or-provisioner:
  files:
    main.tf: |
      resource "terraform_data" "a" {
        connection { user = "a" }
      }
connection-over-one-with-host:
  files:
    main.tf: |
      resource "terraform_data" "a" {
        connection { host = "a" }
        provisioner "remote-exec" {
          connection { user = "a" }
          inline = ["a"]
        }
      }
connection-with-unknown-setting:
  error: Unsupported argument
  files:
    main.tf: |
      resource "terraform_data" "a" {
        connection {
          host     = "a"
          username = "a"
        }
        provisioner "remote-exec" { inline = ["a"] }
      }
connection-host-a-list:
  error: Incorrect attribute value type
  files:
    main.tf: |
      resource "terraform_data" "a" {
        connection { host = ["a"] }
        provisioner "remote-exec" { inline = ["a"] }
      }
inline-a-string:
  error: Incorrect attribute value type
  files:
    main.tf: |
      resource "terraform_data" "a" {
        connection { host = "a" }
        provisioner "remote-exec" { inline = "a" }
      }
interpreter-a-string:
  error: Incorrect attribute value type
  files:
    main.tf: |
      resource "terraform_data" "a" {
        provisioner "local-exec" {
          command     = "a"
          interpreter = "bash"
        }
      }
environment-with-a-null:
  files:
    main.tf: |
      resource "terraform_data" "a" {
        provisioner "local-exec" {
          command     = "a"
          environment = { a = null, b = 1 }
          working_dir = null
        }
      }
provisioner-misspelt:
  error: Missing required provisioner plugin
  files:
    main.tf: |
      resource "terraform_data" "a" {
        provisioner "local_exec" { command = "a" }
      }
remote-state-backend-misspelt:
  error: Invalid backend configuration
  files:
    main.tf: |
      data "terraform_remote_state" "a" {
        backend = "locl"
        config  = { path = "a" }
      }
remote-state-setting-misspelt:
  error: Invalid backend configuration
  files:
    main.tf: |
      data "terraform_remote_state" "a" {
        backend = "local"
        config  = { paht = "a" }
      }
file-of-a-directory:
  error: Invalid function argument
  files:
    main.tf: |
      output "o" { value = file("src") }
    src/a.txt: |
      a
digest-of-a-directory:
  error: Error in function call
  files:
    main.tf: |
      output "o" { value = filebase64sha256("${path.module}/src") }
    src/a.txt: |
      a
existence-of-a-directory:
  error: Error in function call
  files:
    main.tf: |
      output "o" { value = fileexists("src") }
    src/a.txt: |
      a
directory-under-try:
  files:
    main.tf: |
      output "o" { value = try(file("src"), "") }
    src/a.txt: |
      a
template-misspells-a-function:
  error: Error in function call
  files:
    main.tf: |
      output "o" { value = templatefile("t.tpl", {}) }
    t.tpl: |
      ${lenght([])}
remote-exec-with-nothing:
  error: Invalid remote-exec provisioner configuration
  files:
    main.tf: |
      variable "v" { default = null }
      resource "terraform_data" "a" {
        connection { host = "a" }
        provisioner "remote-exec" {
        }
      }
remote-exec-with-a-variable-too:
  error: Invalid remote-exec provisioner configuration
  files:
    main.tf: |
      variable "v" { default = null }
      resource "terraform_data" "a" {
        connection { host = "a" }
        provisioner "remote-exec" {
          inline = ["a"]
          script = var.v
        }
      }
remote-exec-with-a-null-too:
  files:
    main.tf: |
      variable "v" { default = null }
      resource "terraform_data" "a" {
        connection { host = "a" }
        provisioner "remote-exec" {
          inline = ["a"]
          script = null
        }
      }
file-provisioner-with-nothing:
  error: Must provide one of 'source' or 'content'
  files:
    main.tf: |
      variable "v" { default = null }
      resource "terraform_data" "a" {
        connection { host = "a" }
        provisioner "file" {
          destination = "a"
        }
      }
file-provisioner-with-both:
  error: Cannot set both 'source' and 'content'
  files:
    main.tf: |
      variable "v" { default = null }
      resource "terraform_data" "a" {
        connection { host = "a" }
        provisioner "file" {
          destination = "a"
          source = "a"
          content = "b"
        }
      }
empty-output-is-known-by-its-type:
  error: Resource precondition failed
  files:
    main.tf: |
      resource "terraform_data" "a" { input = {} }
      resource "terraform_data" "b" {
        lifecycle {
          precondition {
            condition     = length(terraform_data.a.output) > 0
            error_message = "No."
          }
        }
      }
empty-output-still-waits-as-a-for-each:
  error: Invalid for_each argument
  files:
    main.tf: |
      resource "terraform_data" "a" { input = {} }
      resource "terraform_data" "b" { for_each = terraform_data.a.output }
loop-that-keeps-nothing-still-waits:
  error: Invalid for_each argument
  files:
    main.tf: |
      resource "terraform_data" "a" { input = ["x"] }
      resource "terraform_data" "b" { for_each = { for v in terraform_data.a.output : v => v if false } }
loop-over-one-object-in-a-for-each-that-keeps-nothing:
  error: Unsupported attribute
  files:
    main.tf: |
      resource "terraform_data" "b" {
        for_each = { for name, one in { a = [for v in terraform_data.k : v.id] } : name => one if name == "b" }
      }
element-lacks-an-attribute-of-its-type:
  error: Unsupported attribute
  files:
    main.tf: |
      variable "m" {
        type    = map(object({ a = string }))
        default = { k = { a = "a", b = "b" } }
      }
      resource "terraform_data" "b" {
        for_each = var.m
        input    = each.value.b
      }
no-element-meets-what-its-type-lacks:
  files:
    main.tf: |
      variable "m" {
        type    = map(object({ a = string }))
        default = {}
      }
      resource "terraform_data" "b" {
        for_each = var.m
        input    = each.value.b
      }
