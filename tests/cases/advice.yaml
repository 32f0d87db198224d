# Advice in words, followed step by step and then planned by the real tool. Cures that are edits have a `fix` instead.

aws-advice-one-instance-is-moved-aside-and-forgotten:
  why: A removed block cannot name an instance.
  expect: [data-destroyed]
  base:
    main.tf: |
      provider "aws" { region = "eu-west-1" }
      module "app" {
        source   = "./app"
        for_each = toset(var.apps)
        name     = each.key
        keys     = var.keys
      }
    app/main.tf: |
      variable "name" {}
      variable "keys" {}
      resource "aws_kms_key" "k" {
        for_each    = toset(var.keys)
        description = "${var.name}-${each.key}"
      }
    variables.tf: |
      variable "apps" { default = ["a", "b"] }
      variable "keys" { default = ["x", "y"] }
  head:
    variables.tf: |
      variable "apps" { default = ["a"] }
      variable "keys" { default = ["x"] }
  follow:
    - retired.tf: |
        moved {
          from = module.app["b"]
          to   = module.app_retired
        }
        removed {
          from = module.app_retired
          lifecycle { destroy = false }
        }
        moved {
          from = module.app["a"].aws_kms_key.k["y"]
          to   = aws_kms_key.k_retired
        }
        removed {
          from = aws_kms_key.k_retired
          lifecycle { destroy = false }
        }
  then:
    forgotten:
      - aws_kms_key.k_retired
      - module.app_retired.aws_kms_key.k["x"]
      - module.app_retired.aws_kms_key.k["y"]

advice-a-module-with-its-own-provider-goes-in-two-steps:
  why: The provider block moves to the root, and the call goes only after an apply.
  expect: [provider-orphaned]
  mentions: [two pull requests]
  base:
    main.tf: &call |
      module "m" { source = "./m" }
    m/provider.tf: &proxy |
      provider "tls" {
        proxy { from_env = true }
      }
    m/main.tf: &key |
      resource "tls_private_key" "k" { algorithm = "ED25519" }
  head:
    main.tf: ""
  follow:
    - {main.tf: *call, provider.tf: *proxy, m/provider.tf: null}
    - init
    - apply -auto-approve
    - {main.tf: ""}
  then: {destroyed: [module.m.tls_private_key.k]}

advice-a-remote-module-with-its-own-provider-is-destroyed-first:
  why: Nobody here can move the provider block out of the module.
  expect: [provider-orphaned]
  mentions: ["`-target` for `module.m`"]
  registry:
    acme/m/tls@1.0.0: {provider.tf: *proxy, main.tf: *key}
  base:
    main.tf: |
      module "m" { source = "acme/m/tls" }
  head:
    main.tf: ""
  follow: [destroy -auto-approve -target=module.m, {}]

advice-a-module-with-only-data-sources-goes-in-one-step:
  why: A data source needs no provider to leave the state.
  expect: []
  base:
    main.tf: |
      module "m" {
        source = "./m"
        pem    = tls_private_key.k.private_key_pem
      }
    m/provider.tf: |
      provider "tls" {
        proxy { from_env = true }
      }
    m/main.tf: |
      variable "pem" {}
      data "tls_public_key" "k" { private_key_pem = var.pem }
    key.tf: *key
  head:
    main.tf: ""

advice-a-nested-provider-moves-to-the-root:
  why: With the provider in the root, the call may have a count.
  expect: [nested-provider-conflict]
  allow: [missing-moved]
  mentions: [Move the provider block to the root]
  base:
    main.tf: *call
    m/provider.tf: *proxy
    m/main.tf: *key
    other.tf: |
      resource "null_resource" "a" {}
  head:
    main.tf: |
      module "m" {
        source     = "./m"
        depends_on = [null_resource.a]
      }
  follow:
    - {provider.tf: *proxy, m/provider.tf: null}

advice-a-new-nested-alias-is-passed-in-instead:
  why: The module asks for the alias, and the root configures it.
  expect: [nested-provider]
  mentions: [configuration_aliases]
  base:
    main.tf: *call
    m/main.tf: *key
  head:
    m/provider.tf: |
      provider "tls" {
        alias = "b"
        proxy { from_env = true }
      }
  follow:
    - m/provider.tf: |
        terraform {
          required_providers {
            tls = { source = "hashicorp/tls", configuration_aliases = [tls.b] }
          }
        }
      main.tf: |
        provider "tls" {
          alias = "b"
          proxy { from_env = true }
        }
        module "m" {
          source    = "./m"
          providers = { tls.b = tls.b }
        }

advice-the-state-is-migrated:
  why: The state follows the backend.
  expect: [state-abandoned]
  mentions: [init -migrate-state]
  base:
    main.tf: *key
    backend.tf: |
      terraform {
        backend "local" { path = "a.tfstate" }
      }
  head:
    backend.tf: |
      terraform {
        backend "local" { path = "b.tfstate" }
      }
  follow:
    - {}
    - init -migrate-state -force-copy

advice-the-lock-file-is-upgraded:
  why: Init rewrites the lock file without touching the backend.
  expect: [lockfile-mismatch]
  mentions: [init -upgrade -backend=false]
  base:
    main.tf: &thing |
      resource "null_resource" "a" {}
    .terraform.lock.hcl: |
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.1.0"
      }
  head:
    versions.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null", version = "~> 3.2" }
        }
      }
  follow: [{}, init -upgrade -backend=false]

advice-the-provider-is-replaced-in-the-state:
  why: The state is told of the new address.
  expect: [provider-source-changed]
  mentions: [state replace-provider]
  base:
    main.tf: *thing
  head:
    versions.tf: |
      terraform {
        required_providers {
          null = { source = "acme/null" }
        }
      }
  follow: [{}, state replace-provider -auto-approve hashicorp/null acme/null]

advice-protection-is-lifted-for-one-apply:
  why: With prevent_destroy off, the instance can go.
  expect: [resource-protected]
  mentions: [prevent_destroy = false]
  base:
    main.tf: |
      resource "null_resource" "a" {
        count = 2
        lifecycle { prevent_destroy = true }
      }
  head:
    main.tf: |
      resource "null_resource" "a" {
        count = 1
        lifecycle { prevent_destroy = true }
      }
  follow:
    - main.tf: |
        resource "null_resource" "a" {
          count = 1
          lifecycle { prevent_destroy = false }
        }
  then: {destroyed: ["null_resource.a[1]"]}

advice-a-provider-instance-outlives-its-resources:
  why: The key stays in the provider's for_each.
  tool: tofu
  expect: [provider-orphaned]
  mentions: [setsubtract]
  base:
    regions.tf: |
      locals {
        regions = toset(["a", "b"])
        retired = toset([])
      }
    main.tf: |
      provider "null" {
        alias    = "by"
        for_each = local.regions
      }
      resource "null_resource" "a" {
        for_each = setsubtract(local.regions, local.retired)
        provider = null.by[each.key]
      }
  head:
    regions.tf: |
      locals {
        regions = toset(["a"])
        retired = toset([])
      }
  follow:
    - regions.tf: |
        locals {
          regions = toset(["a", "b"])
          retired = toset(["b"])
        }
  then: {destroyed: ['null_resource.a["b"]']}

aws-advice-a-key-moves-under-a-second-alias:
  why: The old object is deleted by the provider that can still find it.
  expect: [provider-retargeted]
  mentions: [second provider alias]
  base:
    provider.tf: &ireland |
      provider "aws" { region = "eu-west-1" }
    main.tf: |
      resource "aws_kms_key" "old" {}
  head:
    provider.tf: |
      provider "aws" { region = "us-east-1" }
  follow:
    - provider.tf: *ireland
      main.tf: |
        provider "aws" {
          alias  = "us"
          region = "us-east-1"
        }
        resource "aws_kms_key" "new" { provider = aws.us }
  then: {created: [aws_kms_key.new], destroyed: [aws_kms_key.old]}

advice-a-setting-comes-from-a-variable:
  why: The provider no longer waits for a resource.
  expect: [provider-unknown-config]
  mentions: [from a variable]
  base:
    main.tf: *key
  head:
    provider.tf: |
      resource "random_pet" "host" {}
      provider "tls" {
        proxy { url = "http://${random_pet.host.id}.invalid" }
      }
  follow:
    - provider.tf: |
        variable "host" { default = "proxy" }
        provider "tls" {
          proxy { url = "http://${var.host}.invalid" }
        }

advice-a-clashing-constraint-is-loosened:
  why: The child gives way.
  expect: [version-conflict]
  mentions: [loosen]
  base:
    main.tf: *call
    m/main.tf: *thing
    m/versions.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null", version = "~> 3.0" }
        }
      }
  head:
    versions.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null", version = ">= 3.0" }
        }
      }
    m/versions.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null", version = "~> 2.0" }
        }
      }
  follow:
    - m/versions.tf: |
        terraform {
          required_providers {
            null = { source = "hashicorp/null", version = ">= 2.0" }
          }
        }

advice-an-undefined-alias-gets-its-block:
  why: An empty block is enough in a root.
  expect: [provider-wiring]
  mentions: ['alias = "b"']
  base:
    main.tf: *thing
  head:
    main.tf: |
      resource "null_resource" "a" { provider = null.b }
  follow:
    - provider.tf: |
        provider "null" { alias = "b" }

advice-two-moves-to-one-address-are-chained:
  why: One move ends where the other starts.
  expect: [invalid-moved]
  mentions: [chain them]
  base:
    main.tf: *thing
  head:
    main.tf: |
      resource "null_resource" "c" {}
      moved {
        from = null_resource.b
        to   = null_resource.c
      }
    moved.tf: |
      moved {
        from = null_resource.a
        to   = null_resource.c
      }
  follow:
    - moved.tf: |
        moved {
          from = null_resource.a
          to   = null_resource.b
        }

one-upgrade-caps-two-providers-in-two-modules:
  why: All that an upgrade brings is one finding.
  expect: [version-capped]
  mentions: [module.m.module.inner, hashicorp/random]
  registry:
    acme/m/null@1.0.0: {main.tf: &inner 'module "inner" { source = "./inner" }', inner/main.tf: *thing}
    acme/m/null@1.1.0:
      main.tf: *inner
      inner/main.tf: *thing
      versions.tf: &caps |
        terraform {
          required_providers {
            null   = { source = "hashicorp/null", version = "~> 3.0" }
            random = { source = "hashicorp/random", version = "~> 3.0" }
          }
        }
      inner/versions.tf: *caps
  base:
    main.tf: |
      module "m" {
        source  = "acme/m/null"
        version = "1.0.0"
      }
  head:
    main.tf: |
      module "m" {
        source  = "acme/m/null"
        version = "1.1.0"
      }

a-dropped-move-comes-back:
  why: The restored block leads to a resource that is declared.
  expect: [moved-dropped]
  roots: [examples/simple]
  fix: []
  base:
    main.tf: |
      resource "null_resource" "main" {}
      output "id" { value = null_resource.main.id }
    moved.tf: |
      moved {
        from = null_resource.db
        to   = null_resource.main
      }
    examples/simple/main.tf: |
      module "db" { source = "../.." }
  head:
    moved.tf: null

advice-a-list-is-wrapped-in-toset:
  why: For_each takes no list.
  expect: [invalid-expression]
  mentions: [toset]
  base: {main.tf: *thing}
  head:
    new.tf: |
      resource "null_resource" "b" { for_each = tolist(["a"]) }
  follow:
    - new.tf: |
        resource "null_resource" "b" { for_each = toset(tolist(["a"])) }
  then: {created: ['null_resource.b["a"]']}

advice-a-loop-takes-the-keys-of-a-sensitive-map:
  why: The keys are made public on purpose, and the values stay sensitive.
  expect: [unknown-instances]
  mentions: [nonsensitive(toset(keys(]
  base:
    main.tf: *thing
    users.tf: |
      variable "users" {
        sensitive = true
        default   = { ann = "x" }
      }
  head:
    new.tf: |
      resource "null_resource" "b" { for_each = var.users }
  follow:
    - new.tf: |
        resource "null_resource" "b" {
          for_each = nonsensitive(toset(keys(var.users)))
          triggers = { password = var.users[each.key] }
        }
  then: {created: ['null_resource.b["ann"]']}

advice-what-a-count-waits-for-is-applied-first:
  why: Once the object exists, its value is known.
  expect: [unknown-instances]
  mentions: [in an earlier change]
  base: {main.tf: *thing}
  head:
    pet.tf: |
      resource "random_pet" "p" {}
    new.tf: &waiting |
      resource "null_resource" "b" { count = random_pet.p.id == "x" ? 0 : 1 }
  follow: [{new.tf: null}, init, apply -auto-approve, {new.tf: *waiting}]
  then: {created: ["null_resource.b[0]"]}

advice-a-reference-to-an-absent-instance-is-guarded:
  why: Try catches the missing index.
  expect: [broken-reference]
  mentions: ["`try`"]
  base:
    main.tf: |
      resource "null_resource" "a" { count = 1 }
    output.tf: |
      output "id" { value = null_resource.a[0].id }
    backend.tf: |
      terraform {
        backend "local" {}
      }
  head:
    main.tf: |
      resource "null_resource" "a" { count = 0 }
  follow:
    - output.tf: |
        output "id" { value = try(null_resource.a[0].id, null) }
  then: {destroyed: ["null_resource.a[0]"]}

advice-one-reference-of-a-cycle-gets-a-resource-of-its-own:
  why: The third resource waits for both.
  expect: [dependency-cycle]
  mentions: [a resource of its own]
  base:
    a.tf: &first |
      resource "terraform_data" "a" {}
    b.tf: |
      resource "terraform_data" "b" { input = terraform_data.a.id }
  head:
    a.tf: |
      resource "terraform_data" "a" { input = terraform_data.b.id }
  follow:
    - a.tf: *first
      rule.tf: |
        resource "terraform_data" "rule" { input = [terraform_data.a.id, terraform_data.b.id] }
  then: {created: [terraform_data.rule]}

advice-a-required-variable-is-set:
  why: The call gives the new variable a value.
  expect: [module-interface]
  base: {main.tf: *call, m/main.tf: *thing}
  head:
    m/variables.tf: |
      variable "owner" {}
  follow:
    - main.tf: |
        module "m" {
          source = "./m"
          owner  = "a"
        }

aws-advice-a-change-that-would-replace-is-ignored:
  why: With the argument in ignore_changes, the object stays.
  expect: [resource-replaced]
  mentions: [ignore_changes]
  base:
    provider.tf: *ireland
    main.tf: |
      resource "aws_kms_key" "k" { multi_region = false }
  head:
    main.tf: |
      resource "aws_kms_key" "k" { multi_region = true }
  follow:
    - main.tf: |
        resource "aws_kms_key" "k" {
          multi_region = true
          lifecycle { ignore_changes = [multi_region] }
        }
