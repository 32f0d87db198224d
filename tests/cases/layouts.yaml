variable-file-in-a-folder-with-another-name-drops-a-disk:
  why: The files under projects/ set only this root's variables, and no other root is near. One of them loses a disk.
  expect: [data-destroyed]
  mentions: [scratch]
  judged: false
  base:
    cluster/main.tf: |
      terraform {
        backend "gcs" {
          bucket = "state"
        }
      }
      variable "prefix" { type = string }
      variable "disks" { type = map(number) }
      resource "google_compute_disk" "home" {
        for_each = var.disks
        name     = "${var.prefix}-${each.key}"
        size     = each.value
        zone     = "us-central1-b"
      }
    cluster/projects/north.tfvars: |
      prefix = "north"
      disks  = { home = 10 }
    cluster/projects/south.tfvars: |
      prefix = "south"
      disks  = { home = 20, scratch = 500 }
  head:
    cluster/projects/south.tfvars: |
      prefix = "south"
      disks  = { home = 20 }

variable-files-lie-in-a-folder-for-each-environment:
  why: Several roots share environments/NAME/NAME.tfvars, and each declares only some of its variables.
  expect: [data-destroyed]
  judged: false
  exact: true
  forecast:
    components/dns:
      destroyed: ['aws_route53_zone.z["b.example"]']
  base:
    components/dns/main.tf: |
      terraform {
        backend "s3" { key = "a" }
      }
      variable "zones" { type = set(string) }
      resource "aws_route53_zone" "z" {
        for_each = var.zones
        name     = each.key
      }
    components/queue/main.tf: |
      terraform {
        backend "s3" { key = "q" }
      }
      variable "queue" {}
      variable "days" {}
      resource "aws_sqs_queue" "q" {
        name = var.queue
      }
    environments/prod/prod.tfvars: |
      zones = ["a.example", "b.example"]
      queue = "prod"
      days  = 7
    environments/test/test.tfvars: |
      zones = ["t.example"]
      queue = "test"
      days  = 1
  head:
    environments/prod/prod.tfvars: |
      zones = ["a.example"]
      queue = "prod"
      days  = 7

variable-file-that-only-one-root-fits-renames-a-bucket:
  why: The edited file can belong to no other root, so this is no guess.
  expect: [resource-replaced]
  judged: false
  blocks: true
  base:
    stacks/rds/main.tf: |
      provider "aws" { region = "eu-west-1" }
      variable "name" { type = string }
      resource "aws_s3_bucket" "b" { bucket = var.name }
    variables/prod/rds.tfvars: |
      name = "orders"
  head:
    variables/prod/rds.tfvars: |
      name = "orders2"

first-variable-files-and-one-lacks-a-required-variable:
  why: The same change adds a required variable and two environments' files. One sets it and the other does not.
  expect: [module-interface]
  mentions: [team]
  judged: false
  base:
    main.tf: |
      terraform {
        backend "local" {}
      }
      resource "null_resource" "k" {
      }
  head:
    variables.tf: |
      variable "stage" { type = string }
      variable "team" { type = string }
    dev.tfvars: |
      stage = "dev"
      team  = "data"
    prod.tfvars: |
      stage = "prod"

lock-file-of-a-root-whose-folder-ends-in-backend:
  why: Only a hash is added. The folder's name does not make the lock file a file of backend settings.
  expect: []
  judged: false
  exact: true
  base:
    shop-backend/main.tf: |
      terraform {
        backend "local" {}
      }
      resource "null_resource" "k" {
      }
    shop-backend/.terraform.lock.hcl: |
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.3.0"
        hashes = [
          "h1:AAAA",
        ]
      }
  head:
    shop-backend/.terraform.lock.hcl: |
      provider "registry.terraform.io/hashicorp/null" {
        version = "3.3.0"
        hashes = [
          "h1:AAAA",
          "h1:BBBB",
        ]
      }

terragrunt-file-chosen-by-get-env-hides-an-empty-count:
  why: A new block reads instance 0 of a resource that has none under vars/live.hcl.
  expect: [broken-reference]
  allow: [invalid-expression]
  judged: false
  base:
    root.hcl: |
      locals {
        stage = get_env("STAGE", "dev")
      }
      remote_state {
        backend = "local"
        config  = { path = "${local.stage}.tfstate" }
      }
      inputs = read_terragrunt_config("${get_parent_terragrunt_dir()}/vars/${local.stage}.hcl").locals
    vars/dev.hcl: |
      locals {
        with_queue = true
      }
    vars/live.hcl: |
      locals {
        with_queue = false
      }
    app/terragrunt.hcl: |
      include {
        path = find_in_parent_folders("root.hcl")
      }
      inputs = {
        owner = "platform"
      }
    app/main.tf: |
      terraform {
        backend "local" {}
      }
      variable "owner" { type = string }
      variable "with_queue" { type = bool }
      resource "null_resource" "queue" {
        count    = var.with_queue ? 1 : 0
        triggers = { owner = var.owner }
      }
  head:
    app/grant.tf: |
      resource "null_resource" "grant" {
        triggers = { queue = null_resource.queue[0].id }
      }

terragrunt-argument-written-as-a-block:
  why: mock_outputs is an argument, so Terragrunt refuses the unit before it calls Terraform.
  expect: [invalid-config]
  blocks: true
  judged: false
  base:
    net/terragrunt.hcl: ''
    net/main.tf: |
      output "id" { value = "n" }
    app/terragrunt.hcl: |
      dependency "net" {
        config_path = "../net"
      }
      inputs = {
        net = dependency.net.outputs.id
      }
    app/main.tf: |
      variable "net" { type = string }
  head:
    app/terragrunt.hcl: |
      dependency "net" {
        config_path = "../net"
        mock_outputs {
          id = "mock"
        }
      }
      inputs = {
        net = dependency.net.outputs.id
      }

terragrunt-units-come-to-depend-on-each-other:
  why: Terragrunt refuses the cycle. Rests on a run of real Terragrunt.
  expect: []
  judged: false
  roots: [live/db, live/app]
  allow: [dependency-cycle, invalid-config]
  blocks: true
  base:
    live/root.hcl: |
      remote_state {
        backend  = "local"
        generate = { path = "backend.tf", if_exists = "overwrite" }
        config   = { path = "${get_repo_root()}/.state/${path_relative_to_include()}/terraform.tfstate" }
      }
    modules/group/main.tf: |
      variable "peer" { default = "" }
      resource "terraform_data" "group" {
        input = var.peer
      }
      output "id" { value = terraform_data.group.id }
    live/db/terragrunt.hcl: |
      include "root" {
        path = find_in_parent_folders("root.hcl")
      }
      terraform {
        source = "${get_repo_root()}/modules//group"
      }
    live/app/terragrunt.hcl: |
      include "root" {
        path = find_in_parent_folders("root.hcl")
      }
      terraform {
        source = "${get_repo_root()}/modules//group"
      }
      dependency "db" {
        config_path = "../db"
      }
      inputs = {
        peer = dependency.db.outputs.id
      }
  head:
    live/db/terragrunt.hcl: |
      include "root" {
        path = find_in_parent_folders("root.hcl")
      }
      terraform {
        source = "${get_repo_root()}/modules//group"
      }
      dependency "app" {
        config_path = "../app"
      }
      inputs = {
        peer = dependency.app.outputs.id
      }

terragrunt-unit-reads-an-output-added-with-it:
  why: The state has other outputs, so the mocks are not used and the plan fails until the first unit is applied. Rests on a run of real Terragrunt.
  expect: []
  judged: false
  roots: [live/db, live/app]
  told: true
  allow: [invalid-expression, invalid-config, provider-schema, module-interface, broken-reference, unknown-instances]
  base:
    live/root.hcl: |
      remote_state {
        backend  = "local"
        generate = { path = "backend.tf", if_exists = "overwrite" }
        config   = { path = "${get_repo_root()}/.state/${path_relative_to_include()}/terraform.tfstate" }
      }
    modules/group/main.tf: |
      variable "peer" { default = "" }
      resource "terraform_data" "group" {
        input = var.peer
      }
      output "id" { value = terraform_data.group.id }
    live/db/terragrunt.hcl: |
      include "root" {
        path = find_in_parent_folders("root.hcl")
      }
      terraform {
        source = "${get_repo_root()}/modules//group"
      }
    live/app/terragrunt.hcl: |
      include "root" {
        path = find_in_parent_folders("root.hcl")
      }
      terraform {
        source = "${get_repo_root()}/modules//group"
      }
      dependency "db" {
        config_path = "../db"
      }
      inputs = {
        peer = dependency.db.outputs.id
      }
  head:
    modules/group/main.tf: |
      variable "peer" { default = "" }
      resource "terraform_data" "group" {
        input = var.peer
      }
      output "id" { value = terraform_data.group.id }
      output "label" { value = "db" }
    live/app/terragrunt.hcl: |
      include "root" {
        path = find_in_parent_folders("root.hcl")
      }
      terraform {
        source = "${get_repo_root()}/modules//group"
      }
      dependency "db" {
        config_path = "../db"
        mock_outputs = { label = "mock" }
      }
      inputs = {
        peer = dependency.db.outputs.label
      }

terragrunt-unit-gains-an-autoinclude:
  why: Stable since Terragrunt 1.1, by its changelog.
  expect: []
  judged: false
  blocks: false
  exact: true
  base:
    catalog/app/terragrunt.hcl: |
      terraform {
        source = "${get_repo_root()}/modules/app"
      }
    catalog/vpc/terragrunt.hcl: |
      terraform {
        source = "${get_repo_root()}/modules/vpc"
      }
    live/terragrunt.stack.hcl: |
      unit "vpc" {
        source = "../catalog/vpc"
        path = "vpc"
      }
      unit "app" {
        source = "../catalog/app"
        path = "app"
      }
    modules/app/main.tf: |
      variable "vpc_id" {
        default = "x"
      }
      resource "terraform_data" "a" {
        input = var.vpc_id
      }
    modules/vpc/main.tf: |
      resource "terraform_data" "v" {}
      output "id" {
        value = terraform_data.v.id
      }
  head:
    live/terragrunt.stack.hcl: |
      unit "vpc" {
        source = "../catalog/vpc"
        path = "vpc"
      }
      unit "app" {
        source = "../catalog/app"
        path = "app"
        autoinclude {
          dependency "vpc" {
            config_path = unit.vpc.path
          }
          inputs = {
            vpc_id = dependency.vpc.outputs.id
          }
        }
      }

terragrunt-autoinclude-file-overrides-its-unit:
  why: By Terragrunt 1.1's source, this file's inputs win.
  expect: []
  judged: false
  forecast:
    u:
      destroyed: ['terraform_data.a[0]', 'terraform_data.a[1]']
  base:
    catalog/app/terragrunt.hcl: |
      terraform {
        source = "${get_repo_root()}/modules/app"
      }
    catalog/vpc/terragrunt.hcl: |
      terraform {
        source = "${get_repo_root()}/modules/vpc"
      }
    modules/app/main.tf: |
      variable "n" {}
      resource "terraform_data" "a" {
        count = var.n
      }
    modules/vpc/main.tf: |
      resource "terraform_data" "v" {}
      output "id" {
        value = terraform_data.v.id
      }
    u/terragrunt.hcl: |
      terraform {
        source = "../modules/app"
      }
      inputs = {
        n = 2
      }
  head:
    u/terragrunt.autoinclude.hcl: |
      inputs = {
        n = 0
      }

null-part-of-the-output-of-another-root:
  why: The other root's output is an object that spells out a null for one region, and the change reads an attribute of that null.
  expect: [invalid-expression]
  roots: [core, app]
  base:
    core/main.tf: |
      terraform {
        backend "local" {
          path = "core.tfstate"
        }
      }
      resource "null_resource" "vault" {
      }
      output "vaults" {
        value = {
          east = null
          west = { id = null_resource.vault.id }
        }
      }
    app/main.tf: |
      terraform {
        backend "local" {}
      }
      data "terraform_remote_state" "core" {
        backend = "local"
        config  = { path = "../core/core.tfstate" }
      }
      output "vault" { value = data.terraform_remote_state.core.outputs.vaults.west.id }
  head:
    app/main.tf: |
      terraform {
        backend "local" {}
      }
      data "terraform_remote_state" "core" {
        backend = "local"
        config  = { path = "../core/core.tfstate" }
      }
      output "vault" { value = data.terraform_remote_state.core.outputs.vaults.east.id }
