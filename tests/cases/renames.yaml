# Pairing: renames that explain each other, twins, unknown keys, and their cures.

twins-told-apart-by-renamed-users:
  why: The users that tell the twins apart are renamed too.
  expect: [missing-moved]
  fix: []
  base:
    main.tf: |
      resource "random_id" "one" {
        byte_length = 8
      }
      resource "random_id" "two" {
        byte_length = 8
      }
      resource "null_resource" "p" {
        triggers = { key = random_id.one.hex, app = "api" }
      }
      resource "null_resource" "q" {
        triggers = { key = random_id.two.hex, app = "web" }
      }
  head:
    main.tf: |
      resource "random_id" "red" {
        byte_length = 8
      }
      resource "random_id" "blue" {
        byte_length = 8
      }
      resource "null_resource" "x" {
        triggers = { key = random_id.red.hex, app = "api" }
      }
      resource "null_resource" "y" {
        triggers = { key = random_id.blue.hex, app = "web" }
      }

twins-keep-their-index-through-a-rename:
  why: Equal instances keep their keys.
  expect: [missing-moved]
  fix: []
  base:
    main.tf: |
      resource "random_password" "a" {
        length = 20
        count  = 20
      }
  head:
    main.tf: |
      resource "random_password" "b" {
        length = 20
        count  = 20
      }

twins-go-from-count-to-for-each-with-their-users:
  why: The users say which password is whose.
  expect: [missing-moved]
  fix: []
  base:
    main.tf: |
      locals {
        u = ["ann", "bob"]
      }
      resource "random_password" "p" {
        length = 20
        count  = 2
      }
      resource "null_resource" "u" {
        count    = 2
        triggers = { login = local.u[count.index], pw = random_password.p[count.index].bcrypt_hash }
      }
  head:
    main.tf: |
      locals {
        u = ["ann", "bob"]
      }
      resource "random_password" "p" {
        length   = 20
        for_each = toset(local.u)
      }
      resource "null_resource" "u" {
        for_each = toset(local.u)
        triggers = { login = each.key, pw = random_password.p[each.key].bcrypt_hash }
      }

old-address-removed-on-purpose-beside-a-twin:
  why: A removed block that destroys says what is meant.
  expect: []
  base:
    main.tf: |
      resource "random_password" "v1" {
        length = 20
        lifecycle {
          prevent_destroy = true
        }
      }
  head:
    main.tf: |
      removed {
        from = random_password.v1
        lifecycle {
          destroy = true
        }
      }
      resource "random_password" "v2" {
        length = 20
        lifecycle {
          prevent_destroy = true
        }
      }

renamed-under-a-block-comment:
  why: The cure goes between blocks.
  expect: [missing-moved]
  fix: []
  base:
    main.tf: |
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
  head:
    main.tf: |
      /*
      # The main database. */
      resource "null_resource" "main" {
        triggers = { engine = "pg" }
      }

exclusive-twins-fold-into-one:
  why: Each workspace has one of the two, and only one move can end at the new block.
  expect: [missing-moved]
  static: false
  base:
    main.tf: |
      resource "null_resource" "a" {
        count    = terraform.workspace == "default" ? 1 : 0
        triggers = { k = "x" }
      }
      resource "null_resource" "b" {
        count    = terraform.workspace == "prod" ? 1 : 0
        triggers = { k = "x" }
      }
  head:
    main.tf: |
      resource "null_resource" "c" {
        triggers = { k = "x" }
      }

input-renamed-with-its-call:
  why: What the module makes is the same.
  expect: [missing-moved]
  fix: []
  base:
    m/main.tf: |
      variable "name" {}
      resource "random_password" "this" {
        length = 20
      }
      resource "null_resource" "this" {
        triggers = { name = var.name }
      }
    main.tf: |
      module "a" {
        source = "./m"
        name   = "api"
      }
  head:
    main.tf: |
      module "b" {
        source = "./m"
        title  = "api"
      }
    m/main.tf: |
      variable "title" {}
      resource "random_password" "this" {
        length = 20
      }
      resource "null_resource" "this" {
        triggers = { name = var.title }
      }

twins-in-two-calls-told-apart-by-outputs:
  why: The users of the outputs tell the calls apart.
  expect: [missing-moved]
  fix: []
  base:
    m/main.tf: |
      resource "random_password" "this" {
        length = 20
      }
      output "id" {
        value = random_password.this.bcrypt_hash
      }
    main.tf: |
      module "one" {
        source = "./m"
      }
      module "two" {
        source = "./m"
      }
      resource "null_resource" "api" {
        triggers = { p = module.one.id }
      }
      resource "null_resource" "web" {
        triggers = { p = module.two.id }
      }
  head:
    main.tf: |
      module "red" {
        source = "./m"
      }
      module "blue" {
        source = "./m"
      }
      resource "null_resource" "api" {
        triggers = { p = module.blue.id }
      }
      resource "null_resource" "web" {
        triggers = { p = module.red.id }
      }

twins-with-misleading-names-and-renamed-users:
  why: References outweigh names.
  expect: [missing-moved]
  fix: []
  base:
    main.tf: |
      resource "random_id" "key_a" {
        byte_length = 8
      }
      resource "random_id" "key_b" {
        byte_length = 8
      }
      resource "null_resource" "p" {
        triggers = { key = random_id.key_a.hex, app = "api" }
      }
      resource "null_resource" "q" {
        triggers = { key = random_id.key_b.hex, app = "web" }
      }
  head:
    main.tf: |
      resource "random_id" "token_b" {
        byte_length = 8
      }
      resource "random_id" "token_a" {
        byte_length = 8
      }
      resource "null_resource" "x" {
        triggers = { key = random_id.token_b.hex, app = "api" }
      }
      resource "null_resource" "y" {
        triggers = { key = random_id.token_a.hex, app = "web" }
      }

passwords-of-two-calls-that-are-inlined:
  why: Their users say which password is whose.
  expect: [missing-moved]
  fix: []
  base:
    m/main.tf: |
      variable "name" {}
      resource "random_password" "this" {
        length = 20
      }
      resource "null_resource" "this" {
        triggers = { name = var.name, p = random_password.this.bcrypt_hash }
      }
    main.tf: |
      module "a" {
        source = "./m"
        name   = "api"
      }
      module "b" {
        source = "./m"
        name   = "web"
      }
  head:
    m/main.tf: null
    main.tf: |
      resource "random_password" "x" {
        length = 20
      }
      resource "random_password" "y" {
        length = 20
      }
      resource "null_resource" "api" {
        triggers = { name = "api", p = random_password.x.bcrypt_hash }
      }
      resource "null_resource" "web" {
        triggers = { name = "web", p = random_password.y.bcrypt_hash }
      }

call-renamed-while-a-default-is-written-out:
  why: The call passes what the module had by default.
  expect: [missing-moved]
  fix: []
  base:
    m/main.tf: |
      variable "size" {
        default = 20
      }
      resource "random_password" "this" {
        length = var.size
      }
    main.tf: |
      module "a" {
        source = "./m"
      }
  head:
    main.tf: |
      module "b" {
        source = "./m"
        size   = 20
      }

protected-call-renamed-and-an-input-dropped:
  why: The call drops an input that had its default value.
  expect: [missing-moved]
  fix: []
  base:
    m/main.tf: |
      variable "size" {
        default = 20
      }
      resource "random_password" "this" {
        length = var.size
        lifecycle {
          prevent_destroy = true
        }
      }
    main.tf: |
      module "a" {
        source = "./m"
        size   = 20
      }
  head:
    main.tf: |
      module "b" {
        source = "./m"
      }

chain-renamed-with-an-edit-in-the-middle:
  why: The last of three is known only through the edited one.
  expect: [missing-moved]
  mentions: [null_resource.y, null_resource.z]
  base:
    main.tf: |
      resource "random_pet" "a" {
        length = 2
      }
      resource "null_resource" "b" {
        triggers = { pet = random_pet.a.id, role = "dns", v = "v1" }
      }
      resource "null_resource" "c" {
        triggers = { dns = null_resource.b.id }
      }
  head:
    main.tf: |
      resource "random_pet" "x" {
        length = 2
      }
      resource "null_resource" "y" {
        triggers = { pet = random_pet.x.id, role = "dns", v = "v2" }
      }
      resource "null_resource" "z" {
        triggers = { dns = null_resource.y.id }
      }

two-calls-fold-into-for-each:
  why: Inputs tell which call becomes which key.
  expect: [missing-moved]
  fix: []
  base:
    m/main.tf: |
      variable "name" {}
      resource "random_password" "this" {
        length = 20
      }
      resource "null_resource" "this" {
        triggers = { name = var.name }
      }
    main.tf: |
      module "a" {
        source = "./m"
        name   = "api"
      }
      module "b" {
        source = "./m"
        name   = "web"
      }
  head:
    main.tf: |
      module "app" {
        source   = "./m"
        for_each = toset(["api", "web"])
        name     = each.key
      }

for-each-call-unfolds:
  why: Each key becomes a call.
  expect: [missing-moved]
  fix: []
  base:
    m/main.tf: |
      variable "name" {}
      resource "random_password" "this" {
        length = 20
      }
      resource "null_resource" "this" {
        triggers = { name = var.name }
      }
    main.tf: |
      module "app" {
        source   = "./m"
        for_each = toset(["api", "web"])
        name     = each.key
      }
  head:
    main.tf: |
      module "a" {
        source = "./m"
        name   = "api"
      }
      module "b" {
        source = "./m"
        name   = "web"
      }

call-goes-from-count-to-for-each-and-loses-one:
  why: Only the instance that is meant to go may go.
  expect: [missing-moved]
  fix: ['module.app[1].null_resource.this', 'module.app[1].random_password.this']
  base:
    m/main.tf: |
      variable "name" {}
      resource "random_password" "this" {
        length = 20
      }
      resource "null_resource" "this" {
        triggers = { name = var.name }
      }
    main.tf: |
      module "app" {
        source = "./m"
        count  = 3
        name   = ["a", "b", "c"][count.index]
      }
  head:
    main.tf: |
      module "app" {
        source   = "./m"
        for_each = toset(["a", "c"])
        name     = each.key
      }

call-replaced-by-another-tenant:
  why: One use of a module goes and another comes.
  expect: []
  base:
    m/main.tf: |
      variable "name" {}
      resource "random_password" "this" {
        length = 20
      }
      resource "null_resource" "this" {
        triggers = { name = var.name }
      }
    main.tf: |
      module "acme" {
        source = "./m"
        name   = "acme"
      }
  head:
    main.tf: |
      module "globex" {
        source = "./m"
        name   = "globex"
      }

module-inlined:
  why: The resources come up to the root.
  expect: [missing-moved]
  fix: []
  base:
    m/main.tf: |
      variable "name" {}
      resource "random_password" "this" {
        length = 20
      }
      resource "null_resource" "this" {
        triggers = { name = var.name }
      }
    main.tf: |
      module "a" {
        source = "./m"
        name   = "api"
      }
  head:
    main.tf: |
      resource "random_password" "api" {
        length = 20
      }
      resource "null_resource" "api" {
        triggers = { name = "api" }
      }
    m/main.tf: null

module-split-in-two:
  why: Each resource goes to a module of its own.
  expect: [missing-moved]
  fix: []
  base:
    m/main.tf: |
      variable "name" {}
      resource "random_password" "this" {
        length = 20
      }
      resource "null_resource" "this" {
        triggers = { name = var.name }
      }
    main.tf: |
      module "a" {
        source = "./m"
        name   = "api"
      }
  head:
    main.tf: |
      module "s" {
        source = "./s"
      }
      module "n" {
        source = "./n"
        name   = "api"
      }
    m/main.tf: null
    s/main.tf: |
      resource "random_password" "this" {
        length = 20
      }
    n/main.tf: |
      variable "name" {}
      resource "null_resource" "this" {
        triggers = { name = var.name }
      }

call-wrapped-in-a-repeated-call:
  why: Two calls go one level down and under for_each.
  expect: [missing-moved]
  fix: []
  base:
    m/main.tf: |
      variable "name" {}
      resource "random_password" "this" {
        length = 20
      }
      resource "null_resource" "this" {
        triggers = { name = var.name }
      }
    main.tf: |
      module "a" {
        source = "./m"
        name   = "api"
      }
      module "b" {
        source = "./m"
        name   = "web"
      }
  head:
    main.tf: |
      module "w" {
        source   = "./w"
        for_each = toset(["api", "web"])
        name     = each.key
      }
    w/main.tf: |
      variable "name" {}
      module "inner" {
        source = "../m"
        name   = var.name
      }

renamed-while-a-key-goes-and-one-comes:
  why: The shared key is kept.
  expect: [missing-moved]
  fix: ['null_resource.new["a"]']
  base:
    main.tf: |
      resource "null_resource" "old" {
        for_each = toset(["a", "b"])
        triggers = { k = each.key }
      }
  head:
    main.tf: |
      resource "null_resource" "new" {
        for_each = toset(["b", "c"])
        triggers = { k = each.key }
      }

renamed-and-gains-count:
  why: A move names the index.
  expect: [missing-moved]
  fix: []
  base:
    main.tf: |
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
  head:
    main.tf: |
      resource "null_resource" "main" {
        count    = 1
        triggers = { engine = "pg" }
      }

renamed-and-loses-count:
  why: A move names the index.
  expect: [missing-moved]
  fix: []
  base:
    main.tf: |
      resource "null_resource" "main" {
        count    = 1
        triggers = { engine = "pg" }
      }
  head:
    main.tf: |
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }

block-split-by-key:
  why: One key gets a block of its own and the other stays.
  expect: [missing-moved]
  fix: []
  base:
    main.tf: |
      resource "null_resource" "q" {
        for_each = toset(["a", "b"])
        triggers = { k = each.key }
      }
  head:
    main.tf: |
      resource "null_resource" "q" {
        for_each = toset(["a"])
        triggers = { k = each.key }
      }
      resource "null_resource" "b" {
        triggers = { k = "b" }
      }

single-joins-an-existing-for-each:
  why: A block becomes one more key.
  expect: [missing-moved]
  fix: []
  base:
    main.tf: |
      resource "null_resource" "q" {
        for_each = toset(["a"])
        triggers = { k = each.key }
      }
      resource "null_resource" "b" {
        triggers = { k = "b" }
      }
  head:
    main.tf: |
      resource "null_resource" "q" {
        for_each = toset(["a", "b"])
        triggers = { k = each.key }
      }

renamed-under-a-workspace-count:
  why: An unknown count does not hide a rename.
  expect: [missing-moved]
  fix: []
  static: false
  base:
    main.tf: |
      resource "random_password" "a" {
        length = 20
        count  = terraform.workspace == "default" ? 1 : 0
      }
  head:
    main.tf: |
      resource "random_password" "b" {
        length = 20
        count  = terraform.workspace == "default" ? 1 : 0
      }

call-gains-a-workspace-count:
  why: The call needs a move to its first index.
  expect: [missing-moved]
  fix: []
  static: false
  base:
    m/main.tf: |
      variable "name" {}
      resource "random_password" "this" {
        length = 20
      }
      resource "null_resource" "this" {
        triggers = { name = var.name }
      }
    main.tf: |
      module "a" {
        source = "./m"
        name   = "api"
      }
  head:
    main.tf: |
      module "a" {
        source = "./m"
        name   = "api"
        count  = terraform.workspace == "default" ? 1 : 0
      }

workspace-count-moves-into-a-local:
  why: The same condition gives the same instances.
  expect: []
  base:
    main.tf: |
      resource "random_password" "a" {
        length = 20
        count  = terraform.workspace == "default" ? 1 : 0
        lifecycle {
          prevent_destroy = true
        }
      }
  head:
    main.tf: |
      locals {
        on = terraform.workspace == "default"
      }
      resource "random_password" "a" {
        length = 20
        count  = local.on ? 1 : 0
        lifecycle {
          prevent_destroy = true
        }
      }

workspace-count-becomes-for-each:
  why: One conditional instance gets a key.
  expect: [missing-moved]
  fix: []
  static: false
  base:
    main.tf: |
      resource "random_password" "a" {
        length = 20
        count  = terraform.workspace == "default" ? 1 : 0
      }
  head:
    main.tf: |
      resource "random_password" "a" {
        length   = 20
        for_each = terraform.workspace == "default" ? toset(["main"]) : toset([])
      }

protected-block-loses-a-count-that-was-off:
  why: Nothing exists in a workspace where the count was zero.
  expect: []
  base:
    main.tf: |
      resource "random_password" "a" {
        length = 20
        count  = terraform.workspace == "prod" ? 1 : 0
        lifecycle {
          prevent_destroy = true
        }
      }
  head:
    main.tf: |
      resource "random_password" "a" {
        length = 20
        lifecycle {
          prevent_destroy = true
        }
      }

protected-block-gains-a-workspace-count:
  why: It stays wherever the condition holds.
  expect: []
  base:
    main.tf: |
      resource "random_password" "a" {
        length = 20
        lifecycle {
          prevent_destroy = true
        }
      }
  head:
    main.tf: |
      resource "random_password" "a" {
        length = 20
        count  = terraform.workspace == "default" ? 1 : 0
        lifecycle {
          prevent_destroy = true
        }
      }

renamed-with-keys-from-a-data-source:
  why: A move of the whole block needs no keys.
  expect: [missing-moved]
  fix: []
  static: false
  base:
    k.txt: a,b
    main.tf: |
      data "local_file" "k" {
        filename = "${path.module}/k.txt"
      }
      resource "null_resource" "a" {
        for_each = toset(split(",", data.local_file.k.content))
        triggers = { k = each.key }
      }
  head:
    main.tf: |
      data "local_file" "k" {
        filename = "${path.module}/k.txt"
      }
      resource "null_resource" "b" {
        for_each = toset(split(",", data.local_file.k.content))
        triggers = { k = each.key }
      }

extracted-with-keys-from-a-data-source:
  why: The keys now come through an input.
  expect: [missing-moved]
  fix: []
  static: false
  base:
    k.txt: a,b
    main.tf: |
      data "local_file" "k" {
        filename = "${path.module}/k.txt"
      }
      resource "null_resource" "a" {
        for_each = toset(split(",", data.local_file.k.content))
        triggers = { k = each.key }
      }
  head:
    main.tf: |
      data "local_file" "k" {
        filename = "${path.module}/k.txt"
      }
      module "m" {
        source = "./m"
        keys   = toset(split(",", data.local_file.k.content))
      }
    m/main.tf: |
      variable "keys" {
        type = set(string)
      }
      resource "null_resource" "this" {
        for_each = var.keys
        triggers = { k = each.key }
      }

unknown-keys-climb-to-the-call:
  why: for_each moves from the resource to a new call.
  expect: [missing-moved]
  static: false
  base:
    k.txt: a,b
    main.tf: |
      data "local_file" "k" {
        filename = "${path.module}/k.txt"
      }
      resource "null_resource" "a" {
        for_each = toset(split(",", data.local_file.k.content))
        triggers = { k = each.key }
      }
  head:
    main.tf: |
      data "local_file" "k" {
        filename = "${path.module}/k.txt"
      }
      module "m" {
        source   = "./m"
        for_each = toset(split(",", data.local_file.k.content))
        k        = each.key
      }
    m/main.tf: |
      variable "k" {}
      resource "null_resource" "this" {
        triggers = { k = var.k }
      }

unknown-keys-gain-a-prefix:
  why: Every key changes, whatever the data source gives.
  expect: []
  static: false
  base:
    k.txt: a,b
    main.tf: |
      data "local_file" "k" {
        filename = "${path.module}/k.txt"
      }
      resource "null_resource" "a" {
        for_each = { for k in split(",", data.local_file.k.content) : k => k }
        triggers = { k = each.value }
      }
  head:
    main.tf: |
      data "local_file" "k" {
        filename = "${path.module}/k.txt"
      }
      resource "null_resource" "a" {
        for_each = { for k in split(",", data.local_file.k.content) : "app-${k}" => k }
        triggers = { k = each.value }
      }
  allow: [missing-moved]

renamed-with-provisioner-and-depends-on:
  why: Meta-arguments do not hide a rename.
  expect: [missing-moved]
  fix: []
  base:
    main.tf: |
      resource "random_password" "p" {
        length = 20
      }
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
  head:
    main.tf: |
      resource "random_password" "p" {
        length = 20
      }
      resource "null_resource" "main" {
        depends_on = [random_password.p]
        triggers   = { engine = "pg" }
      }

renamed-from-hcl-into-json:
  why: The syntax of a file means nothing.
  expect: [missing-moved]
  fix: []
  base:
    main.tf: |
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
  head:
    main.tf: null
    main.tf.json: |
      {"resource": {"null_resource": {"main": {"triggers": {"engine": "pg"}}}}}

renamed-together-with-its-override:
  why: The override follows the name.
  expect: [missing-moved]
  at:
    missing-moved: main.tf:1
  fix: []
  base:
    main.tf: |
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
    override.tf: |
      resource "null_resource" "db" {
        triggers = { engine = "my" }
      }
  head:
    main.tf: |
      resource "null_resource" "main" {
        triggers = { engine = "pg" }
      }
    override.tf: |
      resource "null_resource" "main" {
        triggers = { engine = "my" }
      }

renamed-by-letter-case:
  why: Names are case-sensitive.
  expect: [missing-moved]
  fix: []
  base:
    main.tf: |
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
  head:
    main.tf: |
      resource "null_resource" "DB" {
        triggers = { engine = "pg" }
      }

two-renamed-and-one-moved:
  why: The forgotten one refers to the moved one.
  expect: [missing-moved]
  fix: []
  base:
    main.tf: |
      resource "random_password" "a" {
        length = 20
      }
      resource "null_resource" "u" {
        triggers = { p = random_password.a.id }
      }
  head:
    main.tf: |
      resource "random_password" "b" {
        length = 20
      }
      moved {
        from = random_password.a
        to   = random_password.b
      }
      resource "null_resource" "v" {
        triggers = { p = random_password.b.id }
      }

call-moved-and-a-key-inside-respelled:
  why: The cure must agree with the move of the call.
  expect: [missing-moved]
  fix: []
  base:
    m/main.tf: |
      variable "k" {}
      resource "null_resource" "t" {
        for_each = var.k
        triggers = { v = each.value }
      }
    main.tf: |
      module "a" {
        source = "./m"
        k      = { x = "1" }
      }
  head:
    main.tf: |
      module "b" {
        source = "./m"
        k      = { y = "1" }
      }
      moved {
        from = module.a
        to   = module.b
      }

call-renamed-and-a-resource-leaves-it:
  why: Two moves that must agree.
  expect: [missing-moved]
  fix: []
  base:
    m/main.tf: |
      variable "name" {}
      resource "random_password" "this" {
        length = 20
      }
      resource "null_resource" "this" {
        triggers = { name = var.name }
      }
    main.tf: |
      module "a" {
        source = "./m"
        name   = "api"
      }
  head:
    m/main.tf: |
      variable "name" {}
      resource "null_resource" "this" {
        triggers = { name = var.name }
      }
    main.tf: |
      module "b" {
        source = "./m"
        name   = "api"
      }
      resource "random_password" "api" {
        length = 20
      }

moved-block-written-backwards:
  why: The ends are swapped.
  expect: [invalid-moved]
  allow: [missing-moved]
  base:
    main.tf: |
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
  head:
    main.tf: |
      resource "null_resource" "main" {
        triggers = { engine = "pg" }
      }
      moved {
        from = null_resource.main
        to   = null_resource.db
      }

rename-undone-and-its-moved-block-deleted:
  why: A revert needs a move back.
  expect: [missing-moved]
  fix: []
  base:
    main.tf: |
      resource "null_resource" "main" {
        triggers = { engine = "pg" }
      }
      moved {
        from = null_resource.db
        to   = null_resource.main
      }
  head:
    main.tf: |
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }

resource-extracted-into-a-module-with-two-callers:
  why: Only one caller had it before.
  expect: [missing-moved]
  fix: []
  base:
    m/main.tf: |
      variable "name" {}
      resource "null_resource" "this" {
        triggers = { name = var.name }
      }
    main.tf: |
      module "a" {
        source = "./m"
        name   = "api"
      }
      module "b" {
        source = "./m"
        name   = "web"
      }
      resource "null_resource" "log" {
        triggers = { log = "web" }
      }
  head:
    m/main.tf: |
      variable "name" {}
      resource "null_resource" "this" {
        triggers = { name = var.name }
      }
      resource "null_resource" "log" {
        triggers = { log = var.name }
      }
    main.tf: |
      module "a" {
        source = "./m"
        name   = "api"
      }
      module "b" {
        source = "./m"
        name   = "web"
      }

null-resource-becomes-terraform-data:
  why: A known successor.
  expect: [missing-moved]
  fix: []
  base:
    main.tf: |
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
  head:
    main.tf: |
      resource "terraform_data" "db" {
        triggers_replace = { engine = "pg" }
      }

protected-twin-deleted-and-two-arrive:
  why: A tie must not block.
  expect: [missing-moved]
  base:
    main.tf: |
      resource "random_password" "a" {
        length = 20
        lifecycle {
          prevent_destroy = true
        }
      }
  head:
    main.tf: |
      resource "random_password" "x" {
        length = 20
        lifecycle {
          prevent_destroy = true
        }
      }
      resource "random_password" "y" {
        length = 20
        lifecycle {
          prevent_destroy = true
        }
      }

protected-key-respelled:
  why: One cause gives one finding, and the cure saves it.
  expect: [resource-protected]
  allow: [missing-moved]
  fix: []
  base:
    main.tf: |
      resource "null_resource" "q" {
        for_each = { a = "1" }
        triggers = { v = each.value }
        lifecycle {
          prevent_destroy = true
        }
      }
  head:
    main.tf: |
      resource "null_resource" "q" {
        for_each = { b = "1" }
        triggers = { v = each.value }
        lifecycle {
          prevent_destroy = true
        }
      }

alias-and-its-resource-renamed-together:
  why: One move cures both.
  expect: [provider-orphaned]
  allow: [missing-moved]
  fix: []
  base:
    main.tf: |
      provider "tls" {
        alias = "a"
        proxy {
          url = "http://a"
        }
      }
      resource "tls_private_key" "a" {
        provider  = tls.a
        algorithm = "ED25519"
      }
  head:
    main.tf: |
      provider "tls" {
        alias = "b"
        proxy {
          url = "http://a"
        }
      }
      resource "tls_private_key" "b" {
        provider  = tls.b
        algorithm = "ED25519"
      }

new-move-to-a-key-that-the-tfvars-lack:
  why: The move ends at a key that the root does not have.
  expect: []
  allow: [missing-moved, invalid-moved]
  base:
    terraform.tfvars: |
      k = ["a"]
    main.tf: |
      variable "k" {}
      resource "null_resource" "q" {
        count    = length(var.k)
        triggers = { k = var.k[count.index] }
      }
  head:
    main.tf: |
      variable "k" {}
      resource "null_resource" "q" {
        for_each = toset(var.k)
        triggers = { k = each.key }
      }
      moved {
        from = null_resource.q[0]
        to   = null_resource.q["b"]
      }

moved-whole-block-to-for-each:
  why: A move without keys leaves the index as it is.
  expect: [missing-moved]
  allow: [invalid-moved]
  fix: []
  base:
    main.tf: |
      resource "null_resource" "a" {
        count    = 1
        triggers = { k = "x" }
      }
  head:
    main.tf: |
      resource "null_resource" "b" {
        for_each = toset(["x"])
        triggers = { k = "x" }
      }
      moved {
        from = null_resource.a
        to   = null_resource.b
      }

aws-subnet-with-another-range:
  why: A subnet is its range.
  expect: []
  base:
    main.tf: |
      provider "aws" {
        region = "eu-west-1"
      }
      resource "aws_vpc" "v" {
        cidr_block = "10.0.0.0/16"
      }
      resource "aws_subnet" "batch" {
        vpc_id            = aws_vpc.v.id
        availability_zone = "eu-west-1a"
        cidr_block        = "10.0.1.0/24"
      }
  head:
    main.tf: |
      provider "aws" {
        region = "eu-west-1"
      }
      resource "aws_vpc" "v" {
        cidr_block = "10.0.0.0/16"
      }
      resource "aws_subnet" "cache" {
        vpc_id            = aws_vpc.v.id
        availability_zone = "eu-west-1a"
        cidr_block        = "10.0.7.0/24"
      }

unknown-count-becomes-for-each-with-its-moves:
  why: The author has written every move.
  expect: []
  base:
    k.txt: a,b
    main.tf: |
      data "local_file" "k" {
        filename = "${path.module}/k.txt"
      }
      resource "null_resource" "q" {
        count    = length(split(",", data.local_file.k.content))
        triggers = { k = split(",", data.local_file.k.content)[count.index] }
        lifecycle {
          prevent_destroy = true
        }
      }
  head:
    main.tf: |
      data "local_file" "k" {
        filename = "${path.module}/k.txt"
      }
      resource "null_resource" "q" {
        for_each = toset(split(",", data.local_file.k.content))
        triggers = { k = each.key }
        lifecycle {
          prevent_destroy = true
        }
      }
      moved {
        from = null_resource.q[0]
        to   = null_resource.q["a"]
      }
      moved {
        from = null_resource.q[1]
        to   = null_resource.q["b"]
      }

unknown-count-becomes-for-each-without-moves:
  why: Every instance goes, whatever the keys.
  expect: [resource-protected]
  allow: [missing-moved]
  static: false
  base:
    k.txt: a,b
    main.tf: |
      data "local_file" "k" {
        filename = "${path.module}/k.txt"
      }
      resource "null_resource" "q" {
        count    = length(split(",", data.local_file.k.content))
        triggers = { k = split(",", data.local_file.k.content)[count.index] }
        lifecycle {
          prevent_destroy = true
        }
      }
  head:
    main.tf: |
      data "local_file" "k" {
        filename = "${path.module}/k.txt"
      }
      resource "null_resource" "q" {
        for_each = toset(split(",", data.local_file.k.content))
        triggers = { k = each.key }
        lifecycle {
          prevent_destroy = true
        }
      }

unknown-keys-split-into-blocks-with-their-moves:
  why: The author has written every move.
  expect: [safeguard-removed]
  base:
    k.txt: a,b
    main.tf: |
      data "local_file" "k" {
        filename = "${path.module}/k.txt"
      }
      resource "null_resource" "q" {
        for_each = toset(split(",", data.local_file.k.content))
        triggers = { k = each.key }
        lifecycle {
          prevent_destroy = true
        }
      }
  head:
    main.tf: |
      resource "null_resource" "a" {
        triggers = { k = "a" }
      }
      resource "null_resource" "b" {
        triggers = { k = "b" }
      }
      moved {
        from = null_resource.q["a"]
        to   = null_resource.a
      }
      moved {
        from = null_resource.q["b"]
        to   = null_resource.b
      }

unknown-keys-climb-with-their-moves:
  why: The author has written every move.
  expect: [safeguard-removed]
  base:
    k.txt: a,b
    main.tf: |
      data "local_file" "k" {
        filename = "${path.module}/k.txt"
      }
      resource "null_resource" "q" {
        for_each = toset(split(",", data.local_file.k.content))
        triggers = { k = each.key }
        lifecycle {
          prevent_destroy = true
        }
      }
  head:
    main.tf: |
      data "local_file" "k" {
        filename = "${path.module}/k.txt"
      }
      module "m" {
        source   = "./m"
        for_each = toset(split(",", data.local_file.k.content))
        k        = each.key
      }
      moved {
        from = null_resource.q["a"]
        to   = module.m["a"].null_resource.this
      }
      moved {
        from = null_resource.q["b"]
        to   = module.m["b"].null_resource.this
      }
    m/main.tf: |
      variable "k" {}
      resource "null_resource" "this" {
        triggers = { k = var.k }
      }

call-with-an-unknown-count-becomes-single:
  why: Its first instance needs a move.
  expect: [missing-moved]
  fix: []
  static: false
  base:
    m/main.tf: |
      variable "name" {}
      resource "random_password" "this" {
        length = 20
      }
      resource "null_resource" "this" {
        triggers = { name = var.name }
      }
    main.tf: |
      module "a" {
        source = "./m"
        name   = "api"
        count  = terraform.workspace == "default" ? 1 : 0
      }
  head:
    main.tf: |
      module "a" {
        source = "./m"
        name   = "api"
      }

protected-block-under-a-workspace-switch-is-moved-out:
  why: The instance that the condition gave has its move.
  expect: []
  base:
    main.tf: |
      resource "random_password" "a" {
        length = 20
        count  = terraform.workspace == "default" ? 2 : 1
        lifecycle {
          prevent_destroy = true
        }
      }
  head:
    main.tf: |
      resource "random_password" "a" {
        length = 20
        count  = 1
        lifecycle {
          prevent_destroy = true
        }
      }
      resource "random_password" "b" {
        length = 20
        count  = terraform.workspace == "default" ? 1 : 0
        lifecycle {
          prevent_destroy = true
        }
      }
      moved {
        from = random_password.a[1]
        to   = random_password.b[0]
      }

old-name-reused-by-a-new-resource:
  why: The old object lives on under the new name, and Terraform replaces it.
  expect: []
  allow: [missing-moved]
  base:
    main.tf: |
      resource "null_resource" "db" {
        triggers = { engine = "pg", size = "l" }
      }
  head:
    main.tf: |
      resource "null_resource" "db" {
        triggers = { engine = "redis" }
      }
      resource "null_resource" "pg" {
        triggers = { engine = "pg", size = "l" }
      }

renamed-to-the-target-of-an-import:
  why: The import does not save the old address.
  expect: [missing-moved]
  base:
    main.tf: |
      resource "random_integer" "a" {
        min = 1
        max = 9
      }
  head:
    main.tf: |
      resource "random_integer" "b" {
        min = 1
        max = 9
      }
      import {
        to = random_integer.b
        id = "3,1,9"
      }

renamed-with-an-edit-to-an-ignored-argument:
  why: Most arguments agree.
  expect: [missing-moved]
  fix: []
  base:
    main.tf: |
      resource "random_password" "a" {
        length  = 20
        special = false
        upper   = true
      }
  head:
    main.tf: |
      resource "random_password" "b" {
        length    = 20
        special   = false
        upper     = true
        min_lower = 0
      }

key-with-quotes-respelled:
  why: The cure escapes its keys.
  expect: [missing-moved]
  fix: []
  base:
    main.tf: |
      resource "null_resource" "q" {
        for_each = { "a\"$${x}" = "1" }
        triggers = { v = each.value }
      }
  head:
    main.tf: |
      resource "null_resource" "q" {
        for_each = { "é %%{b}" = "1" }
        triggers = { v = each.value }
      }

one-line-block-renamed-in-a-file-without-a-last-newline:
  why: The cure still parses.
  expect: [missing-moved]
  fix: []
  base:
    main.tf: resource "random_pet" "a" { length = 3 }
  head:
    main.tf: resource "random_pet" "b" { length = 3 }

nested-calls-renamed-at-three-levels:
  why: Each level gets its own move.
  expect: [missing-moved]
  fix: []
  base:
    main.tf: |
      module "a" {
        source = "./x"
      }
    x/main.tf: |
      module "b" {
        source = "../y"
      }
    y/main.tf: |
      module "c" {
        source = "../z"
      }
    z/main.tf: |
      resource "random_password" "d" {
        length = 20
      }
  head:
    main.tf: |
      module "a2" {
        source = "./x"
      }
    x/main.tf: |
      module "b2" {
        source = "../y"
      }
    y/main.tf: |
      module "c2" {
        source = "../z"
      }
    z/main.tf: |
      resource "random_password" "d2" {
        length = 20
      }

rename-in-a-module-whose-call-gains-for-each:
  why: Both moves are needed.
  expect: [missing-moved]
  fix: []
  base:
    m/main.tf: |
      variable "name" {}
      resource "random_password" "this" {
        length = 20
      }
      resource "null_resource" "this" {
        triggers = { name = var.name }
      }
    main.tf: |
      module "a" {
        source = "./m"
        name   = "api"
      }
  head:
    main.tf: |
      module "a" {
        source   = "./m"
        for_each = toset(["api", "web"])
        name     = each.key
      }
    m/main.tf: |
      variable "name" {}
      resource "random_password" "admin" {
        length = 20
      }
      resource "null_resource" "this" {
        triggers = { name = var.name }
      }

resource-moves-between-sibling-calls:
  why: The move belongs to their caller.
  expect: [missing-moved]
  fix: []
  base:
    main.tf: |
      module "w" {
        source = "./w"
      }
    w/main.tf: |
      module "a" {
        source = "../a"
      }
      module "b" {
        source = "../b"
      }
    a/main.tf: |
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
      resource "random_password" "p" {
        length = 20
      }
    b/main.tf: |
      resource "random_pet" "p" {}
  head:
    a/main.tf: |
      resource "null_resource" "db" {
        triggers = { engine = "pg" }
      }
    b/main.tf: |
      resource "random_pet" "p" {}
      resource "random_password" "p" {
        length = 20
      }

call-renamed-and-given-more-inputs:
  why: The resources inside are equal.
  expect: [missing-moved]
  fix: []
  base:
    m/main.tf: |
      variable "name" {}
      variable "a" {
        default = 1
      }
      variable "b" {
        default = 1
      }
      variable "c" {
        default = 1
      }
      resource "random_password" "this" {
        length = 20
      }
      resource "null_resource" "this" {
        triggers = { name = var.name }
      }
    main.tf: |
      module "a" {
        source = "./m"
        name   = "api"
      }
  head:
    main.tf: |
      module "b" {
        source = "./m"
        name   = "api"
        a      = 1
        b      = 1
        c      = 1
      }

key-renamed-in-a-table-of-workspaces:
  why: The keys of each row are known, though the row is not.
  expect: [missing-moved]
  fix: []
  static: false
  base:
    main.tf: |
      locals {
        environments = {
          default = { users = { ann = 20, bob = 24 }, size = 1 }
          staging = { users = { ann = 20 }, size = 2 }
        }
      }
      resource "random_password" "user" {
        for_each = local.environments[terraform.workspace].users
        length   = each.value
      }
  head:
    main.tf: |
      locals {
        environments = {
          default = { users = { ann = 20, robert = 24 }, size = 1 }
          staging = { users = { ann = 20 }, size = 3 }
        }
      }
      resource "random_password" "user" {
        for_each = local.environments[terraform.workspace].users
        length   = each.value
      }

row-of-a-table-takes-optional-defaults:
  why: A row that is chosen by the workspace is converted to the variable's type like any other value.
  expect: [resource-protected]
  static: false
  base:
    m/main.tf: |
      variable "settings" {
        type = object({ names = optional(set(string), ["a", "b"]) })
      }
      resource "null_resource" "n" {
        for_each = var.settings.names
        triggers = { name = each.key }
        lifecycle {
          prevent_destroy = true
        }
      }
    main.tf: |
      module "m" {
        source   = "./m"
        settings = { default = {}, staging = { names = ["a"] } }[terraform.workspace]
      }
  head:
    main.tf: |
      module "m" {
        source   = "./m"
        settings = { default = { names = ["a"] }, staging = { names = ["a"] } }[terraform.workspace]
      }
