# Resources that hold data, with the real AWS provider.

aws-table-deleted:
  why: A database is plainly deleted.
  expect: [data-destroyed]
  mentions: [aws_dynamodb_table.orders]
  base:
    main.tf: |
      provider "aws" { region = "eu-west-1" }
      resource "aws_dynamodb_table" "orders" {
        name = "orders"
        billing_mode = "PAY_PER_REQUEST"
        hash_key = "id"
        attribute {
          name = "id"
          type = "S"
        }
      }
  head:
    main.tf: |
      provider "aws" { region = "eu-west-1" }

aws-table-deleted-with-its-module:
  why: The table is inside a call that goes.
  expect: [data-destroyed]
  mentions: [module.app.aws_dynamodb_table.orders]
  base:
    main.tf: |
      provider "aws" { region = "eu-west-1" }
      module "app" { source = "./app" }
    app/main.tf: |
      resource "aws_dynamodb_table" "orders" {
        name = "orders"
        billing_mode = "PAY_PER_REQUEST"
        hash_key = "id"
        attribute {
          name = "id"
          type = "S"
        }
      }
  head:
    main.tf: |
      provider "aws" { region = "eu-west-1" }

aws-table-forgotten:
  why: Nothing is lost when the table only leaves the state.
  expect: []
  base:
    main.tf: |
      provider "aws" { region = "eu-west-1" }
      resource "aws_dynamodb_table" "orders" {
        name = "orders"
        billing_mode = "PAY_PER_REQUEST"
        hash_key = "id"
        attribute {
          name = "id"
          type = "S"
        }
      }
  head:
    main.tf: |
      provider "aws" { region = "eu-west-1" }
      removed {
        from = aws_dynamodb_table.orders
        lifecycle { destroy = false }
      }

aws-table-renamed:
  why: 'One cause, one finding: a rename is not also a deletion.'
  expect: [missing-moved]
  fix: []
  base:
    main.tf: |
      provider "aws" { region = "eu-west-1" }
      resource "aws_dynamodb_table" "orders" {
        name = "orders"
        billing_mode = "PAY_PER_REQUEST"
        hash_key = "id"
        attribute {
          name = "id"
          type = "S"
        }
      }
  head:
    main.tf: |
      provider "aws" { region = "eu-west-1" }
      resource "aws_dynamodb_table" "main" {
        name = "orders"
        billing_mode = "PAY_PER_REQUEST"
        hash_key = "id"
        attribute {
          name = "id"
          type = "S"
        }
      }
