reader-of-a-configured-argument-stays:
  why: The key is replaced. Its id becomes unknown, and the length that its block sets does not.
  expect: []
  base:
    key.tf: |
      resource "random_id" "key" {
        byte_length = 4
        keepers     = { round = 1 }
      }
    main.tf: |
      resource "null_resource" "by_id" {
        triggers = { key = upper("k-${random_id.key.hex}") }
      }
      resource "null_resource" "by_length" {
        triggers = { length = random_id.key.byte_length }
      }
  head:
    key.tf: |
      resource "random_id" "key" {
        byte_length = 4
        keepers     = { round = 2 }
      }

updated-argument-replaces-its-reader:
  why: An update in place changes an argument that one resource reads, and leaves the output unknown for another.
  expect: []
  base:
    a.tf: |
      resource "terraform_data" "a" { input = "one" }
    main.tf: |
      resource "null_resource" "input" {
        triggers = { name = terraform_data.a.input }
      }
      resource "null_resource" "output" {
        triggers = { name = terraform_data.a.output }
      }
      resource "null_resource" "id" {
        triggers = { name = terraform_data.a.id }
      }
  head:
    a.tf: |
      resource "terraform_data" "a" { input = "two" }

values-are-respelled-and-nothing-is-replaced:
  why: A literal becomes a reference, a number a string, a default is spelled out, and a resource takes count.
  expect: []
  base:
    main.tf: |
      resource "random_pet" "name" { prefix = "app" }
      resource "random_string" "suffix" { length = 8 }
      resource "null_resource" "app" {
        triggers = { prefix = "APP", pet = random_pet.name.id, size = 2 }
      }
  head:
    main.tf: |
      resource "random_pet" "name" {
        count  = 1
        prefix = "app"
      }
      resource "random_string" "suffix" {
        length = "8"
        upper  = true
      }
      resource "null_resource" "app" {
        triggers = { prefix = upper(random_pet.name[0].prefix), pet = random_pet.name[0].id, size = "2" }
      }

reference-turns-to-another-object:
  why: One reader turns to an object that exists, and one to a new object.
  expect: []
  base:
    main.tf: |
      resource "random_id" "a" { byte_length = 4 }
      resource "random_id" "b" { byte_length = 5 }
      resource "null_resource" "old" {
        triggers = { key = random_id.a.id }
      }
      resource "null_resource" "new" {
        triggers = { key = random_id.a.id }
      }
  head:
    main.tf: |
      resource "random_id" "a" { byte_length = 4 }
      resource "random_id" "b" { byte_length = 5 }
      resource "random_id" "c" { byte_length = 6 }
      resource "null_resource" "old" {
        triggers = { key = random_id.b.id }
      }
      resource "null_resource" "new" {
        triggers = { key = random_id.c.id }
      }

one-key-of-a-map-is-ignored:
  why: Only the resource whose other key changes is replaced, and a reader of an ignored argument sees the old value.
  expect: []
  base:
    terraform.tfvars: |
      build = "1"
    main.tf: |
      variable "build" {}
      resource "null_resource" "ignored" {
        triggers = { build = var.build, name = "a" }
        lifecycle { ignore_changes = [triggers["build"]] }
      }
      resource "null_resource" "other_key" {
        triggers = { build = var.build, name = "a-${var.build}" }
        lifecycle { ignore_changes = [triggers["build"]] }
      }
      resource "random_pet" "all" {
        prefix = "p${var.build}"
        lifecycle { ignore_changes = all }
      }
      resource "null_resource" "reader" {
        triggers = { prefix = random_pet.all.prefix }
      }
  head:
    terraform.tfvars: |
      build = "2"

triggers-watch-one-instance-or-attribute:
  why: Each watcher follows its own instance, an attribute that stays fires nothing, and neither does a new object.
  expect: []
  base:
    terraform.tfvars: |
      inputs = { a = "1", b = "1" }
    main.tf: |
      variable "inputs" {}
      resource "terraform_data" "watched" {
        for_each = var.inputs
        input    = each.value
      }
      resource "null_resource" "each" {
        for_each = toset(["a", "b"])
        lifecycle { replace_triggered_by = [terraform_data.watched[each.key]] }
      }
      resource "null_resource" "id" {
        lifecycle { replace_triggered_by = [terraform_data.watched["a"].id] }
      }
      resource "null_resource" "output" {
        lifecycle { replace_triggered_by = [terraform_data.watched["a"].output] }
      }
      resource "null_resource" "any" {
        lifecycle { replace_triggered_by = [terraform_data.watched] }
      }
    late.tf: |
      resource "null_resource" "late" {}
  head:
    terraform.tfvars: |
      inputs = { a = "2", b = "1" }
    late.tf: |
      resource "terraform_data" "new" {}
      resource "null_resource" "late" {
        lifecycle { replace_triggered_by = [terraform_data.new] }
      }

direct-reference-defers-a-data-source:
  why: A data source waits for a resource that it names itself, and not for one behind a local.
  expect: []
  base:
    network.txt: net-1
    file.tf: |
      resource "terraform_data" "file" {
        triggers_replace = "network.txt"
        input            = 1
      }
    main.tf: |
      locals { name = terraform_data.file.triggers_replace }
      data "local_file" "direct" { filename = terraform_data.file.triggers_replace }
      data "local_file" "indirect" { filename = local.name }
      resource "null_resource" "direct" {
        triggers = { network = data.local_file.direct.content }
      }
      resource "null_resource" "argument" {
        triggers = { network = data.local_file.direct.filename }
      }
      resource "null_resource" "indirect" {
        triggers = { network = data.local_file.indirect.content }
      }
  head:
    file.tf: |
      resource "terraform_data" "file" {
        triggers_replace = "network.txt"
        input            = 2
      }

new-resource-in-an-awaited-module:
  why: The module that a data source depends on gains a resource.
  expect: []
  base: &awaiting
    network.txt: net-1
    base/main.tf: |
      resource "null_resource" "a" {}
      resource "random_id" "b" { byte_length = 4 }
    main.tf: |
      module "base" { source = "./base" }
      data "local_file" "network" {
        filename   = "network.txt"
        depends_on = [module.base]
      }
      resource "null_resource" "group" {
        triggers = { network = data.local_file.network.content }
      }
  head:
    base/more.tf: |
      resource "null_resource" "c" {}

deleted-resource-in-an-awaited-module:
  why: The module that a data source depends on loses a resource.
  expect: []
  base: *awaiting
  head:
    base/main.tf: |
      resource "null_resource" "a" {}

added-depends-on-replaces-nothing:
  why: The data source now waits for a resource, which does not change.
  expect: []
  base: *awaiting
  head:
    main.tf: |
      module "base" { source = "./base" }
      data "local_file" "network" { filename = "network.txt" }
      resource "null_resource" "group" {
        triggers   = { network = data.local_file.network.content }
        depends_on = [module.base]
      }

changed-file-replaces-through-modules:
  why: A data file feeds one of two calls, whose output feeds a resource.
  expect: []
  base:
    names.json: '{"a": "one", "b": "two"}'
    pet/main.tf: |
      variable "prefix" {}
      resource "random_pet" "this" { prefix = var.prefix }
      output "pet" { value = random_pet.this }
    main.tf: |
      module "pet" {
        source   = "./pet"
        for_each = jsondecode(file("names.json"))
        prefix   = each.value
      }
      resource "null_resource" "user" {
        for_each = module.pet
        triggers = { id = each.value.pet.id }
      }
  head:
    names.json: '{"a": "one", "b": "three"}'

dynamic-block-changes:
  why: One value of a dynamic block changes, and another dynamic block becomes an equal static one.
  expect: []
  base:
    key.tf: |
      resource "tls_private_key" "key" { algorithm = "ED25519" }
    main.tf: |
      resource "tls_cert_request" "changed" {
        private_key_pem = tls_private_key.key.private_key_pem
        dynamic "subject" {
          for_each = ["a.example"]
          content { common_name = subject.value }
        }
      }
      resource "tls_cert_request" "same" {
        private_key_pem = tls_private_key.key.private_key_pem
        dynamic "subject" {
          for_each = ["a.example"]
          content { common_name = subject.value }
        }
      }
  head:
    main.tf: |
      resource "tls_cert_request" "changed" {
        private_key_pem = tls_private_key.key.private_key_pem
        dynamic "subject" {
          for_each = ["b.example"]
          content { common_name = subject.value }
        }
      }
      resource "tls_cert_request" "same" {
        private_key_pem = tls_private_key.key.private_key_pem
        subject { common_name = "a.example" }
      }

sensitive-value-changes-and-another-is-marked:
  why: A changed secret replaces, and marking a value as sensitive does not.
  expect: []
  never: [hunter]
  base:
    main.tf: |
      variable "token" {
        default   = "hunter1"
        sensitive = true
      }
      variable "salt" { default = "hunter3" }
    pets.tf: |
      resource "random_pet" "token" { keepers = { token = var.token } }
      resource "random_pet" "salt" { keepers = { salt = "s-${var.salt}" } }
  head:
    main.tf: |
      variable "token" {
        default   = "hunter2"
        sensitive = true
      }
      variable "salt" {
        default   = "hunter3"
        sensitive = true
      }

cascade-reaches-a-protected-object:
  why: The protected object's own text does not change.
  expect: [resource-protected]
  at: {resource-protected: "terraform.tfvars:2"}
  mentions: [random_pet.name, null_resource.database]
  base:
    terraform.tfvars: |
      other = 1
      words = 2
    main.tf: |
      variable "words" {}
      variable "other" {}
      resource "random_pet" "name" { length = var.words }
      resource "null_resource" "database" {
        triggers = { name = random_pet.name.id }
        lifecycle { prevent_destroy = true }
      }
  head:
    terraform.tfvars: |
      other = 2
      words = 3

shifted-list-of-strings-is-cured:
  why: The first item goes and the others swap, and fix keys the instances by name.
  expect: [index-shift]
  fix: ["random_pet.site[0]"]
  keeps: ["# One for each site."]
  base:
    terraform.tfvars: |
      sites = ["blog", "docs", "shop"]
    main.tf: |
      variable "sites" { type = list(string) }

      # One for each site.
      resource "random_pet" "site" {
        count   = length(var.sites)
        prefix  = "acme-${var.sites[count.index]}"
        keepers = { site = element(var.sites, count.index) }
      }
  head:
    terraform.tfvars: |
      sites = ["shop", "docs"]

shifted-list-of-module-calls-is-cured:
  why: The items are objects, and the counted block is a call.
  expect: [index-shift]
  at: {index-shift: "sites.tf:3"}
  fix: []
  base:
    site/main.tf: |
      variable "site" {}
      resource "random_pet" "name" { prefix = var.site.name }
      resource "null_resource" "host" {
        triggers = { name = random_pet.name.id }
      }
    main.tf: |
      module "site" {
        source = "./site"
        count  = length(local.sites)
        site   = local.sites[count.index]
      }
    sites.tf: |
      locals {
        sites = [
          { name = "docs", size = 1 },
          { name = "shop", size = 1 },
        ]
      }
  head:
    sites.tf: |
      locals {
        sites = [
          { name = "blog", size = 2 },
          { name = "docs", size = 1 },
          { name = "shop", size = 1 },
        ]
      }

list-changes-at-its-end-and-in-place:
  why: An item is edited and one is appended. None changes places.
  expect: []
  base:
    terraform.tfvars: |
      sites = ["blog", "docs"]
    main.tf: |
      variable "sites" { type = list(string) }
      resource "random_pet" "site" {
        count  = length(var.sites)
        prefix = var.sites[count.index]
      }
  head:
    terraform.tfvars: |
      sites = ["news", "docs", "shop"]

null-resource-becomes-terraform-data-with-its-triggers:
  why: The move between the types keeps the triggers, and one resource gets others.
  expect: []
  base:
    main.tf: |
      resource "null_resource" "same" { triggers = { a = "1" } }
      resource "null_resource" "other" { triggers = { a = "1" } }
  head:
    main.tf: |
      resource "terraform_data" "same" { triggers_replace = { a = "1" } }
      resource "terraform_data" "other" { triggers_replace = { a = "2" } }
      moved {
        from = null_resource.same
        to   = terraform_data.same
      }
      moved {
        from = null_resource.other
        to   = terraform_data.other
      }

bool-becomes-sensitive-and-triggers:
  why: Only the mark changes. The state records it, so the watched object is updated and its watcher replaced.
  expect: []
  base:
    terraform.tfvars: |
      on = true
    variables.tf: |
      variable "on" {}
    main.tf: |
      resource "terraform_data" "first" { input = var.on }
      resource "terraform_data" "watched" { input = terraform_data.first.input }
      resource "terraform_data" "watcher" {
        lifecycle { replace_triggered_by = [terraform_data.watched] }
      }
  head:
    variables.tf: |
      variable "on" { sensitive = true }

part-of-a-marked-argument-triggers:
  why: A step into a marked part of another resource's argument keeps the mark.
  expect: []
  base:
    terraform.tfvars: ""
    first.tf: |
      resource "terraform_data" "first" { input = { a = { k = "same" } } }
    main.tf: |
      resource "terraform_data" "watched" { input = terraform_data.first.input.a.k }
      resource "terraform_data" "watcher" {
        lifecycle { replace_triggered_by = [terraform_data.watched] }
      }
  head:
    first.tf: |
      resource "terraform_data" "first" { input = { a = sensitive({ k = "same" }) } }

tried-argument-is-converted-by-its-reader:
  why: The text "true" becomes a bool again in the module's variable, so the count stays.
  expect: []
  base:
    first.tf: |
      resource "terraform_data" "first" { input = true }
    main.tf: |
      module "m" {
        source = "./m"
        on     = try(terraform_data.first.input, null)
      }
    m/main.tf: |
      variable "on" { type = bool }
      resource "terraform_data" "kept" { count = var.on == true ? 1 : 0 }
  head:
    first.tf: |
      resource "terraform_data" "first" { input = "true" }

unknown-of-another-type-is-unequal:
  why: The output is unknown in the plan, but as a string it cannot equal a bool, so the validation fails there.
  expect: [module-interface]
  base:
    first.tf: |
      resource "terraform_data" "first" { input = true }
    main.tf: |
      module "m" {
        source = "./m"
        on     = terraform_data.first.output == true
      }
    m/main.tf: |
      variable "on" {
        validation {
          condition     = var.on
          error_message = "It must be on."
        }
      }
  head:
    first.tf: |
      resource "terraform_data" "first" { input = "true" }
