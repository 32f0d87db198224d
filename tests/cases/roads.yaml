key-as-attribute-replaces:
  why: module.m.logs.name reads the output name of the instance "logs".
  expect: [resource-protected]
  base:
    m/main.tf: |
      variable "name" {
      }
      output "name" {
        value = var.name
      }
    main.tf: |
      module "m" {
        source = "./m"
        for_each = { logs = "OLD" }
        name = each.value
      }
      resource "terraform_data" "p" {
        triggers_replace = module.m.logs.name
        lifecycle {
          prevent_destroy = true
        }
      }
    backend.tf: |
      terraform {
        backend "local" {}
      }
  head:
    main.tf: |
      module "m" {
        source = "./m"
        for_each = { logs = "NEW" }
        name = each.value
      }
      resource "terraform_data" "p" {
        triggers_replace = module.m.logs.name
        lifecycle {
          prevent_destroy = true
        }
      }

key-as-attribute-output-gone:
  why: The output is deleted.
  expect: [module-interface]
  base:
    m/main.tf: |
      output "o" {
        value = 1
      }
      output "z" {
        value = 1
      }
    main.tf: |
      module "m" {
        source = "./m"
        for_each = toset(["k"])
      }
      resource "terraform_data" "r" {
        input = module.m.k.o
      }
    backend.tf: |
      terraform {
        backend "local" {}
      }
  head:
    m/main.tf: |
      output "z" {
        value = 1
      }

nonsensitive-dropped-at-call:
  why: The value is the same, and now marked.
  expect: [unknown-instances]
  base:
    m/main.tf: |
      variable "v" {
      }
      resource "terraform_data" "a" {
        for_each = toset(var.v)
      }
    main.tf: |
      variable "s" {
        sensitive = true
        type = map(string)
        default = { a = "x" }
      }
      module "m" {
        source = "./m"
        v = nonsensitive(keys(var.s))
      }
    backend.tf: |
      terraform {
        backend "local" {}
      }
  head:
    main.tf: |
      variable "s" {
        sensitive = true
        type = map(string)
        default = { a = "x" }
      }
      module "m" {
        source = "./m"
        v = keys(var.s)
      }

keys-from-a-resources-argument:
  why: for_each reads an argument of another resource.
  expect: [resource-protected]
  base:
    main.tf: |
      resource "terraform_data" "n" {
        input = ["a", "b"]
      }
      resource "terraform_data" "p" {
        for_each = toset(terraform_data.n.input)
        triggers_replace = 1
        lifecycle {
          prevent_destroy = true
        }
      }
    backend.tf: |
      terraform {
        backend "local" {}
      }
  head:
    main.tf: |
      resource "terraform_data" "n" {
        input = ["a"]
      }
      resource "terraform_data" "p" {
        for_each = toset(terraform_data.n.input)
        triggers_replace = 1
        lifecycle {
          prevent_destroy = true
        }
      }

count-from-an-argument-bucket:
  why: The bucket is destroyed.
  expect: [data-destroyed]
  judged: false
  told: true
  allow: [safeguard-removed]
  base:
    main.tf: |
      resource "aws_db_instance" "a" {
        multi_az = true
      }
      resource "aws_s3_bucket" "b" {
        count = aws_db_instance.a.multi_az ? 1 : 0
      }
    backend.tf: |
      terraform {
        backend "local" {}
      }
  head:
    main.tf: |
      resource "aws_db_instance" "a" {
        multi_az = false
      }
      resource "aws_s3_bucket" "b" {
        count = aws_db_instance.a.multi_az ? 1 : 0
      }

resource-prefix:
  why: resource.TYPE.NAME is a reference too.
  expect: [resource-protected]
  base:
    main.tf: |
      resource "terraform_data" "n" {
        input = "OLD"
      }
      resource "terraform_data" "p" {
        triggers_replace = resource.terraform_data.n.output
        lifecycle {
          prevent_destroy = true
        }
      }
    backend.tf: |
      terraform {
        backend "local" {}
      }
  head:
    main.tf: |
      resource "terraform_data" "n" {
        input = "NEW"
      }
      resource "terraform_data" "p" {
        triggers_replace = resource.terraform_data.n.output
        lifecycle {
          prevent_destroy = true
        }
      }

comment-stands-inside-a-reference:
  why: Terraform allows a comment or a line break between the steps of a reference.
  expect: []
  judged: true
  base:
    main.tf: |
      locals {
        name = "old"
      }
      resource "terraform_data" "p" {
        triggers_replace = (local./* which */name)
      }
  head:
    main.tf: |
      locals {
        name = "new"
      }
      resource "terraform_data" "p" {
        triggers_replace = (local./* which */name)
      }

json-with-a-bom:
  why: Terraform refuses a byte order mark in JSON.
  expect: [invalid-config]
  base:
    main.tf: |
      variable "n" {
      }
      resource "terraform_data" "a" {
        input = var.n
      }
    terraform.tfvars.json: '{"n": 1}'
    backend.tf: |
      terraform {
        backend "local" {}
      }
  head:
    terraform.tfvars.json: "\uFEFF{\"n\": 1}"

markdown-template-on-its-own-line:
  why: The call names the document, on the next line.
  expect: [invalid-expression]
  base:
    main.tf: |
      resource "terraform_data" "a" {
        input = templatefile(
          "${path.module}/mail.md",
          { name = "x" }
        )
      }
    mail.md: |
      Hello ${name}
    backend.tf: |
      terraform {
        backend "local" {}
      }
  head:
    mail.md: |
      Hello ${nmae}

data-path-goes-up-twice:
  why: A local holds the first ../ and the call the second.
  expect: [resource-protected]
  roots: [e/r]
  base:
    e/r/main.tf: |
      terraform {
        backend "local" {}
      }
      locals {
        a = "${path.module}/../"
      }
      resource "terraform_data" "p" {
        triggers_replace = file("${local.a}../cfg/x.json")
        lifecycle {
          prevent_destroy = true
        }
      }
    cfg/x.json: OLD
  head:
    cfg/x.json: NEW

ephemeral-value-goes-to-a-plain-module-variable:
  why: The password becomes ephemeral, and the module's variable is not declared so.
  expect: []
  allow: [invalid-expression, invalid-config, provider-schema, module-interface, broken-reference, unknown-instances, data-destroyed]
  blocks: true
  base:
    b.tf: |
      terraform {
        backend "local" {}
      }
    main.tf: |
      resource "random_password" "db" {
        length = 20
      }
      module "vault" {
        source = "./vault"
        secret = random_password.db.result
      }
    vault/main.tf: |
      variable "secret" {
        type = string
      }
      resource "terraform_data" "kept" {
        input = var.secret
      }
  head:
    main.tf: |
      ephemeral "random_password" "db" {
        length = 20
      }
      module "vault" {
        source = "./vault"
        secret = ephemeral.random_password.db.result
      }

import-id-comes-from-a-new-resource:
  why: The ids of a for_each import are unknown at plan (adapted to for_each).
  expect: []
  allow: [invalid-expression, invalid-config, provider-schema, module-interface, broken-reference, unknown-instances, invalid-moved]
  blocks: true
  base:
    b.tf: |
      terraform {
        backend "local" {}
      }
    main.tf: |
      resource "null_resource" "it" {}
  head:
    restore.tf: |
      resource "random_id" "host" {
        byte_length = 4
      }
      resource "random_id" "disk" {
        for_each    = toset(["logs"])
        byte_length = 4
      }
      import {
        for_each = toset(["logs"])
        to       = random_id.disk[each.key]
        id       = random_id.host.b64_url
      }

triggers-keep-their-type:
  why: A tuple and a list of the same members are two values to terraform_data, and so are an object and a map.
  expect: []
  base:
    main.tf: |
      resource "terraform_data" "listed" { triggers_replace = ["a"] }
      resource "terraform_data" "nested" { triggers_replace = [{ a = "x" }] }
      resource "terraform_data" "same" { triggers_replace = ["a"] }
      resource "terraform_data" "source" { input = ["a"] }
      resource "terraform_data" "reader" { triggers_replace = terraform_data.source.output }
  head:
    main.tf: |
      resource "terraform_data" "listed" { triggers_replace = tolist(["a"]) }
      resource "terraform_data" "nested" { triggers_replace = [tomap({ a = "x" })] }
      resource "terraform_data" "same" { triggers_replace = [for each in ["a"] : each] }
      resource "terraform_data" "source" { input = toset(["a"]) }
      resource "terraform_data" "reader" { triggers_replace = terraform_data.source.output }

reordered-argument-passes-through-a-set:
  why: The variable makes a set of the attribute, so its order does not reach the triggers.
  expect: []
  base:
    main.tf: |
      resource "terraform_data" "source" { input = ["a", "b"] }
      module "m" {
        source = "./m"
        names  = terraform_data.source.input
      }
    m/main.tf: |
      variable "names" { type = set(string) }
      resource "terraform_data" "reader" { triggers_replace = var.names }
  head:
    main.tf: |
      resource "terraform_data" "source" { input = ["b", "a"] }
      module "m" {
        source = "./m"
        names  = terraform_data.source.input
      }

retyped-argument-passes-through-a-bool:
  why: The variable converts the attribute, so the flag that became a text still equals true.
  expect: []
  base:
    main.tf: |
      resource "terraform_data" "source" { input = true }
      module "m" {
        source = "./m"
        on     = terraform_data.source.input
      }
    m/main.tf: |
      variable "on" { type = bool }
      resource "terraform_data" "reader" { count = var.on == true ? 1 : 0 }
  head:
    main.tf: |
      resource "terraform_data" "source" { input = "true" }
      module "m" {
        source = "./m"
        on     = terraform_data.source.input
      }

retyped-argument-passes-through-an-object-type:
  why: The variable converts the attribute, so the number that became a text is a number again.
  expect: []
  base:
    main.tf: |
      resource "terraform_data" "source" { input = { k = "a", n = 1 } }
      module "m" {
        source = "./m"
        given  = terraform_data.source.input
      }
    m/main.tf: |
      variable "given" { type = object({ k = string, n = number }) }
      resource "terraform_data" "reader" { triggers_replace = var.given }
  head:
    main.tf: |
      resource "terraform_data" "source" { input = tomap({ k = "a", n = 1 }) }
      module "m" {
        source = "./m"
        given  = terraform_data.source.input
      }

other-branch-now-reads-a-sensitive-argument:
  why: The local keeps its value, and takes the mark of an argument that only the branch not taken reads.
  expect: [unknown-instances]
  base:
    main.tf: |
      terraform { required_version = ">= 1.10" }
      variable "secret" {
        default   = "a"
        sensitive = true
      }
      resource "terraform_data" "source" { input = var.secret }
      resource "terraform_data" "reader" { for_each = toset([local.key]) }
    key.tf: |
      locals { key = true ? "k" : nonsensitive(terraform_data.source.input) }
  head:
    key.tf: |
      locals { key = true ? "k" : terraform_data.source.input }

list-through-an-output-into-a-key:
  why: The output is unknown until the apply, but has the type of the input.
  expect: [invalid-expression]
  base:
    main.tf: |
      resource "terraform_data" "a" {
        input = "old"
      }
      resource "terraform_data" "b" {
        input = { old = 1 }[terraform_data.a.output]
      }
  head:
    main.tf: |
      resource "terraform_data" "a" {
        input = ["old"]
      }
      resource "terraform_data" "b" {
        input = { old = 1 }[terraform_data.a.output]
      }

sensitive-bool-through-a-resource-triggers:
  why: The state records what is sensitive, so the watched object is updated though no value changes.
  expect: []
  static: false
  base:
    main.tf: |
      terraform { required_version = ">= 1.10" }
      resource "terraform_data" "source" { input = { a = [local.flag] } }
      resource "terraform_data" "watched" { input = true ? true : terraform_data.source.input.a[0] }
      resource "terraform_data" "reader" {
        lifecycle { replace_triggered_by = [terraform_data.watched] }
      }
    flag.tf: |
      locals { flag = true }
  head:
    flag.tf: |
      locals { flag = sensitive(true) }

revealed-map-through-two-resources-triggers:
  why: Without `nonsensitive`, the mark on the whole map goes on through both arguments.
  expect: []
  static: false
  base:
    main.tf: |
      resource "terraform_data" "first" { input = { a = sensitive({ k = "old" }) } }
      resource "terraform_data" "watched" { input = terraform_data.second.input }
      resource "terraform_data" "reader" {
        lifecycle { replace_triggered_by = [terraform_data.watched] }
      }
    second.tf: |
      resource "terraform_data" "second" { input = nonsensitive(terraform_data.first.input.a) }
  head:
    second.tf: |
      resource "terraform_data" "second" { input = terraform_data.first.input.a }
