# removed and import blocks, prevent_destroy, and what is left behind.

removed-but-still-declared:
  why: A removed block's resource must be gone from the configuration.
  expect: [invalid-moved]
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    moved.tf: |
      removed {
        from = null_resource.db
        lifecycle { destroy = false }
      }

removed-call-still-declared:
  why: So must its module call.
  expect: [invalid-moved]
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    moved.tf: |
      removed {
        from = module.app
        lifecycle { destroy = false }
      }

removed-inside-a-call-still-declared:
  why: The caller forgets a resource that the module still declares.
  expect: [invalid-moved]
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    moved.tf: |
      removed {
        from = module.app.null_resource.db
        lifecycle { destroy = false }
      }

removed-without-lifecycle:
  why: Terraform destroys by default.
  expect: []
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      removed {
        from = null_resource.db
      }

tofu-removed-without-lifecycle:
  why: OpenTofu forgets by default.
  tool: tofu
  expect: []
  base:
    main.tofu: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tofu: |
      removed {
        from = null_resource.db
      }

removed-with-destroy:
  why: The block asks for destruction, so a look-alike that arrives is no undeclared rename.
  expect: []
  allow: [missing-moved]
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      removed {
        from = null_resource.db
        lifecycle { destroy = true }
      }
      resource "null_resource" "main" { triggers = { engine = "postgres" } }

removed-module-with-instances-and-children:
  why: Everything below the call is forgotten.
  expect: []
  base:
    main.tf: |
      module "app" {
        source = "./app"
        for_each = toset(["a", "b"])
      }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
      module "logs" { source = "../logs" }
    logs/main.tf: |
      resource "null_resource" "sink" {}
  head:
    main.tf: |
      removed {
        from = module.app
        lifecycle { destroy = false }
      }

removed-through-a-repeated-call:
  why: Unlike in a moved block, a call without a key stands for all its instances.
  expect: []
  base:
    main.tf: |
      module "app" {
        source = "./app"
        for_each = toset(["a", "b"])
      }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    moved.tf: |
      removed {
        from = module.app.null_resource.db
        lifecycle { destroy = false }
      }
    app/main.tf: ''

removed-in-a-module-whose-instance-goes:
  why: The module's removed block also covers the instance that leaves.
  expect: []
  base:
    main.tf: |
      module "app" {
        source = "./app"
        for_each = toset(["a", "b"])
      }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
      resource "null_resource" "web" {}
  head:
    main.tf: |
      module "app" {
        source = "./app"
        for_each = toset(["a"])
      }
    app/main.tf: |
      removed {
        from = null_resource.db
        lifecycle { destroy = false }
      }
      resource "null_resource" "web" {}

removed-names-a-resource-instance:
  why: A removed block takes no index.
  expect: [invalid-moved]
  base:
    main.tf: |
      resource "null_resource" "db" {
        count = 2
        triggers = { engine = "postgres" }
      }
  head:
    main.tf: |
      resource "null_resource" "db" {
        count = 1
        triggers = { engine = "postgres" }
      }
      removed {
        from = null_resource.db[1]
        lifecycle { destroy = false }
      }

removed-names-a-data-source:
  why: Data sources are not removed this way.
  expect: [invalid-moved]
  base:
    main.tf: |
      data "null_data_source" "a" {}
  head:
    main.tf: |
      removed {
        from = data.null_data_source.a
        lifecycle { destroy = false }
      }

removed-names-nothing:
  why: A removed block for what never existed is harmless.
  expect: []
  allow: [invalid-moved]
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    moved.tf: |
      removed {
        from = null_resource.other
        lifecycle { destroy = false }
      }

removed-twice:
  why: Two removed blocks that agree.
  expect: []
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      removed {
        from = null_resource.db
        lifecycle { destroy = false }
      }
      removed {
        from = null_resource.db
        lifecycle { destroy = false }
      }

removed-call-forgotten-with-one-resource-destroyed:
  why: Two removed blocks cover one resource and disagree; forgetting wins.
  expect: []
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
      resource "null_resource" "web" {}
  head:
    main.tf: |
      removed {
        from = module.app
        lifecycle { destroy = false }
      }
      removed {
        from = module.app.null_resource.db
        lifecycle { destroy = true }
      }

removed-at-the-end-of-a-move:
  why: The instance is moved, and then forgotten under its new address.
  expect: []
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      moved {
        from = null_resource.db
        to   = null_resource.old
      }
      removed {
        from = null_resource.old
        lifecycle { destroy = false }
      }

removed-and-moved-from-one-address:
  why: The move comes first, so the removed block finds nothing.
  expect: []
  allow: [invalid-moved]
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      resource "null_resource" "main" { triggers = { engine = "postgres" } }
      moved {
        from = null_resource.db
        to   = null_resource.main
      }
      removed {
        from = null_resource.db
        lifecycle { destroy = false }
      }

removed-by-the-old-name-of-a-moved-call:
  why: removed blocks see addresses after the moves, so this one misses.
  expect: []
  allow: [invalid-moved]
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
      resource "null_resource" "web" {}
  head:
    main.tf: |
      module "web" { source = "./app" }
      moved {
        from = module.app
        to   = module.web
      }
      removed {
        from = module.app.null_resource.db
        lifecycle { destroy = false }
      }
    app/main.tf: |
      resource "null_resource" "web" {}

removed-with-a-computed-destroy:
  why: destroy must be a constant.
  expect: [invalid-moved]
  allow: [invalid-config]
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      variable "keep" { default = true }
      removed {
        from = null_resource.db
        lifecycle { destroy = !var.keep }
      }

import-into-a-child-module:
  why: The root may import into a module instance.
  expect: []
  base:
    main.tf: |
      resource "null_resource" "x" {}
  head:
    new.tf: |
      module "app" {
        source = "./app"
        for_each = toset(["a"])
      }
      import {
        to = module.app["a"].terraform_data.db
        id = "x-1"
      }
    app/main.tf: |
      resource "terraform_data" "db" {}

import-into-a-module-instance-that-is-not-there:
  why: The call has no such key.
  expect: [invalid-config]
  base:
    main.tf: |
      resource "null_resource" "x" {}
  head:
    new.tf: |
      module "app" {
        source = "./app"
        for_each = toset(["a"])
      }
      import {
        to = module.app["b"].terraform_data.db
        id = "x-1"
      }
    app/main.tf: |
      resource "terraform_data" "db" {}

import-with-for-each:
  why: One block imports each key.
  expect: []
  base:
    main.tf: |
      resource "null_resource" "x" {}
  head:
    new.tf: |
      resource "terraform_data" "db" { for_each = toset(["a", "b"]) }
      import {
        for_each = toset(["a", "b"])
        to = terraform_data.db[each.key]
        id = each.key
      }

import-with-for-each-past-the-keys:
  why: The import has a key that the resource lacks.
  expect: [invalid-config]
  base:
    main.tf: |
      resource "null_resource" "x" {}
  head:
    new.tf: |
      resource "terraform_data" "db" { for_each = toset(["a"]) }
      import {
        for_each = toset(["a", "b"])
        to = terraform_data.db[each.key]
        id = each.key
      }

import-with-empty-for-each-and-no-target:
  why: The target block must be declared even if nothing is imported.
  expect: [invalid-config]
  base:
    main.tf: |
      resource "null_resource" "x" {}
  head:
    new.tf: |
      import {
        for_each = toset([])
        to = terraform_data.db[each.key]
        id = each.key
      }

import-to-an-index-that-does-not-exist:
  why: count gives only index 0.
  expect: [invalid-config]
  base:
    main.tf: |
      resource "null_resource" "x" {}
  head:
    new.tf: |
      resource "terraform_data" "db" { count = 1 }
      import {
        to = terraform_data.db[1]
        id = "x-1"
      }

import-without-an-index-to-a-counted-block:
  why: There is no implied index 0 for an import.
  expect: [invalid-config]
  base:
    main.tf: |
      resource "null_resource" "x" {}
  head:
    new.tf: |
      resource "terraform_data" "db" { count = 1 }
      import {
        to = terraform_data.db
        id = "x-1"
      }

old-import-whose-instance-is-switched-off:
  why: The import's target is in the state, so its index is not checked.
  expect: []
  base:
    main.tf: |
      resource "terraform_data" "db" { count = 1 }
      import {
        to = terraform_data.db[0]
        id = "x-1"
      }
  head:
    main.tf: |
      resource "terraform_data" "db" { count = 0 }
      import {
        to = terraform_data.db[0]
        id = "x-1"
      }

old-import-whose-target-is-moved:
  why: An import block does not follow a moved block.
  expect: [invalid-config]
  allow: [invalid-moved]
  base:
    main.tf: |
      resource "terraform_data" "db" {}
      import {
        to = terraform_data.db
        id = "x-1"
      }
  head:
    main.tf: |
      resource "terraform_data" "main" {}
      import {
        to = terraform_data.db
        id = "x-1"
      }
      moved {
        from = terraform_data.db
        to   = terraform_data.main
      }

import-in-a-child-module:
  why: Terraform 1.15 ignores an import block in a child module.
  expect: []
  allow: [invalid-config]
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "terraform_data" "db" {}
  head:
    app/import.tf: |
      import {
        to = terraform_data.db
        id = "x-1"
      }

import-twice-to-one-address:
  why: Each instance takes one import block.
  expect: [invalid-config]
  base:
    main.tf: |
      resource "null_resource" "x" {}
  head:
    new.tf: |
      resource "terraform_data" "db" {}
      import {
        to = terraform_data.db
        id = "x-1"
      }
      import {
        to = terraform_data.db
        id = "x-2"
      }

import-of-what-is-already-managed:
  why: Terraform skips it.
  expect: []
  base:
    main.tf: |
      resource "terraform_data" "db" {}
  head:
    new.tf: |
      import {
        to = terraform_data.db
        id = "x-1"
      }

import-without-removed:
  why: The new name is imported while the old one destroys the same object.
  expect: [missing-moved]
  base:
    main.tf: |
      resource "terraform_data" "db" { input = "orders" }
  head:
    main.tf: |
      resource "terraform_data" "main" { input = "orders" }
      import {
        to = terraform_data.main
        id = "x-1"
      }

protected-in-a-module-instance-that-goes:
  why: The block is still declared, so it protects an instance of the module that leaves.
  expect: [resource-protected]
  base:
    main.tf: |
      module "app" {
        source = "./app"
        for_each = toset(["a", "b"])
      }
    app/main.tf: |
      resource "null_resource" "db" {
        lifecycle { prevent_destroy = true }
        triggers = { engine = "postgres" }
      }
  head:
    main.tf: |
      module "app" {
        source = "./app"
        for_each = toset(["a"])
      }

protected-in-a-call-switched-off:
  why: The call's count drops to 0.
  expect: [resource-protected]
  base:
    main.tf: |
      module "app" {
        source = "./app"
        count = 1
      }
    app/main.tf: |
      resource "null_resource" "db" {
        lifecycle { prevent_destroy = true }
        triggers = { engine = "postgres" }
      }
  head:
    main.tf: |
      module "app" {
        source = "./app"
        count = 0
      }

protected-in-a-call-that-is-deleted:
  why: With the call goes the protection.
  expect: []
  base:
    main.tf: |
      module "app" {
        source = "./app"
        for_each = toset(["a", "b"])
      }
    app/main.tf: |
      resource "null_resource" "db" {
        lifecycle { prevent_destroy = true }
        triggers = { engine = "postgres" }
      }
  head:
    main.tf: ''

protected-in-a-call-that-gains-count:
  why: The keyless module instance would be destroyed, and the block forbids it.
  expect: [missing-moved]
  allow: [resource-protected]
  fix: []
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" {
        lifecycle { prevent_destroy = true }
        triggers = { engine = "postgres" }
      }
  head:
    main.tf: |
      module "app" {
        source = "./app"
        count = 1
      }

protected-and-forgotten:
  why: A removed block lets a protected resource go.
  expect: []
  base:
    main.tf: |
      resource "null_resource" "db" {
        lifecycle { prevent_destroy = true }
        triggers = { engine = "postgres" }
      }
  head:
    main.tf: |
      removed {
        from = null_resource.db
        lifecycle { destroy = false }
      }

protection-arrives-with-the-shrink:
  why: Only the head's prevent_destroy counts.
  expect: [resource-protected]
  base:
    main.tf: |
      resource "null_resource" "db" {
        count = 2
        triggers = { engine = "postgres" }
      }
  head:
    main.tf: |
      resource "null_resource" "db" {
        count = 1
        lifecycle { prevent_destroy = true }
        triggers = { engine = "postgres" }
      }

protected-target-of-a-move-with-fewer-keys:
  why: The surplus instance arrives in a protected block and cannot go.
  expect: [resource-protected]
  base:
    main.tf: |
      resource "null_resource" "db" {
        for_each = toset(["a", "b"])
        triggers = { engine = "postgres" }
      }
  head:
    main.tf: |
      resource "null_resource" "main" {
        for_each = toset(["a"])
        lifecycle { prevent_destroy = true }
        triggers = { engine = "postgres" }
      }
      moved {
        from = null_resource.db
        to   = null_resource.main
      }

tofu-protected-and-disabled:
  why: enabled = false would destroy a protected resource.
  tool: tofu
  expect: [resource-protected]
  base:
    main.tofu: |
      resource "null_resource" "db" {
        lifecycle { prevent_destroy = true }
        triggers = { engine = "postgres" }
      }
  head:
    main.tofu: |
      resource "null_resource" "db" {
        lifecycle {
          enabled = false
          prevent_destroy = true
        }
        triggers = { engine = "postgres" }
      }

tofu-module-disabled:
  why: enabled = false destroys what is in the call.
  tool: tofu
  expect: []
  base:
    main.tofu: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tofu: |
      module "app" {
        source = "./app"
        lifecycle { enabled = false }
      }

tofu-module-gains-count:
  why: Unlike Terraform, OpenTofu moves a call to index 0 by itself.
  tool: tofu
  expect: []
  base:
    main.tofu: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tofu: |
      module "app" {
        source = "./app"
        count = 1
      }

tofu-module-loses-count:
  why: OpenTofu also moves a call back from index 0.
  tool: tofu
  expect: []
  base:
    main.tofu: |
      module "app" {
        source = "./app"
        count = 2
      }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tofu: |
      module "app" { source = "./app" }

tofu-enabled-with-count:
  why: enabled and count exclude each other.
  tool: tofu
  expect: [invalid-config]
  base:
    main.tofu: |
      resource "null_resource" "db" {
        count = 1
        triggers = { engine = "postgres" }
      }
  head:
    main.tofu: |
      resource "null_resource" "db" {
        count = 1
        lifecycle { enabled = true }
        triggers = { engine = "postgres" }
      }

root-with-a-backend-deleted:
  why: Its state and its resources stay, with nothing to manage them.
  expect: [state-abandoned]
  roots: [prod]
  mentions: [dev]
  base:
    dev/main.tf: |
      terraform {
        backend "local" {}
      }
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
    prod/main.tf: |
      terraform {
        backend "local" {}
      }
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    dev/main.tf: null

root-without-a-backend-deleted:
  why: There is no shared state to abandon.
  expect: []
  roots: [prod]
  base:
    dev/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
    prod/main.tf: |
      terraform {
        backend "local" {}
      }
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    dev/main.tf: null

backend-points-at-another-state:
  why: The plan starts from nothing and creates everything again.
  expect: [state-abandoned]
  mentions: [two.tfstate]
  base:
    main.tf: |
      terraform {
        backend "local" {
          path = "one.tfstate"
        }
      }
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      terraform {
        backend "local" {
          path = "two.tfstate"
        }
      }
      resource "null_resource" "db" { triggers = { engine = "postgres" } }

backend-changes-file:
  why: The same backend in another file.
  expect: []
  base:
    main.tf: |
      terraform {
        backend "local" {
          path = "one.tfstate"
        }
      }
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
    backend.tf: |
      terraform {
        backend "local" {
          path = "one.tfstate"
        }
      }

removed-resource-forgotten-in-a-destroyed-call:
  why: A call is destroyed, and one resource in it forgotten.
  expect: []
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
      resource "null_resource" "web" {}
  head:
    main.tf: |
      removed {
        from = module.app
        lifecycle { destroy = true }
      }
      removed {
        from = module.app.null_resource.db
        lifecycle { destroy = false }
      }

removed-twice-and-disagreeing:
  why: One block forgets and a later one destroys; the first counts.
  expect: []
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      removed {
        from = null_resource.db
        lifecycle { destroy = false }
      }
      removed {
        from = null_resource.db
        lifecycle { destroy = true }
      }

removed-in-a-module-whose-call-goes:
  why: The module's removed block goes with its call, and covers nothing.
  expect: []
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: ''
    app/main.tf: |
      removed {
        from = null_resource.db
        lifecycle { destroy = false }
      }

import-of-a-new-resource-in-a-child-module:
  why: The block is ignored, so its target is created.
  expect: []
  allow: [invalid-config]
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "x" {}
  head:
    app/import.tf: |
      resource "terraform_data" "db" {}
      import {
        to = terraform_data.db
        id = "x-1"
      }

import-in-a-child-module-without-a-target:
  why: The block is ignored, so it needs no target.
  expect: []
  allow: [invalid-config]
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "x" {}
  head:
    app/import.tf: |
      import {
        to = terraform_data.db
        id = "x-1"
      }

tofu-import-in-a-child-module:
  why: In OpenTofu only a root may have import blocks.
  tool: tofu
  expect: [invalid-config]
  base:
    main.tofu: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "terraform_data" "db" {}
  head:
    app/import.tf: |
      import {
        to = terraform_data.db
        id = "x-1"
      }

import-to-a-call-that-is-not-declared:
  why: The module itself is missing.
  expect: [invalid-config]
  base:
    main.tf: |
      resource "null_resource" "x" {}
  head:
    new.tf: |
      import {
        to = module.app.terraform_data.db
        id = "x-1"
      }

old-import-whose-key-is-dropped:
  why: The target is in the state and leaves for_each.
  expect: []
  base:
    main.tf: |
      resource "terraform_data" "db" { for_each = toset(["a", "b"]) }
      import {
        to = terraform_data.db["b"]
        id = "x-1"
      }
  head:
    main.tf: |
      resource "terraform_data" "db" { for_each = toset(["a"]) }
      import {
        to = terraform_data.db["b"]
        id = "x-1"
      }

old-import-whose-module-instance-goes:
  why: The target is in the state, and its module instance goes.
  expect: []
  base:
    main.tf: |
      module "app" {
        source = "./app"
        for_each = toset(["a", "b"])
      }
      import {
        to = module.app["b"].terraform_data.db
        id = "x-1"
      }
    app/main.tf: |
      resource "terraform_data" "db" {}
  head:
    main.tf: |
      module "app" {
        source = "./app"
        for_each = toset(["a"])
      }
      import {
        to = module.app["b"].terraform_data.db
        id = "x-1"
      }

old-import-whose-target-gains-count:
  why: The instance moves to index 0, and the import block has no index.
  expect: [invalid-config]
  base:
    main.tf: |
      resource "terraform_data" "db" {}
      import {
        to = terraform_data.db
        id = "x-1"
      }
  head:
    main.tf: |
      resource "terraform_data" "db" { count = 1 }
      import {
        to = terraform_data.db
        id = "x-1"
      }

tofu-old-import-whose-key-is-dropped:
  why: OpenTofu checks the key even if the target is in the state.
  tool: tofu
  expect: [invalid-config]
  base:
    main.tofu: |
      resource "terraform_data" "db" { for_each = toset(["a", "b"]) }
      import {
        to = terraform_data.db["b"]
        id = "x-1"
      }
  head:
    main.tofu: |
      resource "terraform_data" "db" { for_each = toset(["a"]) }
      import {
        to = terraform_data.db["b"]
        id = "x-1"
      }

tofu-removed-but-still-declared:
  why: OpenTofu also wants the resource gone.
  tool: tofu
  expect: [invalid-moved]
  base:
    main.tofu: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    moved.tf: |
      removed {
        from = null_resource.db
        lifecycle { destroy = false }
      }

removed-in-a-module-with-no-instances-still-declared:
  why: Unlike a moved block, a removed block is checked once for the module.
  expect: [invalid-moved]
  base:
    main.tf: |
      module "app" {
        source = "./app"
        count = 0
      }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
      removed {
        from = null_resource.db
        lifecycle { destroy = false }
      }

removed-twice-and-destroying-first:
  why: The first block for an address counts, though a later one forgets.
  expect: []
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      removed {
        from = null_resource.db
        lifecycle { destroy = true }
      }
      removed {
        from = null_resource.db
        lifecycle { destroy = false }
      }

removed-in-a-module-and-by-its-caller:
  why: The caller's block counts.
  expect: []
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      module "app" { source = "./app" }
      removed {
        from = module.app.null_resource.db
        lifecycle { destroy = true }
      }
    app/main.tf: |
      removed {
        from = null_resource.db
        lifecycle { destroy = false }
      }

tofu-removed-twice-and-destroying-last:
  why: OpenTofu follows the last block.
  tool: tofu
  expect: []
  base:
    main.tofu: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tofu: |
      removed {
        from = null_resource.db
        lifecycle { destroy = false }
      }
      removed {
        from = null_resource.db
        lifecycle { destroy = true }
      }

tofu-removed-in-a-module-and-by-its-caller:
  why: The module's block comes last.
  tool: tofu
  expect: []
  base:
    main.tofu: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tofu: |
      module "app" { source = "./app" }
      removed {
        from = module.app.null_resource.db
        lifecycle { destroy = false }
      }
    app/main.tf: |
      removed {
        from = null_resource.db
        lifecycle { destroy = true }
      }

tofu-removed-call-forgotten-with-one-resource-destroyed:
  why: The last block counts, whatever it names.
  tool: tofu
  expect: []
  base:
    main.tofu: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tofu: |
      removed {
        from = module.app
        lifecycle { destroy = false }
      }
      removed {
        from = module.app.null_resource.db
        lifecycle { destroy = true }
      }
