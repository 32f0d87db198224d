secret-export-in-tfvars:
  why: A shell line is pasted into a variable file.
  expect: [invalid-config]
  judged: false
  never: [Zq9hunter2Xy]
  base:
    main.tf: |
      variable "pw" {
      }
      resource "terraform_data" "a" {
        input = var.pw
      }
    terraform.tfvars: |
      pw = "a"
    backend.tf: |
      terraform {
        backend "local" {}
      }
  head:
    terraform.tfvars: |
      export TF_VAR_pw=Zq9hunter2Xy

secret-unquoted:
  why: A password without its quotes.
  expect: [broken-reference]
  judged: false
  never: [Zq9hunter2Xy]
  base:
    main.tf: |
      locals {
        pw = "a"
      }
      resource "terraform_data" "a" {
      }
    backend.tf: |
      terraform {
        backend "local" {}
      }
  head:
    main.tf: |
      locals {
        pw = Zq9hunter2Xy
      }
      resource "terraform_data" "a" {
      }

secret-keys-of-sensitive-map:
  why: The finding says that the keys are sensitive, and the forecast prints them.
  expect: [unknown-instances]
  judged: false
  never: [Zq9hunter2Xy]
  base:
    main.tf: |
      variable "t" {
        sensitive = true
      }
      resource "terraform_data" "a" {
      }
    terraform.tfvars: |
      t = { "Zq9hunter2Xy" = 1 }
    backend.tf: |
      terraform {
        backend "local" {}
      }
  head:
    main.tf: |
      variable "t" {
        sensitive = true
      }
      resource "terraform_data" "a" {
      }
      resource "terraform_data" "b" {
        for_each = var.t
      }

secret-is-an-instance-key:
  why: An address with a password and a token is the key of an instance.
  expect: []
  judged: false
  never: [FAKEpassw0rd, FAKE123]
  base:
    main.tf: |
      provider "aws" { region = "eu-west-1" }
      variable "hooks" { type = list(string) }
      resource "aws_sns_topic_subscription" "s" {
        for_each = toset(var.hooks)
        topic_arn = "arn:aws:sns:eu-west-1:111111111111:t"
        protocol  = "https"
        endpoint  = each.key
      }
    secrets.auto.tfvars: |
      hooks = ["https://bot:FAKEpassw0rd@hooks.example.invalid/x?token=FAKE123"]
  head:
    main.tf: |
      provider "aws" { region = "eu-west-1" }
      variable "hooks" { type = list(string) }
      resource "aws_sns_topic_subscription" "s" {
        for_each = toset([])
        topic_arn = "arn:aws:sns:eu-west-1:111111111111:t"
        protocol  = "https"
        endpoint  = each.key
      }
