# Registry modules, version constraints and lock files.

bump-loses-the-submodule:
  why: The new release has no such directory.
  expect: [invalid-config]
  at:
    invalid-config: main.tf:3
  registry:
    acme/app/null@1.0.0:
      modules/s/main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
    acme/app/null@2.0.0:
      modules/t/main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
  base:
    main.tf: |
      module "app" {
        source  = "acme/app/null//modules/s"
        version = "1.0.0"
      }
  head:
    main.tf: |
      module "app" {
        source  = "acme/app/null//modules/s"
        version = "2.0.0"
      }

module-version-put-back-beside-a-comment:
  why: The cure keeps comments aligned.
  expect: [version-unpinned]
  registry:
    acme/app/null@1.0.0:
      main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
    acme/app/null@1.1.0:
      main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
    acme/app/null@2.0.0:
      main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
  fix: []
  base:
    main.tf: |
      module "app" {
        source  = "acme/app/null" # ours
        version = "1.0.0"
        count   = 1 # one
      }
  head:
    main.tf: |
      module "app" {
        source = "acme/app/null" # ours
        count  = 1               # one
      }

cap-lifted-beside-a-comment:
  why: The cure keeps comments aligned.
  expect: [version-capped]
  at:
    version-capped: m/main.tf:5
  fix: []
  base:
    main.tf: |
      module "a" {
        source = "./m"
      }
    m/main.tf: |
      terraform {
        required_providers {
          null = {
            source  = "hashicorp/null" # official
            version = ">= 3.0"         # tested
          }
        }
      }
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
  head:
    m/main.tf: |
      terraform {
        required_providers {
          null = {
            source  = "hashicorp/null" # official
            version = ">= 3.0, < 4.0"  # tested
          }
        }
      }
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }

lock-names-a-release-that-does-not-exist:
  why: init cannot install it.
  expect: [version-conflict]
  allow: [lockfile-mismatch]
  base:
    main.tf: |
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
    .terraform.lock.hcl: |
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.3.0"
      }
  head:
    main.tf: |
      terraform {
        required_providers {
          null = {
            source  = "hashicorp/null"
            version = "3.9.9"
          }
        }
      }
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
    .terraform.lock.hcl: |
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.9.9"
      }

cap-moves-to-a-new-file-while-the-module-gains-a-call:
  why: The module had the cap before.
  expect: []
  base:
    main.tf: |
      module "a" {
        source = "./m"
      }
    m/main.tf: |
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
    m/main.tf: |
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
    m/versions.tf: |
      terraform {
        required_providers {
          null = {
            source  = "hashicorp/null"
            version = "~> 3.0"
          }
        }
      }
    main.tf: |
      module "a" {
        source = "./m"
      }
      module "b" {
        source = "./m"
      }

module-gains-a-cap-and-its-first-call:
  why: The cap is new, though no root had called the module.
  expect: [version-capped]
  at:
    version-capped: modules/m/main.tf:5
  base:
    main.tf: |
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
    modules/m/main.tf: |
      terraform {
        required_providers {
          null = {
            source  = "hashicorp/null"
            version = ">= 3.0"
          }
        }
      }
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
  head:
    modules/m/main.tf: |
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
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
      module "a" {
        source = "./modules/m"
      }

bump-that-renames-is-cured-from-the-root:
  why: The root may move what is inside a fetched module.
  expect: [missing-moved]
  at:
    missing-moved: main.tf:3
  registry:
    acme/app/null@1.0.0:
      main.tf: |
        resource "random_password" "a" {
          length = 20
        }
    acme/app/null@2.0.0:
      main.tf: |
        resource "random_password" "b" {
          length = 20
        }
  fix: []
  base:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "1.0.0"
      }
  head:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "2.0.0"
      }

bump-that-renames-under-for-each:
  why: Each instance needs its move.
  expect: [missing-moved]
  at:
    missing-moved: main.tf:3
  registry:
    acme/app/null@1.0.0:
      main.tf: |
        resource "random_password" "a" {
          length = 20
        }
    acme/app/null@2.0.0:
      main.tf: |
        resource "random_password" "b" {
          length = 20
        }
  fix: []
  base:
    main.tf: |
      module "app" {
        source   = "acme/app/null"
        version  = "1.0.0"
        for_each = toset(["a", "b"])
      }
  head:
    main.tf: |
      module "app" {
        source   = "acme/app/null"
        version  = "2.0.0"
        for_each = toset(["a", "b"])
      }

bump-of-a-submodule-renames:
  why: The source names a directory of the package.
  expect: [missing-moved]
  at:
    missing-moved: main.tf:3
  registry:
    acme/app/null@1.0.0:
      modules/s/main.tf: |
        module "t" {
          source = "../t"
        }
      modules/t/main.tf: |
        resource "random_password" "a" {
          length = 20
        }
    acme/app/null@2.0.0:
      modules/s/main.tf: |
        module "t" {
          source = "../t"
        }
      modules/t/main.tf: |
        resource "random_password" "b" {
          length = 20
        }
  fix: []
  base:
    main.tf: |
      module "app" {
        source  = "acme/app/null//modules/s"
        version = "1.0.0"
      }
  head:
    main.tf: |
      module "app" {
        source  = "acme/app/null//modules/s"
        version = "2.0.0"
      }

bump-renames-two-packages-down:
  why: The finding stands on the bumped line.
  expect: [missing-moved]
  at:
    missing-moved: main.tf:3
  registry:
    acme/app/null@1.0.0:
      main.tf: |
        module "l" {
          source  = "acme/lib/null"
          version = "1.0.0"
        }
    acme/app/null@2.0.0:
      main.tf: |
        module "l" {
          source  = "acme/lib/null"
          version = "2.0.0"
        }
    acme/lib/null@1.0.0:
      main.tf: |
        resource "random_password" "a" {
          length = 20
        }
    acme/lib/null@2.0.0:
      main.tf: |
        resource "random_password" "b" {
          length = 20
        }
  fix: []
  base:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "1.0.0"
      }
  head:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "2.0.0"
      }

bump-inside-a-shared-module:
  why: The roots do not change.
  expect: [missing-moved]
  at:
    missing-moved: modules/w/main.tf:3
  registry:
    acme/app/null@1.0.0:
      main.tf: |
        resource "random_password" "a" {
          length = 20
        }
    acme/app/null@2.0.0:
      main.tf: |
        resource "random_password" "b" {
          length = 20
        }
  roots: [envs/dev, envs/prod]
  fix: []
  base:
    envs/dev/main.tf: |
      terraform {
        backend "local" {}
      }
      module "w" {
        source = "../../modules/w"
      }
    envs/prod/main.tf: |
      terraform {
        backend "local" {}
      }
      module "w" {
        source = "../../modules/w"
      }
    modules/w/main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "1.0.0"
      }
  head:
    modules/w/main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "2.0.0"
      }

bump-to-a-pre-release:
  why: An exact version selects it.
  expect: [missing-moved]
  registry:
    acme/app/null@1.0.0:
      main.tf: |
        resource "random_password" "a" {
          length = 20
        }
    acme/app/null@2.0.0-rc1:
      main.tf: |
        resource "random_password" "b" {
          length = 20
        }
  base:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "1.0.0"
      }
  head:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "2.0.0-rc1"
      }

range-passes-over-a-pre-release:
  why: A range selects no pre-release.
  expect: []
  registry:
    acme/app/null@1.0.0:
      main.tf: |
        resource "random_password" "a" {
          length = 20
        }
    acme/app/null@1.1.0-rc1:
      main.tf: |
        resource "random_password" "b" {
          length = 20
        }
  base:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "1.0.0"
      }
  head:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "~> 1.0"
      }

pre-release-gives-way-to-its-release:
  why: An upgrade.
  expect: []
  registry:
    acme/app/null@2.0.0:
      main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
    acme/app/null@2.0.0-rc1:
      main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
  base:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "2.0.0-rc1"
      }
  head:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "2.0.0"
      }

module-version-gains-a-v:
  why: The same release.
  expect: []
  registry:
    acme/app/null@1.0.0:
      main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
    acme/app/null@1.1.0:
      main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
    acme/app/null@2.0.0:
      main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
  base:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "1.0.0"
      }
  head:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "v1.0.0"
      }

module-source-gains-its-host:
  why: The same package.
  expect: [version-downgrade]
  registry:
    acme/app/null@1.0.0:
      main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
    acme/app/null@1.1.0:
      main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
    acme/app/null@2.0.0:
      main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
  base:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "1.1.0"
      }
  head:
    main.tf: |
      module "app" {
        source  = "registry.terraform.io/acme/app/null"
        version = "1.0.0"
      }

module-goes-back-while-its-call-is-renamed:
  why: A declared rename does not hide it.
  expect: [version-downgrade]
  at:
    version-downgrade: main.tf:3
  registry:
    acme/app/null@1.0.0:
      main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
    acme/app/null@1.1.0:
      main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
    acme/app/null@2.0.0:
      main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
  fix: []
  base:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "2.0.0"
      }
  head:
    main.tf: |
      module "b" {
        source  = "acme/app/null"
        version = "1.0.0"
      }
      moved {
        from = module.app
        to   = module.b
      }

call-renamed-during-a-bump-that-ships-moves:
  why: One move for the call is enough.
  expect: [missing-moved]
  registry:
    acme/app/null@1.0.0:
      main.tf: |
        resource "random_password" "a" {
          length = 20
        }
    acme/app/null@2.0.0:
      main.tf: |
        resource "random_password" "b" {
          length = 20
        }
        moved {
          from = random_password.a
          to   = random_password.b
        }
  fix: []
  base:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "1.0.0"
      }
  head:
    main.tf: |
      module "b" {
        source  = "acme/app/null"
        version = "2.0.0"
      }

bump-skips-the-release-with-the-move:
  why: The last release has dropped the block.
  expect: [missing-moved]
  registry:
    acme/app/null@1.0.0:
      main.tf: |
        resource "random_password" "a" {
          length = 20
        }
    acme/app/null@2.0.0:
      main.tf: |
        resource "random_password" "b" {
          length = 20
        }
        moved {
          from = random_password.a
          to   = random_password.b
        }
    acme/app/null@3.0.0:
      main.tf: |
        resource "random_password" "b" {
          length = 20
        }
  fix: []
  base:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "1.0.0"
      }
  head:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "3.0.0"
      }

registry-module-vendored:
  why: Nothing changes its address.
  expect: []
  registry:
    acme/app/null@1.0.0:
      main.tf: |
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
  base:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "1.0.0"
      }
  head:
    main.tf: |
      module "app" {
        source = "./vendor/app"
      }
    vendor/app/main.tf: |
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

local-module-published:
  why: Nothing changes its address.
  expect: []
  registry:
    acme/app/null@1.0.0:
      main.tf: |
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
  base:
    main.tf: |
      module "app" {
        source = "./app"
      }
    app/main.tf: |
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
      module "app" {
        source  = "acme/app/null"
        version = "1.0.0"
      }
    app/main.tf: null

resource-leaves-a-registry-module:
  why: It comes up to the root.
  expect: [missing-moved]
  registry:
    acme/app/null@1.0.0:
      main.tf: |
        resource "random_password" "a" {
          length = 20
        }
    acme/app/null@2.0.0:
      main.tf: |
        resource "random_password" "b" {
          length = 20
        }
  fix: []
  base:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "1.0.0"
      }
  head:
    main.tf: |
      resource "random_password" "own" {
        length = 20
      }

bump-drops-its-provider-with-a-resource:
  why: The state needs the block.
  expect: [provider-orphaned]
  at:
    provider-orphaned: main.tf:3
  registry:
    acme/app/null@1.0.0:
      main.tf: |
        provider "tls" {
          proxy {
            url = "http://a"
          }
        }
        resource "tls_private_key" "k" {
          algorithm = "ED25519"
        }
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
    acme/app/null@2.0.0:
      main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
  base:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "1.0.0"
      }
  head:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "2.0.0"
      }

bump-brings-a-provider:
  why: The release configures one.
  expect: [nested-provider]
  at:
    nested-provider: main.tf:3
  registry:
    acme/app/null@1.0.0:
      main.tf: |
        resource "tls_private_key" "k" {
          algorithm = "ED25519"
        }
    acme/app/null@2.0.0:
      main.tf: |
        provider "tls" {
          proxy {
            url = "http://a"
          }
        }
        resource "tls_private_key" "k" {
          algorithm = "ED25519"
        }
  base:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "1.0.0"
      }
  head:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "2.0.0"
      }

bump-switches-a-protected-resource-off:
  why: A default changes.
  expect: [resource-protected]
  at:
    resource-protected: main.tf:3
  registry:
    acme/app/null@1.0.0:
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
    acme/app/null@2.0.0:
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
  base:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "1.0.0"
      }
  head:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "2.0.0"
      }

bump-makes-a-provider-wait:
  why: An output now comes from a resource.
  expect: [provider-unknown-config]
  at:
    provider-unknown-config: main.tf:3
  registry:
    acme/app/null@1.0.0:
      main.tf: |
        output "u" {
          value = "http://a"
        }
    acme/app/null@2.0.0:
      main.tf: |
        resource "random_pet" "p" {}
        output "u" {
          value = "http://${random_pet.p.id}"
        }
  base:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "1.0.0"
      }
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      provider "tls" {
        proxy {
          url = module.app.u
        }
      }
  head:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "2.0.0"
      }
      resource "tls_private_key" "k" {
        algorithm = "ED25519"
      }
      provider "tls" {
        proxy {
          url = module.app.u
        }
      }

bump-outgrows-the-lock:
  why: The release needs a newer provider.
  expect: [lockfile-mismatch]
  at:
    lockfile-mismatch: main.tf:3
  registry:
    acme/app/null@1.0.0:
      main.tf: |
        terraform {
          required_providers {
            null = {
              source  = "hashicorp/null"
              version = ">= 3.0"
            }
          }
        }
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
    acme/app/null@2.0.0:
      main.tf: |
        terraform {
          required_providers {
            null = {
              source  = "hashicorp/null"
              version = ">= 3.2"
            }
          }
        }
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
  base:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "1.0.0"
      }
    .terraform.lock.hcl: |
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.1.0"
      }
  head:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "2.0.0"
      }

bump-outgrows-terraform:
  why: The release needs a newer Terraform.
  expect: [version-conflict]
  at:
    version-conflict: main.tf:6
  registry:
    acme/app/null@1.0.0:
      main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
    acme/app/null@2.0.0:
      main.tf: |
        terraform {
          required_version = ">= 1.16"
        }
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
  base:
    main.tf: |
      terraform {
        required_version = "~> 1.15.0"
      }
      module "app" {
        source  = "acme/app/null"
        version = "1.0.0"
      }
  head:
    main.tf: |
      terraform {
        required_version = "~> 1.15.0"
      }
      module "app" {
        source  = "acme/app/null"
        version = "2.0.0"
      }

bump-raises-a-cap:
  why: An ordinary upgrade.
  expect: []
  registry:
    acme/app/null@1.0.0:
      main.tf: |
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
    acme/app/null@2.0.0:
      main.tf: |
        terraform {
          required_providers {
            null = {
              source  = "hashicorp/null"
              version = "~> 4.0"
            }
          }
        }
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
  base:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "1.0.0"
      }
  head:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "2.0.0"
      }

bump-raises-the-floor-of-a-pessimistic-bound:
  why: The cap stays.
  expect: []
  registry:
    acme/app/null@1.0.0:
      main.tf: |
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
    acme/app/null@2.0.0:
      main.tf: |
        terraform {
          required_providers {
            null = {
              source  = "hashicorp/null"
              version = "~> 3.2"
            }
          }
        }
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
  base:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "1.0.0"
      }
  head:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "2.0.0"
      }

bump-ships-a-dead-move:
  why: What a fetched module moves to nowhere is not the caller's fault.
  expect: []
  registry:
    acme/app/null@1.0.0:
      main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
    acme/app/null@2.0.0:
      main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
        moved {
          from = null_resource.x
          to   = null_resource.y
        }
  base:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "1.0.0"
      }
  head:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "2.0.0"
      }

floating-module-version-removed:
  why: The call loses its `version`.
  expect: []
  allow: [version-unpinned]
  registry:
    acme/app/null@1.0.0:
      main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
    acme/app/null@1.1.0:
      main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
    acme/app/null@2.0.0:
      main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
  base:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = ">= 1.0.0"
      }
  head:
    main.tf: |
      module "app" {
        source = "acme/app/null"
      }

module-version-loses-its-cap:
  why: Only a floor is left.
  expect: [version-unpinned]
  at:
    version-unpinned: main.tf:3
  registry:
    acme/app/null@1.0.0:
      main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
    acme/app/null@1.1.0:
      main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
    acme/app/null@2.0.0:
      main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
  fix: []
  base:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "~> 1.0"
      }
  head:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = ">= 1.0"
      }

pin-moves-to-another-file:
  why: It still holds.
  expect: []
  base:
    main.tf: |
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
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
    versions.tf: |
      terraform {
        required_providers {
          null = {
            source  = "hashicorp/null"
            version = "~> 3.0"
          }
        }
      }

pin-gives-way-to-a-lock:
  why: The lock holds it.
  expect: []
  base:
    main.tf: |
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
      terraform {
        required_providers {
          null = {
            source  = "hashicorp/null"
            version = ">= 3.0"
          }
        }
      }
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
    .terraform.lock.hcl: |
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.3.0"
      }

pin-goes-with-its-last-resource:
  why: Nothing is left to hold.
  expect: []
  base:
    main.tf: |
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
      resource "random_password" "p" {
        length = 20
      }
  head:
    main.tf: |
      resource "random_password" "p" {
        length = 20
      }

lock-deleted-under-a-floor:
  why: Nothing holds it now.
  expect: [version-unpinned]
  at:
    version-unpinned: .terraform.lock.hcl
  base:
    main.tf: |
      terraform {
        required_providers {
          null = {
            source  = "hashicorp/null"
            version = ">= 3.0"
          }
        }
      }
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
    .terraform.lock.hcl: |
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.3.0"
      }
  head:
    .terraform.lock.hcl: null

lock-raised-past-the-constraint:
  why: Only the lock changes.
  expect: [lockfile-mismatch]
  at:
    lockfile-mismatch: .terraform.lock.hcl:2
  base:
    main.tf: |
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
    .terraform.lock.hcl: |
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.3.0"
      }
  head:
    .terraform.lock.hcl: |
      provider "registry.terraform.io/hashicorp/null" {
        version = "4.0.0"
      }

first-lock-is-older-than-the-pin-allowed:
  why: The lock may only write down what is in use.
  expect: []
  base:
    main.tf: |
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
    .terraform.lock.hcl: |
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.1.0"
      }

pin-and-lock-go-back-together:
  why: One cause.
  expect: [version-downgrade]
  base:
    main.tf: |
      terraform {
        required_providers {
          null = {
            source  = "hashicorp/null"
            version = "3.3.0"
          }
        }
      }
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
    .terraform.lock.hcl: |
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.3.0"
      }
  head:
    main.tf: |
      terraform {
        required_providers {
          null = {
            source  = "hashicorp/null"
            version = "3.1.0"
          }
        }
      }
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
    .terraform.lock.hcl: |
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.1.0"
      }

stale-lock-entry-goes-back:
  why: The root does not use that provider.
  expect: []
  allow: [version-downgrade]
  base:
    main.tf: |
      resource "random_password" "p" {
        length = 20
      }
    .terraform.lock.hcl: |
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.3.0"
      }
  head:
    .terraform.lock.hcl: |
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.1.0"
      }

provider-pinned-to-a-pre-release-under-a-lock:
  why: The lock holds a release.
  expect: [lockfile-mismatch]
  allow: [version-conflict]
  base:
    main.tf: |
      terraform {
        required_providers {
          null = {
            source  = "hashicorp/null"
            version = ">= 3.0"
          }
        }
      }
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
    .terraform.lock.hcl: |
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.3.0"
      }
  head:
    main.tf: |
      terraform {
        required_providers {
          null = {
            source  = "hashicorp/null"
            version = "4.0.0-beta1"
          }
        }
      }
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }

legacy-pin-removed:
  why: A provider block held the version.
  expect: [version-unpinned]
  at:
    version-unpinned: main.tf:2
  base:
    main.tf: |
      provider "null" {
        version = "~> 3.0"
      }
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
  head:
    main.tf: |
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }

legacy-pin-becomes-a-requirement:
  why: It still holds.
  expect: []
  base:
    main.tf: |
      provider "null" {
        version = "~> 3.0"
      }
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
  head:
    main.tf: |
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

pin-removed-from-one-line:
  why: The cure must still parse.
  expect: [version-unpinned]
  at:
    version-unpinned: main.tf:2
  base:
    main.tf: |
      terraform {
        required_providers { null = { source = "hashicorp/null", version = "~> 3.0" } }
      }
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
  head:
    main.tf: |
      terraform {
        required_providers { null = { source = "hashicorp/null" } }
      }
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }

new-call-clashes-with-a-sibling:
  why: Two modules disagree.
  expect: [version-conflict]
  at:
    version-conflict: main.tf
  mentions: [module.a, module.b]
  base:
    main.tf: |
      module "a" {
        source = "./a"
      }
    a/main.tf: |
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
    b/main.tf: |
      terraform {
        required_providers {
          null = {
            source  = "hashicorp/null"
            version = ">= 4.0"
          }
        }
      }
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
  head:
    main.tf: |
      module "a" {
        source = "./a"
      }
      module "b" {
        source = "./b"
        count  = 0
      }

terraform-version-clash-in-json:
  why: The constraint stands in JSON.
  expect: [version-conflict]
  at:
    version-conflict: a/v.tf.json:1
  base:
    main.tf: |
      terraform {
        required_version = ">= 1.5"
      }
      module "a" {
        source = "./a"
      }
    a/main.tf: |
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
  head:
    a/v.tf.json: |
      {"terraform": {"required_version": "< 1.0"}}

override-of-required-version-lifts-a-clash:
  why: The override replaces the constraint.
  expect: []
  base:
    main.tf: |
      terraform {
        required_version = ">= 1.0"
      }
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
  head:
    main.tf: |
      terraform {
        required_version = "< 1.0"
      }
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
    override.tf: |
      terraform {
        required_version = ">= 1.5"
      }

bump-to-a-module-that-is-not-in-the-registry:
  why: The name is misspelled.
  expect: []
  allow: [version-conflict, unreadable-change]
  registry:
    acme/app/null@1.0.0:
      main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
    acme/app/null@1.1.0:
      main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
    acme/app/null@2.0.0:
      main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
  base:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "1.0.0"
      }
  head:
    main.tf: |
      module "app" {
        source  = "acme/ap/null"
        version = "1.0.0"
      }

module-range-goes-back:
  why: The whole range moves down.
  expect: [version-downgrade]
  at:
    version-downgrade: main.tf:3
  registry:
    acme/app/null@1.0.0:
      main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
    acme/app/null@1.1.0:
      main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
    acme/app/null@2.0.0:
      main.tf: |
        resource "null_resource" "db" {
          triggers = { engine = "pg" }
        }
  fix: []
  base:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "~> 2.0"
      }
  head:
    main.tf: |
      module "app" {
        source  = "acme/app/null"
        version = "~> 1.0"
      }

floor-gains-a-cap-below-the-newest:
  why: Without a lock the newest release was in use.
  expect: []
  allow: [version-downgrade]
  base:
    main.tf: |
      terraform {
        required_providers {
          null = {
            source  = "hashicorp/null"
            version = ">= 3.0"
          }
        }
      }
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
  head:
    main.tf: |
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
