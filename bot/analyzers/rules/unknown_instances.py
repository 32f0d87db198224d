"""A count or for_each needs a value that exists only after this apply, or one that is sensitive."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial

from msgspec.structs import replace

from bot import shortcuts
from bot.analyzers.drafts.blame import Suspect, blame, in_head, selection, value_of
from bot.analyzers.drafts.drafting import as_guess, code, fails, failure
from bot.analyzers.faults.comparison import new_faults
from bot.analyzers.faults.findings import plain_finding, worst_of_each
from bot.diff.change import Change
from bot.diff.outcome import Outcome, Pending
from bot.diff.plan.comparing import tables_describing
from bot.findings import Finding, Rule, Severity
from bot.hcl.evaluation.scope import Phase
from bot.hcl.values import Unknown
from bot.hcl.values.budget import Budget
from bot.hcl.values.traits import traits_of
from bot.providers.answers import Answer
from bot.terraform.addresses import Address, block_path, is_managed, show
from bot.terraform.config.declarations import Argument, Repeatable
from bot.terraform.eval.arguments import evaluate_or_unknown
from bot.terraform.eval.certificates import FROM_THE_CLOUD, VALIDATION_OPTIONS
from bot.terraform.eval.checks.fault import FaultKind
from bot.terraform.eval.graph import Vertex, walk
from bot.terraform.eval.imports import import_targets
from bot.terraform.eval.scope import ModuleScope
from bot.terraform.eval.uses import setting_of
from bot.terraform.eval.waiting import Waiting

RULE = Rule("unknown-instances", Severity.ERROR, "A count or for_each is not known when the plan is made")


def check(change: Change) -> Iterator[Finding]:
    return worst_of_each(_findings(change))


def _findings(change: Change) -> Iterator[Finding]:
    yield from (plain_finding(change, RULE, verdict) for verdict in new_faults(change, FaultKind.SENSITIVE_KEYS))
    waiting, maybe_waiting = Waiting(partial(_waits, change)), Waiting(partial(_waits, change, if_replaced=True))
    head = change.head
    # It sees more that is unknown, and so loses sight of the instances that the root's own scope can tell.
    planning = ModuleScope(head.top, replace(head.environment, budget=Budget(), phase=Phase.PLAN, waits=lambda _: True))
    below_objects = cache(partial(_below_changing_objects, change))
    for vertex, settings in change.reach.downstream.items():
        if not isinstance(block := vertex.declared, Repeatable) or not block.repetition:
            continue
        keyword, argument = block.repetition
        is_reached = settings is None or setting_of(keyword) in settings
        for scope in head.scopes_of(vertex.node) if is_reached else ():
            scopes = [] if scope.expansion(block).is_exact else [scope]
            scopes += [planning.at(scope.address)] if vertex in below_objects() else []
            values = [change.plan.planned(evaluate_or_unknown(argument, each.hcl)) for each in scopes]
            tests = (each.keys if keyword == "for_each" else each.whole for each in (waiting, maybe_waiting))
            if leaf := next(filter(None, (test(value) for test in tests for value in values)), None):
                yield _finding(
                    change, vertex, block.repetition, leaf, not scope.parent or head.instances[scope.address].is_certain
                )
                break
    for target in import_targets(head):
        # An object that the state has already is not imported again.
        written = target.block.declaration.arguments.get("id") if target.address in change.forecast.imported else None
        if written and (leaf := waiting.whole(change.plan.planned(evaluate_or_unknown(written, target.scope)))):
            yield _finding(change, Vertex(head.top, target.address[0].block), ("id", written), leaf, True)


def _below_changing_objects(change: Change) -> set[Vertex]:
    instances = (
        *change.forecast.arrivals,
        *(outcome.new for outcome in filter(_leaves_unknowns, change.plan.outcomes)),
    )
    blocks = dict.fromkeys(Vertex(each.scope.node, each.block.name) for each in instances if not each.is_module)
    starts = (edge.vertex for block in (*blocks, *change.plan.held_up) for edge in block.consumers())
    return set(walk(starts, Vertex.consumers))


def _leaves_unknowns(outcome: Outcome) -> bool:
    """Whether some attribute surely waits for the apply. After an update, that is known only of `terraform_data`."""
    if not shortcuts.ENABLED:
        return True
    return outcome.replaces is Answer.YES or (outcome.new.block.name.kind == "terraform_data" and bool(outcome.changes))


def _waits(change: Change, term: Unknown, if_replaced: bool = False) -> bool:
    """With `if_replaced`, an object that may be replaced is taken to be."""
    if not isinstance(pending := term.symbol, Pending):
        return traits_of(term.op).is_impure
    instance = change.head.instances.get(pending.address)
    if not instance:
        return pending.sure
    tables, kind = tables_describing(change.head, instance), instance.block.name.kind
    may_be_new = (
        if_replaced and pending.attribute and change.plan.predecessor(instance) and change.plan.renews(instance)
    )
    if not pending.sure and not (may_be_new and tables.unknown_when_new(kind, pending.attribute) is Answer.YES):
        return False
    if (kind, *pending.attribute[:1]) == VALIDATION_OPTIONS:
        return pending.attribute[-1] in FROM_THE_CLOUD
    # A provider may plan a collection in part, as AWS does those records.
    fields = tables.fields(kind, pending.attribute[:1])
    return not any("object" in field.type or ("/" in field.type and field.use != "output") for field in fields)


def _finding(change: Change, vertex: Vertex, needed: tuple[str, Argument], leaf: Unknown, is_sure: bool) -> Finding:
    keyword, argument = needed
    what = f"The `{keyword}` of {'the `import` block for ' if keyword == 'id' else ''}{code(vertex)}"
    chain: list[Address] = []
    if isinstance(pending := leaf.symbol, Pending):
        chain = change.plan.awaited_chain(pending.address)
        source = code(".".join((show(pending.address), *map(str, pending.attribute))))
        evidence = f"{what} depends on {source}, {_why(change, chain)}."
        static = (
            "a map whose keys are written in the files"
            if keyword == "for_each"
            else "a flag or a number that is known before the apply"
        )
        cure = (
            f"Decide the instances by {static}, and use the unknown value only in their arguments. "
            f"Or apply {code(show(chain[-1]))} in an earlier change."
        )
    else:
        evidence = f"{what} depends on `{leaf.op}()`, which has a value only during the apply."
        cure = "Decide the instances by something that is known before the apply."
    place = blame(
        change,
        value_of(change, change.head, vertex.node, [argument]),
        *(_lines_of(change, address) for address in reversed(chain)),
        selection(change, vertex.node),
    )
    subject, title = f"{vertex.node.home} {vertex.name}", f"Invalid {keyword} argument"
    if keyword == "id":
        subject, title, cure = f"{subject} import", "Invalid import id argument", "Write out the id of the object."
    addresses = (str(vertex), *map(show, chain))
    fields = {"consequence": fails(change, "plan", title), "evidence": evidence, "cure": cure, "addresses": addresses}
    finding = failure(change, RULE, subject, place, **fields)
    if isinstance(pending, Pending) and not pending.sure:
        return as_guess(finding, "That holds if the object is replaced, which the files leave open.")
    return finding if is_sure else as_guess(finding, "That holds wherever that module has an instance.")


def _why(change: Change, chain: list[Address]) -> str:
    instance = change.head.instances.get(chain[-1])
    if not instance:
        verb = "destroys" if is_managed(chain[-1][-1].kind) else "changes"
    elif not change.plan.predecessor(instance):
        verb = "creates"
    else:
        verb = ("updates", "may replace", "replaces")[change.plan.renews(instance)]
    if len(chain) == 1:
        return f"which is known only after the apply, since this change {verb} that object"
    return f"which is read only during the apply, since it waits for {code(show(chain[-1]))}, which this change {verb}"


def _lines_of(change: Change, address: Address) -> Iterator[Suspect]:
    path = block_path(address)
    if block := change.head.block_at(path):
        node = change.head.nodes[path[:-1]]
        yield from in_head(node.sites(block.site))
        yield from value_of(change, change.head, node, block.all_arguments())
