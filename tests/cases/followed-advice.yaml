# More advice in words, followed step by step and then planned by the real tool.

advice-a-module-with-its-own-provider-leaves-its-objects:
  why: A removed block needs the provider too, so the objects leave the state by a command.
  expect: [provider-orphaned]
  mentions: [terraform state rm module.m]
  base:
    main.tf: &call |
      module "m" { source = "./m" }
    m/main.tf: &own |
      provider "tls" {
        proxy { from_env = true }
      }
      resource "tls_private_key" "k" { algorithm = "ED25519" }
  head:
    main.tf: ""
  follow:
    - main.tf: *call
    - init
    - state rm module.m
    - main.tf: ""

a-removed-block-does-not-free-a-module-with-its-own-provider:
  why: This is why the advice is a command.
  expect: [provider-orphaned]
  base:
    main.tf: *call
    m/main.tf: *own
  head:
    main.tf: |
      removed {
        from = module.m
        lifecycle { destroy = false }
      }

advice-a-split-variable-is-set-under-its-new-name:
  why: To delete the argument would destroy the rule.
  expect: [module-interface]
  allow: [missing-moved]
  mentions: [ingress_rules, egress_rules, docs/UPGRADE-2.0.md, 'would destroy `module.app.terraform_data.rule["nfs"]`']
  registry:
    acme/app/null@1.0.0:
      main.tf: |
        variable "group_rules" { default = {} }
        resource "terraform_data" "rule" {
          for_each = var.group_rules
          input    = each.value
        }
    acme/app/null@2.0.0:
      docs/UPGRADE-1.0.md: ""
      docs/UPGRADE-2.0.md: ""
      main.tf: |
        variable "group_ingress_rules" { default = {} }
        variable "group_egress_rules" { default = {} }
        resource "terraform_data" "rule" {
          for_each = merge(var.group_ingress_rules, var.group_egress_rules)
          input    = each.value
        }
  base:
    main.tf: |
      module "app" {
        source      = "acme/app/null"
        version     = "1.0.0"
        group_rules = { nfs = 2049 }
      }
  head:
    main.tf: |
      module "app" {
        source      = "acme/app/null"
        version     = "2.0.0"
        group_rules = { nfs = 2049 }
      }
  follow:
    - main.tf: |
        module "app" {
          source              = "acme/app/null"
          version             = "2.0.0"
          group_ingress_rules = { nfs = 2049 }
        }

advice-a-submodule-is-taken-from-its-new-folder:
  why: The folder has another name and the same files.
  expect: [invalid-config]
  mentions: [modules/identity]
  registry:
    acme/app/null@1.0.0:
      main.tf: ""
      modules/role/main.tf: &role |
        resource "terraform_data" "x" { input = 1 }
    acme/app/null@2.0.0:
      main.tf: ""
      modules/identity/main.tf: *role
      modules/policy/main.tf: |
        resource "terraform_data" "y" {}
  base:
    main.tf: |
      module "app" {
        source  = "acme/app/null//modules/role"
        version = "1.0.0"
      }
  head:
    main.tf: |
      module "app" {
        source  = "acme/app/null//modules/role"
        version = "2.0.0"
      }
  follow:
    - main.tf: |
        module "app" {
          source  = "acme/app/null//modules/identity"
          version = "2.0.0"
        }

advice-a-variable-of-the-shell-is-escaped:
  why: Terraform takes ${HOME} for its own.
  expect: [broken-reference]
  mentions: ["`$${HOME}`"]
  base: &empty
    main.tf: |
      resource "terraform_data" "a" {}
  head:
    script.tf: |
      output "script" { value = "cd ${HOME}" }
  follow:
    - script.tf: |
        output "script" { value = "cd $${HOME}" }

advice-a-variable-of-the-shell-is-escaped-in-a-template:
  why: The template is not given HOME.
  expect: [invalid-expression]
  mentions: ["`$${HOME}`"]
  base: *empty
  head:
    script.tf: |
      output "script" { value = templatefile("run.sh", {}) }
    run.sh: cd ${HOME}
  follow:
    - run.sh: cd $${HOME}

advice-an-expansion-of-the-shell-is-escaped:
  why: It is no expression at all.
  expect: [invalid-config]
  mentions: ["`$${`"]
  base: *empty
  head:
    script.tf: |
      output "script" { value = "cd ${HOME:-/root}" }
  follow:
    - script.tf: |
        output "script" { value = "cd $${HOME:-/root}" }

advice-a-renamed-key-provider-stays-as-a-fallback:
  why: The state's key is filed under the old name. OpenTofu fails without a diagnostic that could be recorded.
  judged: false
  tool: tofu
  expect: [state-abandoned]
  base:
    main.tf: |
      resource "terraform_data" "a" {}
    b.tf: |
      terraform {
        backend "local" {}
        encryption {
          key_provider "pbkdf2" "first" { passphrase = "only-for-this-test-case" }
          method "aes_gcm" "main" { keys = key_provider.pbkdf2.first }
          state { method = method.aes_gcm.main }
        }
      }
  head:
    b.tf: |
      terraform {
        backend "local" {}
        encryption {
          key_provider "pbkdf2" "platform" { passphrase = "only-for-this-test-case" }
          method "aes_gcm" "main" { keys = key_provider.pbkdf2.platform }
          state { method = method.aes_gcm.main }
        }
      }
  follow:
    - b.tf: |
        terraform {
          backend "local" {}
          encryption {
            key_provider "pbkdf2" "first" { passphrase = "only-for-this-test-case" }
            key_provider "pbkdf2" "platform" { passphrase = "only-for-this-test-case" }
            method "aes_gcm" "old" { keys = key_provider.pbkdf2.first }
            method "aes_gcm" "main" { keys = key_provider.pbkdf2.platform }
            state {
              method = method.aes_gcm.main
              fallback { method = method.aes_gcm.old }
            }
          }
        }

advice-the-required-version-is-raised:
  why: The root claims to run on releases that lack the function.
  expect: [feature-too-new]
  base:
    main.tf: |
      resource "terraform_data" "a" {}
    versions.tf: |
      terraform { required_version = ">= 1.4" }
  head:
    more.tf: |
      output "x" { value = strcontains("ab", "a") }
  follow:
    - versions.tf: |
        terraform { required_version = ">= 1.5" }

advice-a-misspelled-argument-gets-its-name:
  why: The provider has no such argument.
  expect: [provider-schema]
  base:
    main.tf: |
      resource "null_resource" "a" {}
  head:
    more.tf: |
      resource "random_pet" "b" { lenght = 2 }
  follow:
    - more.tf: |
        resource "random_pet" "b" { length = 2 }
  then:
    created: [random_pet.b]

advice-a-copied-root-gets-a-state-of-its-own:
  why: It would take over the first root's state.
  expect: [state-shared]
  judged: false
  roots: [a]
  base:
    a/main.tf: |
      terraform {
        backend "local" { path = "../a.tfstate" }
      }
      resource "terraform_data" "a" {}
  head:
    b/main.tf: |
      terraform {
        backend "local" { path = "../a.tfstate" }
      }
      resource "terraform_data" "b" {}
  follow:
    - b/main.tf: |
        terraform {
          backend "local" { path = "../b.tfstate" }
        }
        resource "terraform_data" "b" {}
    - -chdir=../b init
    - -chdir=../b apply -auto-approve

keys-come-to-read-an-argument-of-a-data-source:
  why: The plan knows what the data source is asked by, so the new key and its move follow from the files.
  expect: [missing-moved]
  fix: []
  base:
    data.tf: |
      data "local_file" "f" { filename = "admin" }
    admin: ""
    main.tf: |
      resource "terraform_data" "a" {
        for_each = toset(["ops"])
        input    = 1
      }
  head:
    main.tf: |
      resource "terraform_data" "a" {
        for_each = toset(["ops-${data.local_file.f.filename}"])
        input    = 1
      }
