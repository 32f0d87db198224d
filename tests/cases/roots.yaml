# Roots and shared modules, data files, the line that a finding stands on, and providers that wait.

shared-module-rekeyed-with-another-order-in-each-root:
  why: A move in the module would cross the objects of one root.
  expect: [missing-moved]
  roots: [envs/dev, envs/prod]
  fix: []
  base:
    envs/dev/main.tf: |
      terraform {
        backend "local" {}
      }
      module "app" {
        source = "../../modules/app"
        keys   = ["a", "b"]
      }
    envs/prod/main.tf: |
      terraform {
        backend "local" {}
      }
      module "app" {
        source = "../../modules/app"
        keys   = ["b", "a"]
      }
    modules/app/main.tf: |
      variable "keys" {
        default = ["a", "b"]
      }
      resource "null_resource" "q" {
        count    = length(var.keys)
        triggers = { k = var.keys[count.index] }
      }
  head:
    modules/app/main.tf: |
      variable "keys" {
        default = ["a", "b"]
      }
      resource "null_resource" "q" {
        for_each = toset(var.keys)
        triggers = { k = each.key }
      }

data-file-reached-by-an-upward-path:
  why: Only a data file outside the root changes.
  expect: [resource-protected]
  at:
    resource-protected: teams.yaml:2
  roots: [envs/prod]
  base:
    envs/prod/main.tf: |
      terraform {
        backend "local" {}
      }
      resource "null_resource" "t" {
        for_each = toset(yamldecode(file("${path.module}/../../teams.yaml")))
        triggers = { k = each.key }
        lifecycle {
          prevent_destroy = true
        }
      }
    teams.yaml: |
      - a
      - b
  head:
    teams.yaml: |
      - a

data-file-reached-by-a-joined-path:
  why: Only a data file outside the root changes.
  expect: [resource-protected]
  at:
    resource-protected: teams.yaml:2
  roots: [envs/prod]
  base:
    envs/prod/main.tf: |
      terraform {
        backend "local" {}
      }
      resource "null_resource" "t" {
        for_each = toset(yamldecode(file(join("/", [path.module, "..", "..", "teams.yaml"]))))
        triggers = { k = each.key }
        lifecycle {
          prevent_destroy = true
        }
      }
    teams.yaml: |
      - a
      - b
  head:
    teams.yaml: |
      - a

data-file-reached-by-dirname:
  why: Only a data file outside the root changes.
  expect: [resource-protected]
  at:
    resource-protected: teams.yaml:2
  roots: [envs/prod]
  base:
    envs/prod/main.tf: |
      terraform {
        backend "local" {}
      }
      resource "null_resource" "t" {
        for_each = toset(yamldecode(file("${dirname(dirname(abspath(path.module)))}/teams.yaml")))
        triggers = { k = each.key }
        lifecycle {
          prevent_destroy = true
        }
      }
    teams.yaml: |
      - a
      - b
  head:
    teams.yaml: |
      - a

data-file-reached-by-abspath:
  why: Only a data file outside the root changes.
  expect: [resource-protected]
  at:
    resource-protected: teams.yaml:2
  roots: [envs/prod]
  base:
    envs/prod/main.tf: |
      terraform {
        backend "local" {}
      }
      resource "null_resource" "t" {
        for_each = toset(yamldecode(file(abspath("${path.root}/../../teams.yaml"))))
        triggers = { k = each.key }
        lifecycle {
          prevent_destroy = true
        }
      }
    teams.yaml: |
      - a
      - b
  head:
    teams.yaml: |
      - a

data-file-loses-a-key-below-another-edit:
  why: The finding stands on the key that goes.
  expect: [resource-protected]
  at:
    resource-protected: t.yaml:3
  base:
    main.tf: |
      terraform {
        backend "local" {}
      }
      resource "null_resource" "t" {
        for_each = yamldecode(file("t.yaml"))
        triggers = { k = each.key }
        lifecycle {
          prevent_destroy = true
        }
      }
    t.yaml: |
      a: 1
      b: 1
      c: 1
  head:
    t.yaml: |
      a: 2
      b: 1

root-absorbed-as-a-module:
  why: Another root now calls it, and its own state is left behind.
  expect: [state-abandoned]
  roots: [prod]
  base:
    app/main.tf: |
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
    app/backend.tf: |
      terraform {
        backend "local" {}
      }
    prod/main.tf: |
      terraform {
        backend "local" {}
      }
      resource "random_password" "p" {
        length = 20
      }
  head:
    app/backend.tf: null
    prod/main.tf: |
      terraform {
        backend "local" {}
      }
      resource "random_password" "p" {
        length = 20
      }
      module "app" {
        source = "../app"
      }

call-behind-a-provider-gains-depends-on:
  why: Its data source now waits.
  expect: [provider-unknown-config]
  at:
    provider-unknown-config: main.tf:7
  base:
    k.txt: http://a
    m/main.tf: |
      data "local_file" "k" {
        filename = "k.txt"
      }
      output "u" {
        value = data.local_file.k.content
      }
    main.tf: |
      resource "random_pet" "p" {}
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      module "m" {
        source = "./m"
      }
      provider "tls" {
        proxy {
          url = module.m.u
        }
      }
  head:
    main.tf: |
      resource "random_pet" "p" {}
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      module "m" {
        source     = "./m"
        depends_on = [random_pet.p]
      }
      provider "tls" {
        proxy {
          url = module.m.u
        }
      }

call-pointed-at-a-module-that-was-capped:
  why: The call is the changed line.
  expect: []
  base:
    main.tf: |
      module "a" {
        source = "./m"
      }
      module "b" {
        source = "./n"
      }
    m/main.tf: |
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
    n/main.tf: |
      terraform {
        required_providers {
          null = {
            source  = "hashicorp/null"
            version = "~> 3.0"
          }
        }
      }
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
  head:
    main.tf: |
      module "a" {
        source = "./n"
      }
      module "b" {
        source = "./n"
      }

key-deleted-from-a-long-map:
  why: The finding stands on the key that goes.
  expect: [resource-protected]
  at:
    resource-protected: main.tf:5
  base:
    main.tf: |
      locals {
        m = {
          a = "1"
          b = "1"
          c = "1"
        }
      }
      resource "null_resource" "t" {
        for_each = local.m
        triggers = { k = each.key }
        lifecycle {
          prevent_destroy = true
        }
      }
  head:
    main.tf: |
      locals {
        m = {
          a = "2"
          b = "1"
        }
      }
      resource "null_resource" "t" {
        for_each = local.m
        triggers = { k = each.key }
        lifecycle {
          prevent_destroy = true
        }
      }

key-deleted-while-another-is-added:
  why: The added key destroys nothing.
  expect: [resource-protected]
  at:
    resource-protected: terraform.tfvars:2
  base:
    terraform.tfvars: |
      m = [
        "a",
        "b",
        "c",
      ]
    main.tf: |
      variable "m" {}
      resource "null_resource" "t" {
        for_each = toset(var.m)
        triggers = { k = each.key }
        lifecycle {
          prevent_destroy = true
        }
      }
  head:
    terraform.tfvars: |
      m = [
        "b",
        "c",
        "d",
      ]

input-cut-off-by-an-optional-default:
  why: The type holds the changed line.
  expect: [resource-protected]
  at:
    resource-protected: main.tf:2
  base:
    main.tf: |
      variable "o" {
        type    = object({ on = optional(bool, true) })
        default = {}
      }
      resource "random_password" "p" {
        length = 20
        count  = var.o.on ? 1 : 0
        lifecycle {
          prevent_destroy = true
        }
      }
  head:
    main.tf: |
      variable "o" {
        type    = object({ on = optional(bool, false) })
        default = {}
      }
      resource "random_password" "p" {
        length = 20
        count  = var.o.on ? 1 : 0
        lifecycle {
          prevent_destroy = true
        }
      }

keys-come-from-a-markdown-file:
  why: An edit to prose can change keys.
  expect: [resource-protected]
  at:
    resource-protected: OWNERS.md:2
  base:
    main.tf: |
      terraform {
        backend "local" {}
      }
      resource "null_resource" "t" {
        for_each = toset(split("\n", trimspace(file("OWNERS.md"))))
        triggers = { k = each.key }
        lifecycle {
          prevent_destroy = true
        }
      }
    OWNERS.md: |
      a
      b
  head:
    OWNERS.md: |
      a

root-deleted-while-a-sibling-is-added:
  why: The new root has other inputs and none of the old one's files, so it is another root.
  expect: [state-abandoned]
  roots: [prod]
  base:
    m/main.tf: |
      variable "name" {}
      resource "random_password" "this" {
        length = 20
      }
      resource "null_resource" "this" {
        triggers = { name = var.name }
      }
    dev/main.tf: |
      terraform {
        backend "local" {}
      }
      module "app" {
        source = "../m"
        name   = "dev"
      }
    prod/main.tf: |
      terraform {
        backend "local" {}
      }
      module "app" {
        source = "../m"
        name   = "prod"
      }
  head:
    dev/main.tf: null
    staging/main.tf: |
      terraform {
        backend "local" {}
      }
      module "app" {
        source = "../m"
        name   = "staging"
      }

shared-module-rekeyed-with-other-keys-in-each-root:
  why: Each root needs moves for its own keys.
  expect: [missing-moved]
  at:
    missing-moved: modules/app/main.tf
  roots: [envs/dev, envs/prod]
  fix: []
  base:
    envs/dev/main.tf: |
      terraform {
        backend "local" {}
      }
      module "app" {
        source = "../../modules/app"
        keys   = ["a"]
      }
    envs/prod/main.tf: |
      terraform {
        backend "local" {}
      }
      module "app" {
        source = "../../modules/app"
        keys   = ["a", "b"]
      }
    modules/app/main.tf: |
      variable "keys" {}
      resource "null_resource" "q" {
        count    = length(var.keys)
        triggers = { k = var.keys[count.index] }
      }
  head:
    modules/app/main.tf: |
      variable "keys" {}
      resource "null_resource" "q" {
        for_each = toset(var.keys)
        triggers = { k = each.key }
      }

shared-module-default-flips:
  why: Only the root that relies on the default loses its instance.
  expect: [resource-protected]
  at:
    resource-protected: modules/app/main.tf:2
  roots: [envs/dev, envs/prod]
  mentions: [envs/prod]
  base:
    envs/dev/main.tf: |
      terraform {
        backend "local" {}
      }
      module "app" {
        source = "../../modules/app"
        on     = true
      }
    envs/prod/main.tf: |
      terraform {
        backend "local" {}
      }
      module "app" {
        source = "../../modules/app"
      }
    modules/app/main.tf: |
      variable "on" {
        default = true
      }
      resource "random_password" "p" {
        length = 20
        count  = var.on ? 1 : 0
        lifecycle {
          prevent_destroy = true
        }
      }
  head:
    modules/app/main.tf: |
      variable "on" {
        default = false
      }
      resource "random_password" "p" {
        length = 20
        count  = var.on ? 1 : 0
        lifecycle {
          prevent_destroy = true
        }
      }

input-deleted-from-a-call:
  why: The deleted line is the cause.
  expect: [resource-protected]
  at:
    resource-protected: main.tf:3
  base:
    m/main.tf: |
      variable "on" {
        default = false
      }
      resource "random_password" "p" {
        length = 20
        count  = var.on ? 1 : 0
        lifecycle {
          prevent_destroy = true
        }
      }
    main.tf: |
      module "a" {
        source = "./m"
        on     = true
      }
  head:
    main.tf: |
      module "a" {
        source = "./m"
      }

tfvars-line-deleted:
  why: The default takes over.
  expect: [resource-protected]
  at:
    resource-protected: terraform.tfvars:2
  base:
    main.tf: |
      variable "on" {
        default = false
      }
      variable "x" {
        default = 1
      }
      resource "random_password" "p" {
        length = 20
        count  = var.on ? 1 : 0
        lifecycle {
          prevent_destroy = true
        }
      }
    terraform.tfvars: |
      x  = 2
      on = true
  head:
    terraform.tfvars: |
      x  = 2

tfvars-file-renamed-out-of-sight:
  why: Terraform no longer loads it.
  expect: [resource-protected]
  at:
    resource-protected: a.auto.tfvars:1
  base:
    main.tf: |
      variable "on" {
        default = false
      }
      resource "random_password" "p" {
        length = 20
        count  = var.on ? 1 : 0
        lifecycle {
          prevent_destroy = true
        }
      }
    a.auto.tfvars: |
      on = true
  head:
    a.auto.tfvars: null
    docs/a.txt: |
      on = true

override-file-deleted:
  why: The override gave the count.
  expect: [resource-protected]
  at:
    resource-protected: override.tf
  base:
    main.tf: |
      resource "random_password" "p" {
        length = 20
        count  = 1
        lifecycle {
          prevent_destroy = true
        }
      }
    override.tf: |
      resource "random_password" "p" {
        count = 2
      }
  head:
    override.tf: null

fileset-member-renamed:
  why: The file name is the key.
  expect: [missing-moved]
  fix: []
  base:
    main.tf: |
      resource "null_resource" "t" {
        for_each = fileset("t", "*.txt")
        triggers = { v = file("t/${each.key}") }
      }
    t/a.txt: |
      one
    t/b.txt: |
      two
  head:
    t/a.txt: null
    t/c.txt: |
      one

empty-fileset-member-deleted:
  why: A file with no lines is the cause.
  expect: [resource-protected]
  at:
    resource-protected: t/a
  base:
    main.tf: |
      terraform {
        backend "local" {}
      }
      resource "null_resource" "t" {
        for_each = fileset("t", "*")
        triggers = { k = each.key }
        lifecycle {
          prevent_destroy = true
        }
      }
    t/a: ''
    t/b: ''
  head:
    t/a: null

csv-row-rekeyed:
  why: The key column changes.
  expect: [missing-moved]
  at:
    missing-moved: u.csv:3
  fix: []
  base:
    main.tf: |
      resource "null_resource" "t" {
        for_each = { for r in csvdecode(file("u.csv")) : r.id => r }
        triggers = { v = each.value.mail }
      }
    u.csv: "id,mail\r\n1,a@x\r\n2,b@x\r\n"
  head:
    u.csv: "id,mail\r\n1,a@x\r\n3,b@x\r\n"

data-file-beside-a-shared-module:
  why: The module reads its own file.
  expect: [resource-protected]
  at:
    resource-protected: modules/app/d/k.json:2
  roots: [envs/dev, envs/prod]
  base:
    envs/dev/main.tf: |
      terraform {
        backend "local" {}
      }
      module "app" {
        source = "../../modules/app"
      }
    envs/prod/main.tf: |
      terraform {
        backend "local" {}
      }
      module "app" {
        source = "../../modules/app"
      }
    modules/app/main.tf: |
      resource "null_resource" "t" {
        for_each = jsondecode(file("${path.module}/d/k.json"))
        triggers = { k = each.key }
        lifecycle {
          prevent_destroy = true
        }
      }
    modules/app/d/k.json: |
      {
      "a": 1,
      "b": 2
      }
  head:
    modules/app/d/k.json: |
      {
      "b": 2
      }

module-with-old-debt-changes-directory:
  why: A provider block and a cap that were there stay quiet.
  expect: []
  base:
    m/main.tf: |
      provider "tls" {
        proxy {
          url = "http://a"
        }
      }
      terraform {
        required_providers {
          null = {
            source  = "hashicorp/null"
            version = "~> 3.0"
          }
        }
      }
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
    main.tf: |
      module "a" {
        source = "./m"
      }
  head:
    m/main.tf: null
    modules/m/main.tf: |
      provider "tls" {
        proxy {
          url = "http://a"
        }
      }
      terraform {
        required_providers {
          null = {
            source  = "hashicorp/null"
            version = "~> 3.0"
          }
        }
      }
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
    main.tf: |
      module "a" {
        source = "./modules/m"
      }

module-with-old-debt-changes-directory-and-name:
  why: The same, with a declared rename.
  expect: []
  base:
    m/main.tf: |
      provider "tls" {
        proxy {
          url = "http://a"
        }
      }
      terraform {
        required_providers {
          null = {
            source  = "hashicorp/null"
            version = "~> 3.0"
          }
        }
      }
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
    main.tf: |
      module "a" {
        source = "./m"
      }
  head:
    m/main.tf: null
    modules/m/main.tf: |
      provider "tls" {
        proxy {
          url = "http://a"
        }
      }
      terraform {
        required_providers {
          null = {
            source  = "hashicorp/null"
            version = "~> 3.0"
          }
        }
      }
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
    main.tf: |
      module "b" {
        source = "./modules/m"
      }
      moved {
        from = module.a
        to   = module.b
      }

module-moved-and-one-root-forgotten:
  why: One root still names the old directory.
  expect: [invalid-config]
  roots: [envs/dev, envs/prod]
  mentions: [envs/prod]
  base:
    envs/dev/main.tf: |
      terraform {
        backend "local" {}
      }
      module "app" {
        source = "../../m"
      }
    envs/prod/main.tf: |
      terraform {
        backend "local" {}
      }
      module "app" {
        source = "../../m"
      }
    m/main.tf: |
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
  head:
    m/main.tf: null
    modules/m/main.tf: |
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
    envs/dev/main.tf: |
      terraform {
        backend "local" {}
      }
      module "app" {
        source = "../../modules/m"
      }

module-with-a-dead-move-changes-directory:
  why: An old moved block stays old.
  expect: []
  base:
    m/main.tf: |
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
      moved {
        from = null_resource.x
        to   = null_resource.y
      }
    main.tf: |
      module "a" {
        source = "./m"
      }
  head:
    m/main.tf: null
    n/main.tf: |
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
      moved {
        from = null_resource.x
        to   = null_resource.y
      }
    main.tf: |
      module "a" {
        source = "./n"
      }

module-with-a-dead-move-copied-for-a-new-call:
  why: A move that moves nothing harms nothing.
  expect: []
  base:
    m/main.tf: |
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
      moved {
        from = null_resource.x
        to   = null_resource.y
      }
    main.tf: |
      module "a" {
        source = "./m"
      }
  head:
    main.tf: |
      module "a" {
        source = "./m"
      }
      module "b" {
        source = "./m"
      }

published-module-renames-under-a-flag:
  why: One finding, in the module.
  expect: [missing-moved]
  at:
    missing-moved: main.tf
  roots: [examples/basic]
  fix: []
  base:
    examples/basic/main.tf: |
      module "m" {
        source = "../.."
      }
    main.tf: |
      variable "on" {
        default = true
      }
      resource "random_password" "a" {
        length = 20
        count  = var.on ? 1 : 0
      }
      output "id" {
        value = one(random_password.a[*].id)
      }
  head:
    main.tf: |
      variable "on" {
        default = true
      }
      resource "random_password" "b" {
        length = 20
        count  = var.on ? 1 : 0
      }
      output "id" {
        value = one(random_password.b[*].id)
      }

published-module-gains-a-flag:
  why: A resource takes count by itself.
  expect: []
  roots: [examples/basic]
  base:
    examples/basic/main.tf: |
      module "m" {
        source = "../.."
      }
    main.tf: |
      resource "random_password" "a" {
        length = 20
        lifecycle {
          prevent_destroy = true
        }
      }
  head:
    main.tf: |
      variable "on" {
        default = true
      }
      resource "random_password" "a" {
        length = 20
        count  = var.on ? 1 : 0
        lifecycle {
          prevent_destroy = true
        }
      }

example-switches-off-a-protected-resource:
  why: An example has no state to lose, though Terraform would refuse.
  expect: []
  allow: [resource-protected]
  roots: [examples/basic]
  base:
    main.tf: |
      variable "on" {
        default = true
      }
      resource "random_password" "p" {
        length = 20
        count  = var.on ? 1 : 0
        lifecycle {
          prevent_destroy = true
        }
      }
    examples/basic/main.tf: |
      module "m" {
        source = "../.."
      }
  head:
    examples/basic/main.tf: |
      module "m" {
        source = "../.."
        on     = false
      }

example-raises-its-own-cap:
  why: An example is a root.
  expect: []
  roots: [examples/basic]
  base:
    main.tf: |
      variable "on" {
        default = true
      }
      resource "random_password" "a" {
        length = 20
        count  = var.on ? 1 : 0
      }
      output "id" {
        value = one(random_password.a[*].id)
      }
    examples/basic/main.tf: |
      module "m" {
        source = "../.."
      }
  head:
    examples/basic/v.tf: |
      terraform {
        required_providers {
          null = {
            source  = "hashicorp/null"
            version = "~> 3.0"
          }
        }
      }

provider-reads-a-resource-through-a-splat:
  why: The setting waits for a resource.
  expect: [provider-unknown-config]
  base:
    main.tf: |
      resource "random_pet" "p" {}
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      resource "random_pet" "c" {
        count = 1
      }
      provider "tls" {
        proxy {
          url = "http://a"
        }
      }
    u.tftpl: http://${h}
  head:
    main.tf: |
      resource "random_pet" "p" {}
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      resource "random_pet" "c" {
        count = 1
      }
      provider "tls" {
        proxy {
          url = "http://${one(random_pet.c[*].id)}"
        }
      }

provider-reads-a-resource-through-try:
  why: The setting waits for a resource.
  expect: [provider-unknown-config]
  base:
    main.tf: |
      resource "random_pet" "p" {}
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      provider "tls" {
        proxy {
          url = "http://a"
        }
      }
    u.tftpl: http://${h}
  head:
    main.tf: |
      resource "random_pet" "p" {}
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      provider "tls" {
        proxy {
          url = try("http://${random_pet.p.id}", null)
        }
      }

provider-reads-a-resource-through-a-for-expression:
  why: The setting waits for a resource.
  expect: [provider-unknown-config]
  base:
    main.tf: |
      resource "random_pet" "p" {}
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      resource "random_pet" "c" {
        for_each = toset(["a", "b"])
      }
      provider "tls" {
        proxy {
          url = "http://a"
        }
      }
    u.tftpl: http://${h}
  head:
    main.tf: |
      resource "random_pet" "p" {}
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      resource "random_pet" "c" {
        for_each = toset(["a", "b"])
      }
      provider "tls" {
        proxy {
          url = [for p in random_pet.c : "http://${p.id}"][0]
        }
      }

provider-reads-a-resource-through-a-condition:
  why: The setting waits for a resource.
  expect: [provider-unknown-config]
  base:
    main.tf: |
      resource "random_pet" "p" {}
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      provider "tls" {
        proxy {
          url = "http://a"
        }
      }
    u.tftpl: http://${h}
  head:
    main.tf: |
      resource "random_pet" "p" {}
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      provider "tls" {
        proxy {
          url = random_pet.p.id == "" ? "http://a" : "http://b"
        }
      }

provider-reads-a-resource-through-json:
  why: The setting waits for a resource.
  expect: [provider-unknown-config]
  base:
    main.tf: |
      resource "random_pet" "p" {}
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      provider "tls" {
        proxy {
          url = "http://a"
        }
      }
    u.tftpl: http://${h}
  head:
    main.tf: |
      resource "random_pet" "p" {}
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      provider "tls" {
        proxy {
          url = jsondecode(jsonencode({ u = "http://${random_pet.p.id}" })).u
        }
      }

provider-reads-a-resource-through-a-template-file:
  why: The setting waits for a resource.
  expect: [provider-unknown-config]
  base:
    main.tf: |
      resource "random_pet" "p" {}
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      provider "tls" {
        proxy {
          url = "http://a"
        }
      }
    u.tftpl: http://${h}
  head:
    main.tf: |
      resource "random_pet" "p" {}
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      provider "tls" {
        proxy {
          url = templatefile("u.tftpl", { h = random_pet.p.id })
        }
      }

provider-reads-a-resource-through-merge:
  why: The setting waits for a resource.
  expect: [provider-unknown-config]
  base:
    main.tf: |
      resource "random_pet" "p" {}
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      locals {
        a = merge({ u = "http://a" }, { u = "http://${random_pet.p.id}" })
      }
      provider "tls" {
        proxy {
          url = "http://a"
        }
      }
    u.tftpl: http://${h}
  head:
    main.tf: |
      resource "random_pet" "p" {}
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      locals {
        a = merge({ u = "http://a" }, { u = "http://${random_pet.p.id}" })
      }
      provider "tls" {
        proxy {
          url = lookup(local.a, "u", "")
        }
      }

provider-needs-only-the-branch-not-taken:
  why: The setting is known without the resource.
  expect: []
  base:
    main.tf: |
      resource "random_pet" "p" {}
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      variable "on" {
        default = false
      }
      provider "tls" {
        proxy {
          url = "http://a"
        }
      }
  head:
    main.tf: |
      resource "random_pet" "p" {}
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      variable "on" {
        default = false
      }
      provider "tls" {
        proxy {
          url = var.on ? "http://${random_pet.p.id}" : "http://a"
        }
      }

provider-needs-only-a-constant-member:
  why: The setting is known without the resource.
  expect: []
  base:
    main.tf: |
      resource "random_pet" "p" {}
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      locals {
        a = { u = "http://a", p = random_pet.p.id }
      }
      provider "tls" {
        proxy {
          url = "http://a"
        }
      }
  head:
    main.tf: |
      resource "random_pet" "p" {}
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      locals {
        a = { u = "http://a", p = random_pet.p.id }
      }
      provider "tls" {
        proxy {
          url = local.a.u
        }
      }

provider-needs-only-the-number-of-instances:
  why: The setting is known without the resource.
  expect: []
  base:
    main.tf: |
      resource "random_pet" "p" {}
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      resource "random_pet" "c" {
        count = 1
      }
      provider "tls" {
        proxy {
          url = "http://a"
        }
      }
  head:
    main.tf: |
      resource "random_pet" "p" {}
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      resource "random_pet" "c" {
        count = 1
      }
      provider "tls" {
        proxy {
          url = "http://a${length(random_pet.c)}"
        }
      }

provider-needs-only-the-first-of-try:
  why: The setting is known without the resource.
  expect: []
  base:
    main.tf: |
      resource "random_pet" "p" {}
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      provider "tls" {
        proxy {
          url = "http://a"
        }
      }
  head:
    main.tf: |
      resource "random_pet" "p" {}
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      provider "tls" {
        proxy {
          url = try("http://a", random_pet.p.id)
        }
      }

tfvars-switch-makes-a-provider-wait:
  why: Only a value changes.
  expect: [provider-unknown-config]
  at:
    provider-unknown-config: terraform.tfvars:1
  base:
    main.tf: |
      variable "on" {
        default = false
      }
      resource "random_pet" "p" {}
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      provider "tls" {
        proxy {
          url = var.on ? "http://${random_pet.p.id}" : "http://a"
        }
      }
    terraform.tfvars: |
      on = false
  head:
    terraform.tfvars: |
      on = true

provider-reads-a-resource-in-a-dynamic-block:
  why: The block iterates over a value that waits.
  expect: [provider-unknown-config]
  base:
    main.tf: |
      resource "random_pet" "p" {}
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      provider "tls" {
        proxy {
          url = "http://a"
        }
      }
  head:
    main.tf: |
      resource "random_pet" "p" {}
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      provider "tls" {
        dynamic "proxy" {
          for_each = [random_pet.p.id]
          content {
            url = "http://${proxy.value}"
          }
        }
      }

waiting-provider-follows-a-declared-rename:
  why: Old debt stays quiet.
  expect: []
  base:
    main.tf: |
      resource "random_pet" "p" {}
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      provider "tls" {
        proxy {
          url = "http://${random_pet.p.id}"
        }
      }
  head:
    main.tf: |
      resource "random_pet" "q" {}
      moved {
        from = random_pet.p
        to   = random_pet.q
      }
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      provider "tls" {
        proxy {
          url = "http://${random_pet.q.id}"
        }
      }

count-falls-in-a-module-that-changes-directory:
  why: The finding stands on the count.
  expect: [resource-protected]
  at:
    resource-protected: n/main.tf:6
  base:
    main.tf: |
      module "a" {
        source = "./m"
      }
    m/main.tf: |
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
      resource "random_password" "p" {
        length = 20
        count  = 2
        lifecycle {
          prevent_destroy = true
        }
      }
  head:
    main.tf: |
      module "a" {
        source = "./n"
      }
    m/main.tf: null
    n/main.tf: |
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
      resource "random_password" "p" {
        length = 20
        count  = 1
        lifecycle {
          prevent_destroy = true
        }
      }

call-pointed-at-another-module:
  why: The new source lacks an instance.
  expect: [resource-protected]
  at:
    resource-protected: main.tf:2
  base:
    main.tf: |
      module "a" {
        source = "./m"
      }
    m/main.tf: |
      resource "random_password" "p" {
        length = 20
        count  = 2
        lifecycle {
          prevent_destroy = true
        }
      }
    n/main.tf: |
      resource "random_password" "p" {
        length = 20
        count  = 1
        lifecycle {
          prevent_destroy = true
        }
      }
  head:
    main.tf: |
      module "a" {
        source = "./n"
      }

call-pointed-at-a-module-with-other-names:
  why: The cure must not change the module for its other callers.
  expect: [missing-moved]
  at:
    missing-moved: main.tf:2
  fix: []
  base:
    main.tf: |
      module "a" {
        source = "./m"
      }
      module "b" {
        source = "./n"
      }
    m/main.tf: |
      resource "random_password" "p" {
        length = 20
      }
    n/main.tf: |
      resource "random_password" "q" {
        length = 20
      }
  head:
    main.tf: |
      module "a" {
        source = "./n"
      }
      module "b" {
        source = "./n"
      }

call-with-a-provider-moves-into-a-wrapper:
  why: Old debt stays quiet.
  expect: []
  base:
    main.tf: |
      module "a" {
        source = "./m"
      }
    m/main.tf: |
      provider "tls" {
        proxy {
          url = "http://a"
        }
      }
      terraform {
        required_providers {
          null = {
            source  = "hashicorp/null"
            version = "~> 3.0"
          }
        }
      }
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
  head:
    main.tf: |
      module "w" {
        source = "./w"
      }
      moved {
        from = module.a
        to   = module.w.module.a
      }
    w/main.tf: |
      module "a" {
        source = "../m"
      }

new-root-copies-a-capped-root:
  why: A root may have a cap.
  expect: []
  roots: [a]
  base:
    a/main.tf: |
      terraform {
        backend "local" {}
      }
      terraform {
        required_providers {
          null = {
            source  = "hashicorp/null"
            version = "~> 3.0"
          }
        }
      }
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
  head:
    b/main.tf: |
      terraform {
        backend "local" {}
      }
      terraform {
        required_providers {
          null = {
            source  = "hashicorp/null"
            version = "~> 3.0"
          }
        }
      }
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
      output "x" {
        value = 1
      }

root-with-outputs-gains-its-backend-and-a-provider:
  why: It had only outputs at the base, and it is plainly a root now.
  expect: []
  allow: [nested-provider, version-capped]
  base:
    main.tf: |
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      output "x" {
        value = 1
      }
  head:
    main.tf: |
      terraform {
        backend "local" {}
      }
      terraform {
        required_providers {
          null = {
            source  = "hashicorp/null"
            version = "~> 3.0"
          }
        }
      }
      provider "tls" {
        proxy {
          url = "http://a"
        }
      }
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      output "x" {
        value = 1
      }

one-bad-tfvars-value-in-one-of-two-roots:
  why: Only that root is named.
  expect: [resource-protected]
  at:
    resource-protected: envs/prod/terraform.tfvars:1
  roots: [envs/dev, envs/prod]
  base:
    envs/dev/main.tf: |
      terraform {
        backend "local" {}
      }
      variable "on" {}
      resource "random_password" "p" {
        length = 20
        count  = var.on ? 1 : 0
        lifecycle {
          prevent_destroy = true
        }
      }
    envs/prod/main.tf: |
      terraform {
        backend "local" {}
      }
      variable "on" {}
      resource "random_password" "p" {
        length = 20
        count  = var.on ? 1 : 0
        lifecycle {
          prevent_destroy = true
        }
      }
    envs/dev/terraform.tfvars: |
      on = true
    envs/prod/terraform.tfvars: |
      on = true
  head:
    envs/prod/terraform.tfvars: |
      on = "false"

tfvars-become-json:
  why: The values are the same.
  expect: []
  base:
    main.tf: |
      variable "on" {
        default = false
      }
      resource "random_password" "p" {
        length = 20
        count  = var.on ? 1 : 0
        lifecycle {
          prevent_destroy = true
        }
      }
    terraform.tfvars: |
      on = true
  head:
    terraform.tfvars: null
    terraform.tfvars.json: |
      {"on": true}

provider-reads-an-ephemeral-value:
  why: An ephemeral value is there during the plan.
  expect: []
  base:
    main.tf: |
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      provider "tls" {
        proxy {
          url = "http://a"
        }
      }
  head:
    main.tf: |
      ephemeral "random_password" "e" {
        length  = 8
        special = false
      }
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      provider "tls" {
        proxy {
          url = "http://${ephemeral.random_password.e.result}"
        }
      }
