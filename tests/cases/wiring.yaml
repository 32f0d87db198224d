# Which provider configuration a resource gets, at the corners.

passes-an-alias-that-is-not-declared:
  why: The providers map names an alias that the root lacks.
  expect: [provider-wiring]
  base:
    main.tf: |
      provider "null" { alias = "eu" }
      module "app" {
        source = "./app"
        providers = { null = null.eu }
      }
    app/main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null" }
        }
      }
      resource "null_resource" "db" {}
  head:
    main.tf: |
      provider "null" { alias = "eu" }
      module "app" {
        source = "./app"
        providers = { null = null.us }
      }

passes-an-undeclared-alias-that-nothing-uses:
  why: The map is resolved even if the module has no resource of that provider.
  expect: [provider-wiring]
  base:
    main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null" }
        }
      }
      module "app" { source = "./app" }
    app/main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null" }
        }
      }
      resource "terraform_data" "db" {}
  head:
    main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null" }
        }
      }
      module "app" {
        source = "./app"
        providers = { null = null.us }
      }

passes-an-alias-that-the-module-does-not-declare:
  why: The module uses an alias without configuration_aliases; passing it is enough.
  expect: []
  base:
    main.tf: |
      provider "null" { alias = "eu" }
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" {}
  head:
    main.tf: |
      provider "null" { alias = "eu" }
      module "app" {
        source = "./app"
        providers = { null.eu = null.eu }
      }
    app/main.tf: |
      resource "null_resource" "db" { provider = null.eu }

module-uses-an-alias-that-is-not-passed:
  why: Aliases are never inherited.
  expect: [provider-wiring]
  base:
    main.tf: |
      provider "null" { alias = "eu" }
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" {}
  head:
    app/main.tf: |
      resource "null_resource" "db" { provider = null.eu }

undefined-alias-on-a-block-with-count-zero:
  why: The provider is resolved before count is.
  expect: [provider-wiring]
  base:
    main.tf: |
      resource "null_resource" "db" { count = 0 }
  head:
    main.tf: |
      resource "null_resource" "db" {
        count = 0
        provider = null.eu
      }

passes-on-a-default-that-was-only-inherited:
  why: A module can name the default in a providers map only if it was passed explicitly.
  expect: [provider-wiring]
  base:
    main.tf: |
      provider "null" {}
      module "app" { source = "./app" }
    app/main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null" }
        }
      }
      module "inner" { source = "../inner" }
    inner/main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null" }
        }
      }
      resource "null_resource" "db" {}
  head:
    app/main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null" }
        }
      }
      module "inner" {
        source = "../inner"
        providers = { null = null }
      }

passes-on-a-default-that-was-passed:
  why: The same, with the root passing it.
  expect: []
  base:
    main.tf: |
      provider "null" {}
      module "app" { source = "./app" }
    app/main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null" }
        }
      }
      module "inner" { source = "../inner" }
    inner/main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null" }
        }
      }
      resource "null_resource" "db" {}
  head:
    main.tf: |
      provider "null" {}
      module "app" {
        source = "./app"
        providers = { null = null }
      }
    app/main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null" }
        }
      }
      module "inner" {
        source = "../inner"
        providers = { null = null }
      }

root-passes-a-default-that-it-never-names:
  why: With no provider block, requirement or resource, the root has no default to pass.
  expect: [provider-wiring]
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      module "app" {
        source = "./app"
        providers = { null = null }
      }

root-passes-a-default-that-it-only-requires:
  why: A requirement gives the root an empty default.
  expect: []
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null" }
        }
      }
      module "app" {
        source = "./app"
        providers = { null = null }
      }

root-passes-a-default-that-only-a-resource-implies:
  why: A resource in the root gives it no default to pass.
  expect: [provider-wiring]
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      resource "null_resource" "x" {}
      module "app" {
        source = "./app"
        providers = { null = null }
      }

root-passes-a-default-beside-an-alias:
  why: The root has only an aliased block.
  expect: [provider-wiring]
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      provider "null" { alias = "eu" }
      module "app" {
        source = "./app"
        providers = { null = null }
      }

empty-providers-map:
  why: An empty map does not stop inheritance.
  expect: []
  base:
    main.tf: |
      provider "null" {}
      module "app" { source = "./app" }
    app/main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null" }
        }
      }
      resource "null_resource" "db" {}
  head:
    main.tf: |
      provider "null" {}
      module "app" {
        source = "./app"
        providers = {}
      }

providers-map-for-another-provider:
  why: A map for one provider leaves the module's other requirement inherited.
  expect: []
  base:
    main.tf: |
      provider "null" { alias = "eu" }
      module "app" { source = "./app" }
    app/main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null" }
          random = { source = "hashicorp/random" }
        }
      }
      resource "null_resource" "db" {}
      resource "random_pet" "pet" {}
  head:
    main.tf: |
      provider "null" { alias = "eu" }
      module "app" {
        source = "./app"
        providers = { null = null.eu }
      }

default-in-configuration-aliases-not-passed:
  why: configuration_aliases may list the default, which must then be passed.
  expect: [provider-wiring]
  base:
    main.tf: |
      provider "null" {}
      module "app" { source = "./app" }
    app/main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null" }
        }
      }
      resource "null_resource" "db" {}
  head:
    app/main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null", configuration_aliases = [null] }
        }
      }
      resource "null_resource" "db" {}

proxy-block-no-longer-passed:
  why: The empty aliased block becomes a configuration of its own.
  expect: []
  base:
    main.tf: |
      provider "null" { alias = "eu" }
      module "app" {
        source = "./app"
        providers = { null.eu = null.eu }
      }
    app/main.tf: |
      provider "null" { alias = "eu" }
      resource "null_resource" "db" { provider = null.eu }
  head:
    main.tf: |
      provider "null" { alias = "eu" }
      module "app" { source = "./app" }

proxy-block-module-deleted:
  why: The block was passed a configuration, so the state names the root's.
  expect: []
  base:
    main.tf: |
      provider "null" { alias = "eu" }
      module "app" {
        source = "./app"
        providers = { null.eu = null.eu }
      }
    app/main.tf: |
      provider "null" { alias = "eu" }
      resource "null_resource" "db" { provider = null.eu }
  head:
    main.tf: |
      provider "null" { alias = "eu" }

proxy-block-never-passed-module-deleted:
  why: The block was passed nothing, so the state names it.
  expect: [provider-orphaned]
  base:
    main.tf: |
      provider "null" { alias = "eu" }
      module "app" { source = "./app" }
    app/main.tf: |
      provider "null" { alias = "eu" }
      resource "null_resource" "db" { provider = null.eu }
  head:
    main.tf: |
      provider "null" { alias = "eu" }

empty-default-block-passed-module-deleted:
  why: An empty default block that is passed a configuration is only a proxy.
  expect: []
  base:
    main.tf: |
      provider "null" {}
      module "app" {
        source = "./app"
        providers = { null = null }
      }
    app/main.tf: |
      provider "null" {}
      resource "null_resource" "db" {}
  head:
    main.tf: |
      provider "null" {}

empty-block-under-for-each-key-dropped:
  why: The module's own empty configuration outlives one of its instances.
  expect: []
  base:
    main.tf: |
      module "app" {
        source = "./app"
        for_each = toset(["a", "b"])
      }
    app/main.tf: |
      provider "null" {}
      resource "null_resource" "db" {}
  head:
    main.tf: |
      module "app" {
        source = "./app"
        for_each = toset(["a"])
      }

empty-block-starts-being-passed-while-a-resource-goes:
  why: The state names the module's block, which now leads to the root's configuration.
  expect: []
  base:
    main.tf: |
      provider "null" {}
      module "app" { source = "./app" }
    app/main.tf: |
      provider "null" {}
      resource "null_resource" "db" {}
      resource "null_resource" "web" {}
  head:
    main.tf: |
      provider "null" {}
      module "app" {
        source = "./app"
        providers = { null = null }
      }
    app/main.tf: |
      provider "null" {}
      resource "null_resource" "web" {}

empty-block-removed-while-a-resource-goes:
  why: The state names the module's default, and does not fall back on the root's.
  expect: [provider-orphaned]
  base:
    main.tf: |
      provider "null" {}
      module "app" { source = "./app" }
    app/main.tf: |
      provider "null" {}
      resource "null_resource" "db" {}
      resource "null_resource" "web" {}
  head:
    app/main.tf: |
      resource "null_resource" "web" {}

grandchild-inherits-from-a-module-block:
  why: The grandchild's state names the middle module's block, which stays.
  expect: []
  base:
    main.tf: |
      provider "null" {}
      module "app" { source = "./app" }
    app/main.tf: |
      provider "null" {}
      module "inner" { source = "../inner" }
    inner/main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null" }
        }
      }
      resource "null_resource" "db" {}
  head:
    app/main.tf: |
      provider "null" {}

grandchild-and-the-module-block-go-together:
  why: The middle module drops its block with the call that used it.
  expect: [provider-orphaned]
  base:
    main.tf: |
      provider "null" {}
      module "app" { source = "./app" }
    app/main.tf: |
      provider "null" {}
      module "inner" { source = "../inner" }
    inner/main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null" }
        }
      }
      resource "null_resource" "db" {}
  head:
    app/main.tf: ''

configuration-aliases-in-a-root:
  why: A root that lists an alias has no one to pass it.
  expect: [provider-wiring]
  base:
    main.tf: |
      resource "null_resource" "db" {}
  head:
    main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null", configuration_aliases = [null.eu] }
        }
      }
      resource "null_resource" "db" { provider = null.eu }

unused-configuration-alias-not-passed:
  why: It must be passed even if nothing uses it, and the call has no instances.
  expect: [provider-wiring]
  base:
    main.tf: |
      module "app" {
        source = "./app"
        count = 0
      }
    app/main.tf: |
      resource "null_resource" "db" {}
  head:
    app/main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null", configuration_aliases = [null.eu] }
        }
      }
      resource "null_resource" "db" {}

configuration-alias-also-has-a-block:
  why: An empty block does not stand in for an alias that must be passed.
  expect: [provider-wiring]
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" {}
  head:
    app/main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null", configuration_aliases = [null.eu] }
        }
      }
      provider "null" { alias = "eu" }
      resource "null_resource" "db" { provider = null.eu }

inherited-under-another-local-name:
  why: Inheritance goes by source address, so the resource was bound to the alias that goes.
  expect: [provider-orphaned]
  base:
    main.tf: |
      provider "null" { alias = "eu" }
      module "app" {
        source = "./app"
        providers = { null = null.eu }
      }
    app/main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null" }
        }
      }
      module "inner" { source = "../inner" }
    inner/main.tf: |
      terraform {
        required_providers {
          nil = { source = "hashicorp/null" }
        }
      }
      resource "null_resource" "db" { provider = nil }
  head:
    main.tf: ''

passed-under-another-local-name:
  why: The two sides of the map use different names for one provider.
  expect: []
  base:
    main.tf: |
      provider "null" { alias = "eu" }
      module "app" {
        source = "./app"
        providers = { null = null.eu }
      }
    app/main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null" }
        }
      }
      resource "null_resource" "db" {}
  head:
    main.tf: |
      provider "null" { alias = "eu" }
      module "app" {
        source = "./app"
        providers = { nil = null.eu }
      }
    app/main.tf: |
      terraform {
        required_providers {
          nil = { source = "hashicorp/null" }
        }
      }
      resource "null_resource" "db" { provider = nil }

passes-a-provider-of-another-type:
  why: A tls configuration is handed over as null.
  expect: [provider-wiring]
  base:
    main.tf: |
      provider "null" { alias = "eu" }
      module "app" {
        source = "./app"
        providers = { null = null.eu }
      }
    app/main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null" }
        }
      }
      resource "null_resource" "db" {}
  head:
    main.tf: |
      provider "null" { alias = "eu" }
      provider "tls" {}
      module "app" {
        source = "./app"
        providers = { null = tls }
      }

data-source-uses-an-alias-that-goes:
  why: The reference stays behind.
  expect: [provider-wiring]
  base:
    main.tf: |
      provider "null" { alias = "eu" }
      data "null_data_source" "a" { provider = null.eu }
  head:
    main.tf: |
      data "null_data_source" "a" { provider = null.eu }

ephemeral-resource-uses-an-alias-that-goes:
  why: The reference stays behind.
  expect: [provider-wiring]
  base:
    main.tf: |
      provider "random" { alias = "eu" }
      ephemeral "random_password" "pw" {
        provider = random.eu
        length = 8
      }
  head:
    main.tf: |
      ephemeral "random_password" "pw" {
        provider = random.eu
        length = 8
      }

ephemeral-resource-goes-with-its-alias:
  why: It was never in the state.
  expect: []
  base:
    main.tf: |
      provider "random" { alias = "eu" }
      ephemeral "random_password" "pw" {
        provider = random.eu
        length = 8
      }
  head:
    main.tf: ''

alias-renamed-while-count-drops-to-zero:
  why: The block is still declared, so its instances take the new alias.
  expect: []
  base:
    main.tf: |
      provider "null" { alias = "eu" }
      resource "null_resource" "db" {
        count = 1
        provider = null.eu
      }
  head:
    main.tf: |
      provider "null" { alias = "us" }
      resource "null_resource" "db" {
        count = 0
        provider = null.us
      }

alias-renamed-while-a-call-is-switched-off:
  why: The module's blocks are still declared, though it has no instance.
  expect: []
  base:
    main.tf: |
      provider "null" { alias = "eu" }
      module "app" {
        source = "./app"
        count = 1
        providers = { null = null.eu }
      }
    app/main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null" }
        }
      }
      resource "null_resource" "db" {}
  head:
    main.tf: |
      provider "null" { alias = "us" }
      module "app" {
        source = "./app"
        count = 0
        providers = { null = null.us }
      }

alias-lives-on-in-another-module:
  why: The state names a configuration by module and alias.
  expect: [provider-orphaned]
  allow: [missing-moved]
  base:
    main.tf: |
      provider "null" { alias = "eu" }
      resource "null_resource" "db" { provider = null.eu }
  head:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      provider "null" { alias = "eu" }
      resource "null_resource" "web" { provider = null.eu }

tofu-provider-instance-outlives-its-resources:
  why: The key leaves the resource and stays in the provider.
  tool: tofu
  expect: []
  base:
    main.tofu: |
      provider "null" {
        alias = "by"
        for_each = toset(["a", "b"])
      }
      resource "null_resource" "db" {
        for_each = toset(["a", "b"])
        provider = null.by[each.key]
      }
  head:
    main.tofu: |
      provider "null" {
        alias = "by"
        for_each = toset(["a", "b"])
      }
      resource "null_resource" "db" {
        for_each = toset(["a"])
        provider = null.by[each.key]
      }

tofu-provider-instance-that-is-not-there:
  why: The resource asks for a key that the provider lacks.
  tool: tofu
  expect: [provider-wiring]
  base:
    main.tofu: |
      provider "null" {
        alias = "by"
        for_each = toset(["a"])
      }
      resource "null_resource" "db" { provider = null.by["a"] }
  head:
    main.tofu: |
      provider "null" {
        alias = "by"
        for_each = toset(["a"])
      }
      resource "null_resource" "db" { provider = null.by["b"] }

tofu-provider-gains-for-each-while-a-resource-goes:
  why: The state names the configuration without a key.
  tool: tofu
  expect: [provider-orphaned]
  base:
    main.tofu: |
      provider "null" { alias = "by" }
      resource "null_resource" "db" { provider = null.by }
  head:
    main.tofu: |
      provider "null" {
        alias = "by"
        for_each = toset(["a"])
      }

tofu-provider-instance-goes-with-a-module-instance:
  why: The module instance's resources need their provider instance.
  tool: tofu
  expect: [provider-orphaned]
  base:
    main.tofu: |
      provider "null" {
        alias = "by"
        for_each = toset(["a", "b"])
      }
      module "app" {
        source = "./app"
        for_each = toset(["a", "b"])
        providers = { null = null.by[each.key] }
      }
    app/main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null" }
        }
      }
      resource "null_resource" "db" {}
  head:
    main.tofu: |
      provider "null" {
        alias = "by"
        for_each = toset(["a"])
      }
      module "app" {
        source = "./app"
        for_each = toset(["a"])
        providers = { null = null.by[each.key] }
      }

provider-hoisted-and-passed-while-a-resource-goes:
  why: The state names the module's default, and a providers map keeps that address alive.
  expect: []
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      terraform {
        required_providers {
          tls = { source = "hashicorp/tls" }
        }
      }
      provider "tls" {
        proxy { from_env = false }
      }
      resource "tls_private_key" "a" { algorithm = "ED25519" }
      resource "tls_private_key" "b" { algorithm = "ED25519" }
  head:
    main.tf: |
      provider "tls" {
        proxy { from_env = false }
      }
      module "app" {
        source = "./app"
        providers = { tls = tls }
      }
    app/main.tf: |
      terraform {
        required_providers {
          tls = { source = "hashicorp/tls" }
        }
      }
      resource "tls_private_key" "a" { algorithm = "ED25519" }

alias-hoisted-and-passed-while-a-resource-goes:
  why: The same for an alias that becomes one of the configuration_aliases.
  expect: []
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      provider "null" { alias = "eu" }
      resource "null_resource" "db" { provider = null.eu }
  head:
    main.tf: |
      provider "null" { alias = "eu" }
      module "app" {
        source = "./app"
        providers = { null.eu = null.eu }
      }
    app/main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null", configuration_aliases = [null.eu] }
        }
      }

module-keeps-only-a-requirement-while-a-resource-goes:
  why: Unlike in a root, a requirement gives a module no default configuration.
  expect: [provider-orphaned]
  base:
    main.tf: |
      provider "null" {}
      module "app" { source = "./app" }
    app/main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null" }
        }
      }
      provider "null" {}
      resource "null_resource" "db" {}
  head:
    app/main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null" }
        }
      }

root-default-goes-with-its-last-resource:
  why: A root's default configuration is implied for whatever the state holds.
  expect: []
  base:
    main.tf: |
      provider "null" {}
      resource "null_resource" "db" {}
  head:
    main.tf: ''

renamed-call-with-its-own-empty-block-loses-a-resource:
  why: The resource is moved with its call, but the state still names the old module's block.
  expect: [provider-orphaned]
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      provider "null" {}
      resource "null_resource" "db" {}
      resource "null_resource" "web" {}
  head:
    main.tf: |
      module "web" { source = "./app" }
      moved {
        from = module.app
        to   = module.web
      }
    app/main.tf: |
      provider "null" {}
      resource "null_resource" "web" {}

alias-goes-under-a-keyless-instance-of-a-block-that-stays:
  why: The instance is surplus, but its block is declared and lends it the new alias.
  expect: [missing-moved]
  fix: []
  base:
    main.tf: |
      provider "null" { alias = "eu" }
      resource "null_resource" "db" {
        provider = null.eu
        triggers = { engine = "postgres" }
      }
  head:
    main.tf: |
      provider "null" { alias = "us" }
      resource "null_resource" "db" {
        for_each = toset(["a"])
        provider = null.us
        triggers = { engine = "postgres" }
      }

alias-goes-under-a-module-instance-that-is-re-keyed:
  why: The module instance is gone, and the same block in the new instance lends its alias.
  expect: [missing-moved]
  fix: []
  base:
    main.tf: |
      provider "null" { alias = "eu" }
      module "app" {
        source = "./app"
        providers = { null = null.eu }
      }
    app/main.tf: |
      terraform {
        required_providers {
          null = { source = "hashicorp/null" }
        }
      }
      resource "null_resource" "db" {}
  head:
    main.tf: |
      provider "null" { alias = "us" }
      module "app" {
        source = "./app"
        for_each = toset(["a"])
        providers = { null = null.us }
      }

tofu-empty-block-under-for-each:
  why: OpenTofu too allows an empty provider block in a repeated module.
  tool: tofu
  expect: []
  base:
    main.tofu: |
      module "app" {
        source = "./app"
        for_each = toset(["a", "b"])
      }
    app/main.tf: |
      resource "null_resource" "db" {}
  head:
    app/main.tf: |
      provider "null" {}
      resource "null_resource" "db" {}

tofu-module-with-a-provider-gains-enabled:
  why: enabled counts as repetition.
  tool: tofu
  expect: [nested-provider-conflict]
  base:
    main.tofu: |
      module "app" { source = "./app" }
    app/main.tf: |
      provider "tls" {
        proxy { from_env = false }
      }
      resource "tls_private_key" "a" { algorithm = "ED25519" }
  head:
    main.tofu: |
      module "app" {
        source = "./app"
        lifecycle { enabled = true }
      }

tofu-provider-loses-for-each-while-a-key-goes:
  why: The state names a provider instance, and the block that stays has a plain configuration.
  tool: tofu
  expect: []
  base:
    main.tofu: |
      provider "null" {
        alias = "by"
        for_each = toset(["a", "b"])
      }
      resource "null_resource" "db" {
        for_each = toset(["a", "b"])
        provider = null.by[each.key]
      }
  head:
    main.tofu: |
      provider "null" { alias = "by" }
      resource "null_resource" "db" {
        for_each = toset(["a"])
        provider = null.by
      }

tofu-provider-gains-for-each-while-a-key-goes:
  why: The state names no provider instance for the key that goes.
  tool: tofu
  expect: [provider-orphaned]
  base:
    main.tofu: |
      provider "null" { alias = "by" }
      resource "null_resource" "db" {
        for_each = toset(["a", "b"])
        provider = null.by
      }
  head:
    main.tofu: |
      provider "null" {
        alias = "by"
        for_each = toset(["a", "b"])
      }
      resource "null_resource" "db" {
        for_each = toset(["a"])
        provider = null.by[each.key]
      }

tofu-provider-instance-goes-and-the-block-names-another:
  why: The instance that goes needs the key in the state, whatever its block now says.
  tool: tofu
  expect: [provider-orphaned]
  base:
    main.tofu: |
      provider "null" {
        alias = "by"
        for_each = toset(["a", "b"])
      }
      resource "null_resource" "db" {
        for_each = toset(["a", "b"])
        provider = null.by["b"]
      }
  head:
    main.tofu: |
      provider "null" {
        alias = "by"
        for_each = toset(["a"])
      }
      resource "null_resource" "db" {
        for_each = toset(["a"])
        provider = null.by["a"]
      }

tofu-provider-instance-goes-and-its-resource-changes-over:
  why: The resource stays and takes another provider instance.
  tool: tofu
  expect: []
  base:
    main.tofu: |
      provider "null" {
        alias = "by"
        for_each = toset(["a", "b"])
      }
      resource "null_resource" "db" { provider = null.by["b"] }
  head:
    main.tofu: |
      provider "null" {
        alias = "by"
        for_each = toset(["a"])
      }
      resource "null_resource" "db" { provider = null.by["a"] }

tofu-provider-key-loses-its-local:
  why: The key of a provider's instance is a reference like any other.
  tool: tofu
  expect: [broken-reference]
  base:
    main.tofu: |
      provider "tls" {
        alias    = "by"
        for_each = toset(["a"])
      }
      resource "tls_private_key" "own" {
        provider  = tls.by[local.own]
        algorithm = "ED25519"
      }
      module "app" {
        source    = "./app"
        providers = { tls = tls.by[local.passed] }
      }
    keys.tofu: |
      locals {
        own    = "a"
        passed = "a"
      }
    app/main.tf: |
      terraform {
        required_providers {
          tls = { source = "hashicorp/tls" }
        }
      }
      resource "tls_private_key" "inner" { algorithm = "ED25519" }
  head:
    keys.tofu: |
      locals {
        passed = "a"
      }

tofu-passed-provider-key-loses-its-local:
  why: So is one in a call's providers.
  tool: tofu
  expect: [broken-reference]
  base:
    main.tofu: |
      provider "tls" {
        alias    = "by"
        for_each = toset(["a"])
      }
      resource "tls_private_key" "own" {
        provider  = tls.by[local.own]
        algorithm = "ED25519"
      }
      module "app" {
        source    = "./app"
        providers = { tls = tls.by[local.passed] }
      }
    keys.tofu: |
      locals {
        own    = "a"
        passed = "a"
      }
    app/main.tf: |
      terraform {
        required_providers {
          tls = { source = "hashicorp/tls" }
        }
      }
      resource "tls_private_key" "inner" { algorithm = "ED25519" }
  head:
    keys.tofu: |
      locals {
        own = "a"
      }

tofu-provider-key-changes-in-a-local:
  why: Only the local is edited.
  tool: tofu
  expect: [provider-wiring]
  base:
    main.tofu: |
      provider "tls" {
        alias    = "by"
        for_each = toset(["a"])
      }
      resource "tls_private_key" "own" {
        provider  = tls.by[local.own]
        algorithm = "ED25519"
      }
      module "app" {
        source    = "./app"
        providers = { tls = tls.by[local.passed] }
      }
    keys.tofu: |
      locals {
        own    = "a"
        passed = "a"
      }
    app/main.tf: |
      terraform {
        required_providers {
          tls = { source = "hashicorp/tls" }
        }
      }
      resource "tls_private_key" "inner" { algorithm = "ED25519" }
  head:
    keys.tofu: |
      locals {
        own    = "a"
        passed = "b"
      }
