# What Terraform accepts and rejects in moved blocks, and how they meet its implied moves.

moved-onto-itself:
  why: Source and target are the same address.
  expect: [invalid-moved]
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    moved.tf: |
      moved {
        from = null_resource.db
        to   = null_resource.db
      }

moved-resource-to-module:
  why: Both ends must be resources, or both modules.
  expect: [invalid-moved]
  allow: [missing-moved]
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      module "app" { source = "./app" }
      moved {
        from = null_resource.db
        to   = module.app
      }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }

moved-data-to-managed:
  why: A data source cannot become a managed resource.
  expect: [invalid-moved]
  base:
    main.tf: |
      data "null_data_source" "db" {}
  head:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
      moved {
        from = data.null_data_source.db
        to   = null_resource.db
      }

moved-between-data-sources:
  why: A moved block between data sources is needless, and accepted.
  expect: []
  base:
    main.tf: |
      data "null_data_source" "a" {}
  head:
    main.tf: |
      data "null_data_source" "b" {}
      moved {
        from = data.null_data_source.a
        to   = data.null_data_source.b
      }

moved-to-a-type-that-cannot-take-it:
  why: null_resource does not accept the state of another type.
  expect: [invalid-moved]
  base:
    main.tf: |
      resource "random_pet" "db" { length = 2 }
  head:
    main.tf: |
      resource "null_resource" "db" {}
      moved {
        from = random_pet.db
        to   = null_resource.db
      }

moved-with-a-computed-key:
  why: An address in a moved block must be static.
  expect: [invalid-moved]
  allow: [missing-moved, invalid-config]
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      locals { key = "a" }
      resource "null_resource" "db" {
        for_each = toset(["a"])
        triggers = { engine = "postgres" }
      }
      moved {
        from = null_resource.db
        to   = null_resource.db[local.key]
      }

moved-without-a-target:
  why: The to argument is required.
  expect: [invalid-moved]
  allow: [missing-moved, invalid-config]
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      resource "null_resource" "main" { triggers = { engine = "postgres" } }
      moved { from = null_resource.db }

moved-with-quoted-addresses:
  why: Addresses in quotes are strings, not references.
  expect: [invalid-moved]
  allow: [missing-moved, invalid-config]
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      resource "null_resource" "main" { triggers = { engine = "postgres" } }
      moved {
        from = "null_resource.db"
        to   = "null_resource.main"
      }

moved-block-repeated:
  why: The same move twice is no ambiguity.
  expect: []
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
      moved {
        from = null_resource.db
        to   = null_resource.main
      }

moved-from-two-places:
  why: Two sources for one target are ambiguous, even if neither is in the state.
  expect: [invalid-moved]
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    moved.tf: |
      moved {
        from = null_resource.a
        to   = null_resource.db
      }
      moved {
        from = null_resource.b
        to   = null_resource.db
      }

moved-whole-block-to-one-key:
  why: With a key on one side, the other side means the instance without a key, which a counted block lacks.
  expect: [missing-moved]
  allow: [invalid-moved]
  base:
    main.tf: |
      resource "null_resource" "db" {
        count = 1
        triggers = { engine = "postgres" }
      }
  head:
    main.tf: |
      resource "null_resource" "main" {
        for_each = toset(["a"])
        triggers = { engine = "postgres" }
      }
      moved {
        from = null_resource.db
        to   = null_resource.main["a"]
      }

moved-one-key-to-a-counted-block:
  why: The instance lands without a key in a block that has count.
  expect: [invalid-moved]
  allow: [missing-moved]
  base:
    main.tf: |
      resource "null_resource" "db" {
        for_each = toset(["a"])
        triggers = { engine = "postgres" }
      }
  head:
    main.tf: |
      resource "null_resource" "main" {
        count = 1
        triggers = { engine = "postgres" }
      }
      moved {
        from = null_resource.db["a"]
        to   = null_resource.main
      }

moved-whole-block-that-gains-count:
  why: A resource renamed by a moved block gets no implied move to index 0.
  expect: [missing-moved]
  allow: [invalid-moved]
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      resource "null_resource" "main" {
        count = 1
        triggers = { engine = "postgres" }
      }
      moved {
        from = null_resource.db
        to   = null_resource.main
      }

moved-whole-block-that-loses-count:
  why: A resource renamed by a moved block gets no implied move from index 0.
  expect: [missing-moved]
  allow: [invalid-moved]
  base:
    main.tf: |
      resource "null_resource" "db" {
        count = 1
        triggers = { engine = "postgres" }
      }
  head:
    main.tf: |
      resource "null_resource" "main" { triggers = { engine = "postgres" } }
      moved {
        from = null_resource.db
        to   = null_resource.main
      }

moved-key-out-of-a-block-that-stays:
  why: One key leaves a block that is still declared.
  expect: []
  base:
    main.tf: |
      resource "null_resource" "db" {
        for_each = toset(["a", "b"])
        triggers = { engine = "postgres" }
      }
  head:
    main.tf: |
      resource "null_resource" "db" {
        for_each = toset(["a"])
        triggers = { engine = "postgres" }
      }
      resource "null_resource" "solo" { triggers = { engine = "postgres" } }
      moved {
        from = null_resource.db["b"]
        to   = null_resource.solo
      }

moved-key-still-in-for-each:
  why: The source key is still produced.
  expect: [invalid-moved]
  base:
    main.tf: |
      resource "null_resource" "db" {
        for_each = toset(["a", "b"])
        triggers = { engine = "postgres" }
      }
  head:
    main.tf: |
      resource "null_resource" "db" {
        for_each = toset(["a", "b"])
        triggers = { engine = "postgres" }
      }
      resource "null_resource" "solo" { triggers = { engine = "postgres" } }
      moved {
        from = null_resource.db["b"]
        to   = null_resource.solo
      }

moved-from-a-block-with-count-zero:
  why: A whole block cannot be moved while it is declared, even with no instances.
  expect: [invalid-moved]
  allow: [missing-moved]
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      resource "null_resource" "db" {
        count = 0
        triggers = { engine = "postgres" }
      }
      resource "null_resource" "main" { triggers = { engine = "postgres" } }
      moved {
        from = null_resource.db
        to   = null_resource.main
      }

moved-from-a-call-with-count-zero:
  why: The same for a module call.
  expect: [invalid-moved]
  allow: [missing-moved]
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      module "app" {
        source = "./app"
        count = 0
      }
      module "web" { source = "./app" }
      moved {
        from = module.app
        to   = module.web
      }

moved-indexes-shift-down:
  why: An index past the new count may be a source.
  expect: []
  base:
    main.tf: |
      resource "null_resource" "db" { count = 3 }
  head:
    main.tf: |
      resource "null_resource" "db" { count = 2 }
      resource "null_resource" "last" {}
      moved {
        from = null_resource.db[2]
        to   = null_resource.last
      }

moved-keys-swapped:
  why: Each key is still declared, so neither can be a source.
  expect: [invalid-moved]
  base:
    main.tf: |
      resource "null_resource" "db" {
        for_each = toset(["a", "b"])
        triggers = { engine = "postgres" }
      }
  head:
    moved.tf: |
      moved {
        from = null_resource.db["a"]
        to   = null_resource.db["b"]
      }
      moved {
        from = null_resource.db["b"]
        to   = null_resource.db["a"]
      }

moved-onto-an-address-in-the-state:
  why: The target is taken, so Terraform warns, moves nothing and destroys the source.
  expect: [invalid-moved]
  allow: [missing-moved]
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
      resource "null_resource" "main" {}
  head:
    main.tf: |
      resource "null_resource" "main" {}
      moved {
        from = null_resource.db
        to   = null_resource.main
      }

moved-block-onto-a-block-with-other-keys:
  why: A whole-block move is refused if the target block has any instance in the state.
  expect: [invalid-moved]
  allow: [missing-moved]
  base:
    main.tf: |
      resource "null_resource" "db" {
        for_each = toset(["a"])
        triggers = { engine = "postgres" }
      }
      resource "null_resource" "main" {
        for_each = toset(["b"])
        triggers = { engine = "postgres" }
      }
  head:
    main.tf: |
      resource "null_resource" "main" {
        for_each = toset(["a", "b"])
        triggers = { engine = "postgres" }
      }
      moved {
        from = null_resource.db
        to   = null_resource.main
      }

moved-call-onto-a-call-in-the-state:
  why: The target module instance is taken, so nothing of the source moves.
  expect: [invalid-moved]
  allow: [missing-moved]
  base:
    main.tf: |
      module "app" { source = "./app" }
      module "web" { source = "./web" }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
    web/main.tf: |
      resource "null_resource" "site" {}
  head:
    main.tf: |
      module "web" { source = "./web" }
      moved {
        from = module.app
        to   = module.web
      }
    web/main.tf: |
      resource "null_resource" "site" {}
      resource "null_resource" "db" { triggers = { engine = "postgres" } }

moved-chain-with-both-links-in-the-state:
  why: In a chain the first link runs first, finds its target taken and is skipped.
  expect: [invalid-moved]
  allow: [missing-moved]
  base:
    main.tf: |
      resource "null_resource" "a" { triggers = { n = "a" } }
      resource "null_resource" "b" { triggers = { n = "b" } }
  head:
    main.tf: |
      resource "null_resource" "c" { triggers = { n = "b" } }
      moved {
        from = null_resource.b
        to   = null_resource.c
      }
      moved {
        from = null_resource.a
        to   = null_resource.b
      }

moved-string-key-for-a-number:
  why: The key "0" is not the index 0.
  expect: [missing-moved]
  allow: [invalid-moved]
  base:
    main.tf: |
      resource "null_resource" "db" {
        count = 1
        triggers = { engine = "postgres" }
      }
  head:
    main.tf: |
      resource "null_resource" "db" {
        for_each = toset(["a"])
        triggers = { engine = "postgres" }
      }
      moved {
        from = null_resource.db["0"]
        to   = null_resource.db["a"]
      }

moved-to-a-key-that-is-not-produced:
  why: The block exists and the key does not, so the instance is moved and destroyed.
  expect: [invalid-moved]
  allow: [missing-moved]
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      resource "null_resource" "db" {
        for_each = toset(["a"])
        triggers = { engine = "postgres" }
      }
      moved {
        from = null_resource.db
        to   = null_resource.db["b"]
      }

implied-move-gives-way-to-an-explicit-one:
  why: The lone instance goes to index 1, and index 0 is new.
  expect: []
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      resource "null_resource" "db" {
        count = 2
        triggers = { engine = "postgres" }
      }
      moved {
        from = null_resource.db
        to   = null_resource.db[1]
      }

implied-move-after-an-old-rename:
  why: A moved block from long ago names the resource, which switches off its implied move to index 0.
  expect: [missing-moved]
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
      moved {
        from = null_resource.old
        to   = null_resource.db
      }
  head:
    main.tf: |
      resource "null_resource" "db" {
        count = 1
        triggers = { engine = "postgres" }
      }
      moved {
        from = null_resource.old
        to   = null_resource.db
      }

implied-move-beside-a-move-of-another-index:
  why: A moved block for index 1 switches off the implied move of index 0.
  expect: [missing-moved]
  base:
    main.tf: |
      resource "null_resource" "db" {
        count = 2
        triggers = { engine = "postgres" }
      }
  head:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
      resource "null_resource" "replica" { triggers = { engine = "postgres" } }
      moved {
        from = null_resource.db[1]
        to   = null_resource.replica
      }

implied-move-inside-a-moved-module:
  why: Implied moves go by the state's old address, so a resource that takes count in a renamed call gets none.
  expect: [missing-moved]
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      module "web" { source = "./app" }
      moved {
        from = module.app
        to   = module.web
      }
    app/main.tf: |
      resource "null_resource" "db" {
        count = 1
        triggers = { engine = "postgres" }
      }

implied-move-to-count-zero:
  why: The instance is moved to index 0 and destroyed under that address.
  expect: []
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      resource "null_resource" "db" {
        count = 0
        triggers = { engine = "postgres" }
      }

implied-move-when-count-becomes-for-each:
  why: Index 0 of a block that now has for_each is destroyed.
  expect: [missing-moved]
  fix: []
  base:
    main.tf: |
      resource "null_resource" "db" {
        count = 1
        triggers = { engine = "postgres" }
      }
  head:
    main.tf: |
      resource "null_resource" "db" {
        for_each = toset(["a"])
        triggers = { engine = "postgres" }
      }

no-implied-move-from-for-each:
  why: Dropping for_each moves nothing.
  expect: [missing-moved]
  fix: []
  base:
    main.tf: |
      resource "null_resource" "db" {
        for_each = toset(["a"])
        triggers = { engine = "postgres" }
      }
  head:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }

module-loses-count:
  why: Unlike a resource, a call does not move back from index 0.
  expect: [missing-moved]
  fix: []
  base:
    main.tf: |
      module "app" {
        source = "./app"
        count = 1
      }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      module "app" { source = "./app" }

moved-call-into-its-own-wrapper:
  why: module.app is still declared, so it cannot become module.app.module.inner.
  expect: [invalid-moved]
  allow: [missing-moved]
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      module "app" { source = "./wrap" }
      moved {
        from = module.app
        to   = module.app.module.inner
      }
    wrap/main.tf: |
      module "inner" { source = "../app" }

moved-cycle-across-modules:
  why: The caller moves a resource back to where the module moves it from.
  expect: [invalid-moved]
  allow: [missing-moved]
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    moved.tf: |
      moved {
        from = module.app.null_resource.main
        to   = module.app.null_resource.db
      }
    app/main.tf: |
      resource "null_resource" "main" { triggers = { engine = "postgres" } }
      moved {
        from = null_resource.db
        to   = null_resource.main
      }

moved-key-then-whole-block-by-way-of-a-third:
  why: A chain that leaves a block by one key and returns to it whole counts as a cycle.
  expect: [invalid-moved]
  allow: [missing-moved]
  base:
    main.tf: |
      resource "null_resource" "db" {
        for_each = toset(["a"])
        triggers = { engine = "postgres" }
      }
  head:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
      moved {
        from = null_resource.db["a"]
        to   = null_resource.tmp
      }
      moved {
        from = null_resource.tmp
        to   = null_resource.db
      }

moved-out-of-a-call-that-is-renamed:
  why: One resource leaves by the call's old name while the call is renamed.
  expect: []
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
      resource "null_resource" "web" {}
  head:
    main.tf: |
      module "web" { source = "./app" }
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
      moved {
        from = module.app
        to   = module.web
      }
      moved {
        from = module.app.null_resource.db
        to   = null_resource.db
      }
    app/main.tf: |
      resource "null_resource" "web" {}

moved-out-of-a-call-by-its-new-name:
  why: One resource leaves by the call's new name.
  expect: []
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
      resource "null_resource" "web" {}
  head:
    main.tf: |
      module "web" { source = "./app" }
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
      moved {
        from = module.app
        to   = module.web
      }
      moved {
        from = module.web.null_resource.db
        to   = null_resource.db
      }
    app/main.tf: |
      resource "null_resource" "web" {}

moved-through-a-call-without-its-key:
  why: In a moved block, a call without a key is its keyless instance and not all of them.
  expect: [missing-moved]
  allow: [invalid-moved]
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
      moved {
        from = module.app.null_resource.db
        to   = module.app.null_resource.main
      }
    app/main.tf: |
      resource "null_resource" "main" { triggers = { engine = "postgres" } }

moved-in-a-module-whose-instance-goes:
  why: The module's moved block also applies in an instance that is leaving.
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
    main.tf: |
      module "app" {
        source = "./app"
        for_each = toset(["a"])
      }
    app/main.tf: |
      resource "null_resource" "main" { triggers = { engine = "postgres" } }
      moved {
        from = null_resource.db
        to   = null_resource.main
      }

bad-moved-in-a-module-with-no-instances:
  why: Moves are checked for each module instance, and there is none.
  expect: []
  allow: [invalid-moved]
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
      resource "null_resource" "main" { triggers = { engine = "postgres" } }
      moved {
        from = null_resource.db
        to   = null_resource.main
      }

moved-into-a-registry-module:
  why: A move may reach into a module from a registry.
  expect: []
  registry:
    acme/db/null@1.0.0:
      main.tf: |
        resource "null_resource" "db" { triggers = { engine = "postgres" } }
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      module "app" {
        source = "acme/db/null"
        version = "1.0.0"
      }
      moved {
        from = null_resource.db
        to   = module.app.null_resource.db
      }

moved-source-declared-again:
  why: An old moved block forbids reusing the name that it moved from.
  expect: [invalid-moved]
  base:
    main.tf: |
      resource "null_resource" "main" { triggers = { engine = "postgres" } }
      moved {
        from = null_resource.db
        to   = null_resource.main
      }
  head:
    new.tf: |
      resource "null_resource" "db" {}

old-moved-target-deleted:
  why: The resource is deleted, and the moved block that once renamed it stays.
  expect: []
  base:
    main.tf: |
      resource "null_resource" "main" { triggers = { engine = "postgres" } }
      moved {
        from = null_resource.db
        to   = null_resource.main
      }
  head:
    main.tf: |
      moved {
        from = null_resource.db
        to   = null_resource.main
      }

renamed-again-after-an-old-move:
  why: The cure extends the chain, for a second block from the first name would be ambiguous.
  expect: [missing-moved]
  fix: []
  base:
    main.tf: |
      resource "null_resource" "main" { triggers = { engine = "postgres" } }
      moved {
        from = null_resource.db
        to   = null_resource.main
      }
  head:
    main.tf: |
      resource "null_resource" "primary" { triggers = { engine = "postgres" } }
      moved {
        from = null_resource.db
        to   = null_resource.main
      }

old-moved-block-repointed:
  why: The old block is edited instead of chained, so the current name has no move.
  expect: [missing-moved]
  allow: [invalid-moved]
  base:
    main.tf: |
      resource "null_resource" "main" { triggers = { engine = "postgres" } }
      moved {
        from = null_resource.db
        to   = null_resource.main
      }
  head:
    main.tf: |
      resource "null_resource" "primary" { triggers = { engine = "postgres" } }
      moved {
        from = null_resource.db
        to   = null_resource.primary
      }

published-module-drops-a-moved-block:
  why: Users who skip a release have not passed the move.
  expect: [moved-dropped]
  roots: [examples/simple]
  mentions: [null_resource.db]
  base:
    main.tf: |
      resource "null_resource" "main" { triggers = { engine = "postgres" } }
      output "id" { value = null_resource.main.id }
    moved.tf: |
      moved {
        from = null_resource.db
        to   = null_resource.main
      }
    examples/simple/main.tf: |
      module "db" { source = "../.." }
  head:
    moved.tf: null

published-module-refiles-a-moved-block:
  why: The block only changes its file.
  expect: []
  roots: [examples/simple]
  base:
    main.tf: |
      resource "null_resource" "main" { triggers = { engine = "postgres" } }
      output "id" { value = null_resource.main.id }
    moved.tf: |
      moved {
        from = null_resource.db
        to   = null_resource.main
      }
    examples/simple/main.tf: |
      module "db" { source = "../.." }
  head:
    moved.tf: null
    history.tf: |
      moved {
        from = null_resource.db
        to   = null_resource.main
      }

private-module-drops-a-moved-block:
  why: Its only caller is here and has applied the move.
  expect: []
  base:
    main.tf: |
      terraform {
        backend "local" {}
      }
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "main" { triggers = { engine = "postgres" } }
    app/moved.tf: |
      moved {
        from = null_resource.db
        to   = null_resource.main
      }
  head:
    app/moved.tf: null

implied-move-in-a-module-with-a-move-for-one-instance:
  why: A caller's move names the resource in one module instance; the other keeps its implied move.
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
      moved {
        from = module.app["a"].null_resource.db
        to   = module.app["a"].null_resource.db[0]
      }
    app/main.tf: |
      resource "null_resource" "db" {
        count = 1
        triggers = { engine = "postgres" }
      }

implied-move-in-a-module-instance-that-goes:
  why: The resource takes count while a module instance leaves.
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
    main.tf: |
      module "app" {
        source = "./app"
        for_each = toset(["a"])
      }
    app/main.tf: |
      resource "null_resource" "db" {
        count = 1
        triggers = { engine = "postgres" }
      }

implied-move-in-a-call-with-an-old-move:
  why: An old moved block names the call, not the resource that takes count.
  expect: []
  base:
    main.tf: |
      module "app" { source = "./app" }
      moved {
        from = module.old
        to   = module.app
      }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    app/main.tf: |
      resource "null_resource" "db" {
        count = 1
        triggers = { engine = "postgres" }
      }

tofu-implied-move-inside-a-call-that-gains-count:
  why: The call and its resource take count together.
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
    app/main.tf: |
      resource "null_resource" "db" {
        count = 1
        triggers = { engine = "postgres" }
      }

tofu-implied-move-of-a-call-with-an-old-move:
  why: An old moved block names the call, which now takes count.
  tool: tofu
  expect: [missing-moved]
  base:
    main.tofu: |
      module "app" { source = "./app" }
      moved {
        from = module.old
        to   = module.app
      }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tofu: |
      module "app" {
        source = "./app"
        count = 1
      }
      moved {
        from = module.old
        to   = module.app
      }

tofu-implied-move-of-a-call-with-a-move-inside:
  why: A moved block inside the module keeps OpenTofu from moving the call to index 0.
  tool: tofu
  expect: [missing-moved]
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
    app/main.tf: |
      resource "null_resource" "main" { triggers = { engine = "postgres" } }
      moved {
        from = null_resource.db
        to   = null_resource.main
      }

tofu-implied-move-of-a-nested-call:
  why: Of two nested calls that take count together, OpenTofu moves only the inner one.
  tool: tofu
  expect: [missing-moved]
  base:
    main.tofu: |
      module "app" { source = "./app" }
    app/main.tf: |
      module "inner" { source = "../inner" }
    inner/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tofu: |
      module "app" {
        source = "./app"
        count = 1
      }
    app/main.tf: |
      module "inner" {
        source = "../inner"
        count = 1
      }

tofu-call-loses-for-each:
  why: There is no implied move from a string key.
  tool: tofu
  expect: [missing-moved]
  fix: []
  base:
    main.tofu: |
      module "app" {
        source = "./app"
        for_each = toset(["a"])
      }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tofu: |
      module "app" { source = "./app" }

moved-whole-block-and-one-of-its-keys:
  why: One key is sent elsewhere than its block; the order of the blocks does not matter.
  expect: []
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
        triggers = { engine = "postgres" }
      }
      resource "null_resource" "solo" { triggers = { engine = "postgres" } }
      moved {
        from = null_resource.db
        to   = null_resource.main
      }
      moved {
        from = null_resource.db["b"]
        to   = null_resource.solo
      }

moved-cycle-between-undeclared-names:
  why: A cycle is rejected even if nothing is in it.
  expect: [invalid-moved]
  base:
    main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    moved.tf: |
      moved {
        from = null_resource.a
        to   = null_resource.b
      }
      moved {
        from = null_resource.b
        to   = null_resource.a
      }

moved-call-to-a-key-of-itself-with-a-move-inside:
  why: Re-keying a call does not make a cycle with the moves inside it.
  expect: []
  base:
    main.tf: |
      module "app" { source = "./app" }
    app/main.tf: |
      resource "null_resource" "db" { triggers = { engine = "postgres" } }
  head:
    main.tf: |
      module "app" {
        source = "./app"
        for_each = toset(["a"])
      }
      moved {
        from = module.app
        to   = module.app["a"]
      }
    app/main.tf: |
      resource "null_resource" "main" { triggers = { engine = "postgres" } }
      moved {
        from = null_resource.db
        to   = null_resource.main
      }
