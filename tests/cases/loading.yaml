# Which files and values Terraform reads, and what it refuses to load.

duplicate-resource:
  why: A second file repeats the declaration.
  expect: [invalid-config]
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    copy.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }

duplicate-data-source:
  why: A second file repeats the declaration.
  expect: [invalid-config]
  base:
    main.tf: |
      data "null_data_source" "a" {}
  head:
    copy.tf: |
      data "null_data_source" "a" {}

duplicate-module-call:
  why: A second file repeats the declaration.
  expect: [invalid-config]
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    copy.tf: |
      module "app" { source = "./app" }

duplicate-variable:
  why: A second file repeats the declaration.
  expect: [invalid-config]
  base:
    main.tf: |
      variable "size" { default = 1 }
  head:
    copy.tf: |
      variable "size" { default = 1 }

duplicate-output:
  why: A second file repeats the declaration.
  expect: [invalid-config]
  base:
    main.tf: |
      output "size" { value = 1 }
  head:
    copy.tf: |
      output "size" { value = 1 }

duplicate-local:
  why: A second file repeats the declaration.
  expect: [invalid-config]
  base:
    main.tf: |
      locals { size = 1 }
  head:
    copy.tf: |
      locals { size = 1 }

duplicate-default-provider:
  why: A second file repeats the declaration.
  expect: [invalid-config]
  base:
    main.tf: |
      provider "null" {}
  head:
    copy.tf: |
      provider "null" {}

duplicate-provider-alias:
  why: A second file repeats the declaration.
  expect: [invalid-config]
  base:
    main.tf: |
      provider "null" { alias = "eu" }
  head:
    copy.tf: |
      provider "null" { alias = "eu" }

duplicate-required-providers:
  why: A second file repeats the declaration.
  expect: [invalid-config]
  base:
    main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null" }
        }
      }
  head:
    copy.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null" }
        }
      }

duplicate-backend:
  why: A second file repeats the declaration.
  expect: [invalid-config]
  base:
    main.tf: |
      terraform {
        backend "local" {}
      }
  head:
    copy.tf: |
      terraform {
        backend "local" {}
      }

one-name-in-every-namespace:
  why: Resources of two types, a data source, a call and a variable may share a name.
  expect: []
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    more.tf: |
      resource "terraform_data" "db" {}
      data "null_data_source" "db" {}
      module "db" { source = "./app" }
      variable "db" { default = 1 }
    app/main.tf: |
      resource "null_resource" "x" {}

count-with-for-each:
  why: A block takes one or the other.
  expect: [invalid-config]
  allow: [missing-moved]
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      resource "null_resource" "db" {
        count = 1
        for_each = toset(["a"])
        triggers = { engine = "postgres" }
      }

version-on-a-local-module:
  why: Only registry modules have versions.
  expect: [invalid-config]
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      module "app" {
        source = "./app"
        version = "1.0.0"
      }

local-module-missing:
  why: The directory is deleted and the call stays.
  expect: [invalid-config]
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    app/main.tf: null

local-module-without-configuration:
  why: A directory with no .tf file is an empty module.
  expect: []
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
    app/README.md: |
      The app.
  head:
    app/main.tf: null

local-source-without-a-dot:
  why: A bare path is no source address.
  expect: [invalid-config]
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      module "app" { source = "app" }

override-of-nothing:
  why: The overridden resource is renamed and the override stays.
  expect: [invalid-config]
  allow: [missing-moved]
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
    override.tf: |
      resource "null_resource" "db" { count = 1 }
  head:
    main.tf: |
      resource "null_resource" "main" { triggers = { engine = "postgres" } }
      moved {
        from = null_resource.db
        to   = null_resource.main
      }

override-of-a-missing-local:
  why: A local can be overridden only if it exists.
  expect: [invalid-config]
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    override.tf: |
      locals { size = 1 }

override-of-a-missing-default-provider:
  why: A default provider block needs no original.
  expect: []
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    override.tf: |
      provider "null" {}

override-of-a-missing-alias:
  why: An aliased one does.
  expect: [invalid-config]
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    override.tf: |
      provider "null" { alias = "eu" }

moved-block-in-an-override-file:
  why: Override files may not hold moved blocks.
  expect: [invalid-moved]
  allow: [invalid-config, missing-moved]
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      resource "null_resource" "main" { triggers = { engine = "postgres" } }
    override.tf: |
      moved {
        from = null_resource.db
        to   = null_resource.main
      }

overrides-apply-in-name-order:
  why: The last file wins.
  expect: []
  base:
    main.tf: |
      resource "null_resource" "db" {
        count = 4
        triggers = { engine = "postgres" }
      }
  head:
    b_override.tf: |
      resource "null_resource" "db" { count = 2 }
    a_override.tf: |
      resource "null_resource" "db" { count = 1 }

override-of-a-variable-default:
  why: The default is replaced and the type is kept.
  expect: []
  base:
    main.tf: |
      variable "size" {
        type = number
        default = 3
      }
      resource "null_resource" "db" {
        count = var.size
        triggers = { engine = "postgres" }
      }
  head:
    override.tf: |
      variable "size" { default = "1" }

override-of-a-module-source:
  why: The call is pointed at a module with fewer resources.
  expect: []
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
      resource "null_resource" "web" {}
    slim/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    override.tf: |
      module "app" { source = "./slim" }

override-with-a-lifecycle-keeps-protection:
  why: lifecycle blocks are merged argument by argument.
  expect: [resource-protected]
  base:
    main.tf: |
      resource "null_resource" "db" {
        count = 2
        lifecycle { prevent_destroy = true }
        triggers = { engine = "postgres" }
      }
  head:
    override.tf: |
      resource "null_resource" "db" {
        count = 1
        lifecycle { create_before_destroy = true }
      }

override-replaces-a-constraint:
  why: The override's requirement replaces the original, and is not added to it.
  expect: []
  base:
    main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null", version = "~> 3.0" }
        }
      }
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    override.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null", version = "~> 4.0" }
        }
      }

override-in-json:
  why: Override files may be JSON.
  expect: []
  base:
    main.tf: |
      resource "null_resource" "db" {
        count = 2
        triggers = { engine = "postgres" }
      }
  head:
    small_override.tf.json: |
      {
       "resource": {
        "null_resource": {
         "db": {
          "count": 1
         }
        }
       }
      }

json-rename-with-moved:
  why: Addresses in JSON are strings.
  expect: []
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: null
    main.tf.json: |
      {
       "resource": {
        "null_resource": {
         "main": {
          "triggers": {
           "engine": "postgres"
          }
         }
        }
       },
       "moved": [
        {
         "from": "null_resource.db",
         "to": "null_resource.main"
        }
       ]
      }

json-rename-without-moved:
  why: Blocks in a list, comment keys and a template, all in JSON.
  expect: [missing-moved]
  fix: []
  base:
    main.tf.json: |
      {
       "//": "generated",
       "resource": [
        {
         "null_resource": {
          "db": {
           "//": "the database",
           "for_each": "${toset([\"a\"])}",
           "triggers": {
            "engine": "postgres"
           }
          }
         }
        }
       ]
      }
  head:
    main.tf.json: |
      {
       "//": "generated",
       "resource": [
        {
         "null_resource": {
          "main": {
           "//": "the database",
           "for_each": "${toset([\"a\"])}",
           "triggers": {
            "engine": "postgres"
           }
          }
         }
        }
       ]
      }

files-that-terraform-skips:
  why: Hidden files, editor backups and other extensions are not read.
  expect: []
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    .old.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
    main.tf~: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
    '#main.tf#': |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
    main.tf.bak: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
    main.TF: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }

file-renamed-out-of-sight:
  why: The file loses its extension, so its resource goes.
  expect: []
  base:
    main.tf: |
      resource "null_resource" "web" {}
    db.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    db.tf: null
    db.tf.disabled: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }

tofu-file-shadows-its-namesake:
  why: main.tofu is read instead of main.tf.
  tool: tofu
  expect: []
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
      resource "null_resource" "web" {}
  head:
    main.tofu: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }

tofu-file-does-not-shadow-json:
  why: main.tofu hides main.tf, not main.tf.json.
  tool: tofu
  expect: []
  base:
    main.tf.json: |
      {
       "resource": {
        "null_resource": {
         "web": {}
        }
       }
      }
  head:
    main.tofu: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }

tfvars-json-beats-tfvars:
  why: terraform.tfvars.json is read after terraform.tfvars.
  expect: []
  base:
    main.tf: |
      variable "size" { default = 4 }
      resource "null_resource" "db" {
        count = var.size
        triggers = { engine = "postgres" }
      }
    terraform.tfvars: |
      size = 3
  head:
    terraform.tfvars.json: |
      {
       "size": 2
      }

auto-tfvars-in-name-order:
  why: JSON and native files are sorted together, and the last wins.
  expect: []
  base:
    main.tf: |
      variable "size" { default = 4 }
      resource "null_resource" "db" {
        count = var.size
        triggers = { engine = "postgres" }
      }
    terraform.tfvars: |
      size = 3
  head:
    a.auto.tfvars.json: |
      {
       "size": 1
      }
    b.auto.tfvars: |
      size = 2

tfvars-in-a-child-module:
  why: Only the root's variable files are read.
  expect: []
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      variable "size" { default = 4 }
      resource "null_resource" "db" {
        count = var.size
        triggers = { engine = "postgres" }
      }
  head:
    app/terraform.tfvars: |
      size = 1

null-input-beats-the-default:
  why: A nullable variable keeps the null that it is given.
  expect: []
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      variable "size" { default = 2 }
      resource "null_resource" "db" {
        count = var.size == null ? 0 : var.size
        triggers = { engine = "postgres" }
      }
  head:
    main.tf: |
      module "app" {
        source = "./app"
        size = null
      }

null-input-yields-to-the-default:
  why: With nullable = false the default takes its place.
  expect: []
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      variable "size" {
        default = 2
        nullable = false
      }
      resource "null_resource" "db" {
        count = var.size == null ? 0 : var.size
        triggers = { engine = "postgres" }
      }
  head:
    main.tf: |
      module "app" {
        source = "./app"
        size = null
      }

null-in-tfvars-yields-to-the-default:
  why: The same in a root.
  expect: []
  base:
    main.tf: |
      variable "size" {
        default = 2
        nullable = false
      }
      resource "null_resource" "db" {
        count = var.size == null ? 0 : var.size
        triggers = { engine = "postgres" }
      }
    terraform.tfvars: |
      size = 3
  head:
    terraform.tfvars: |
      size = null

optional-attribute-default-lowered:
  why: Only a default inside the type changes.
  expect: []
  base:
    main.tf: |
      variable "db" {
        type = object({ size = optional(number, 2) })
        default = {}
      }
      resource "null_resource" "db" {
        count = var.db.size
        triggers = { engine = "postgres" }
      }
  head:
    main.tf: |
      variable "db" {
        type = object({ size = optional(number, 1) })
        default = {}
      }
      resource "null_resource" "db" {
        count = var.db.size
        triggers = { engine = "postgres" }
      }

set-type-turns-numbers-into-keys:
  why: The values become strings, and 1.0 is spelled 1.
  expect: []
  base:
    main.tf: |
      variable "ports" { type = set(string) }
      resource "null_resource" "db" { for_each = var.ports }
    terraform.tfvars: |
      ports = [1.0, 80, 443]
  head:
    terraform.tfvars: |
      ports = ["1", 443]

keys-that-need-escaping:
  why: Addresses are spelled as Terraform prints them.
  expect: []
  base:
    main.tf: |
      resource "null_resource" "db" { for_each = toset(["a\"b", "c\\d", "é", "x\ny", "$${z}", "%%{z}", "keep"]) }
  head:
    main.tf: |
      resource "null_resource" "db" { for_each = toset(["keep"]) }

lock-with-a-bad-constraint:
  why: The recorded constraints do not parse.
  expect: [invalid-config]
  base:
    main.tf: |
      terraform {
        backend "local" {}
      }
      terraform {
        required_providers {
          null = { source = "hashicorp/null", version = "~> 3.0" }
        }
      }
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
    .terraform.lock.hcl: |
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.1.0"
      }
  head:
    .terraform.lock.hcl: |
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.1.0"
        constraints = "three"
      }

lock-with-an-unnormalised-constraint:
  why: A lock file's constraints must be spelled as Terraform writes them.
  expect: [invalid-config]
  base:
    main.tf: |
      terraform {
        backend "local" {}
      }
      terraform {
        required_providers {
          null = { source = "hashicorp/null", version = "~> 3.0" }
        }
      }
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
    .terraform.lock.hcl: |
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.1.0"
      }
  head:
    .terraform.lock.hcl: |
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.1.0"
        constraints = "~>3.0"
      }

lock-with-stale-constraints:
  why: The recorded constraints are only a note.
  expect: []
  base:
    main.tf: |
      terraform {
        backend "local" {}
      }
      terraform {
        required_providers {
          null = { source = "hashicorp/null", version = "~> 3.0" }
        }
      }
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
    .terraform.lock.hcl: |
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.1.0"
      }
  head:
    .terraform.lock.hcl: |
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.1.0"
        constraints = "~> 2.0"
      }

lock-with-a-short-version:
  why: The version must have three parts.
  expect: [invalid-config]
  base:
    main.tf: |
      terraform {
        backend "local" {}
      }
      terraform {
        required_providers {
          null = { source = "hashicorp/null", version = "~> 3.0" }
        }
      }
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
    .terraform.lock.hcl: |
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.1.0"
      }
  head:
    .terraform.lock.hcl: |
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.1"
      }

lock-with-a-provider-twice:
  why: As after a careless merge.
  expect: [invalid-config]
  base:
    main.tf: |
      terraform {
        backend "local" {}
      }
      terraform {
        required_providers {
          null = { source = "hashicorp/null", version = "~> 3.0" }
        }
      }
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
    .terraform.lock.hcl: |
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.1.0"
      }
  head:
    .terraform.lock.hcl: |
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.1.0"
      }
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.2.0"
      }

lock-with-conflict-markers:
  why: The file does not parse.
  expect: [invalid-config]
  base:
    main.tf: |
      terraform {
        backend "local" {}
      }
      terraform {
        required_providers {
          null = { source = "hashicorp/null", version = "~> 3.0" }
        }
      }
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
    .terraform.lock.hcl: |
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.1.0"
      }
  head:
    .terraform.lock.hcl: |
      <<<<<<< ours
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.1.0"
      }
      =======
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.2.0"
      }
      >>>>>>> theirs

lock-in-a-child-module:
  why: Only the root's lock file is read.
  expect: []
  base:
    main.tf: |
      terraform {
        backend "local" {}
      }
      module "app" { source = "./app" }
    app/main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null", version = ">= 3.0" }
        }
      }
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
    app/.terraform.lock.hcl: |
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.1.0"
      }
  head:
    app/main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null", version = ">= 3.2" }
        }
      }
      resource "null_resource" "db" { triggers = { engine = "postgres" } }

tofu-lock-excluded:
  why: OpenTofu's lock file names its own registry.
  tool: tofu
  expect: [lockfile-mismatch]
  base:
    main.tofu: |
      terraform {
        backend "local" {}
      }
      terraform {
        required_providers {
          null = { source = "hashicorp/null", version = "~> 3.0" }
        }
      }
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
    .terraform.lock.hcl: |
      provider "registry.opentofu.org/hashicorp/null" {
        version = "3.1.0"
      }
  head:
    main.tofu: |
      terraform {
        backend "local" {}
      }
      terraform {
        required_providers {
          null = { source = "hashicorp/null", version = "~> 3.2" }
        }
      }
      resource "null_resource" "db" { triggers = { engine = "postgres" } }

lock-of-the-other-tool:
  why: Terraform ignores an entry for OpenTofu's registry.
  expect: []
  base:
    main.tf: |
      terraform {
        backend "local" {}
      }
      terraform {
        required_providers {
          null = { source = "hashicorp/null", version = "~> 3.0" }
        }
      }
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
    .terraform.lock.hcl: |
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.2.0"
      }
      provider "registry.opentofu.org/hashicorp/null" {
        version = "3.1.0"
      }
  head:
    main.tf: |
      terraform {
        backend "local" {}
      }
      terraform {
        required_providers {
          null = { source = "hashicorp/null", version = "~> 3.2" }
        }
      }
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
