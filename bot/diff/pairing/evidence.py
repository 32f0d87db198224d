"""Whether a departure and an arrival are one object, and why."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, ValuesView
from enum import Enum, auto

from msgspec import Struct
from msgspec.structs import replace

from bot.diff.pairing.profile import MOST_CONTENTS, Leaf, Path, Profile, overlap_of
from bot.diff.pairing.spelling import is_next_generation, is_respelled, keeps_label
from bot.diff.partial_strings import differ_in_text, differ_in_words
from bot.diff.plan.differences import Differences
from bot.hcl.syntax.traversals import traversals
from bot.hcl.values import Fingerprinter, SetValue, Unknown, Value, fingerprint, is_known, symbols
from bot.patterns import deferred
from bot.providers.answers import Answer, Difference
from bot.providers.catalogue import RENAMED_ARGUMENTS, is_precious
from bot.providers.comparison import difference
from bot.terraform.addresses import block_path, repetition_of
from bot.terraform.config.declarations import Resource
from bot.terraform.eval.provider_tables import sensitive_attributes
from bot.terraform.eval.symbols import Managed

# Arguments that say where an object lives or whom it is about. With another value it is another object.
_PLACING = deferred(
    r"location|region|zone|zone_id|zone_name|project|namespace|parent|scope|resource_group_name|bucket|repository"
    r"|role|role_definition_name|role_definition_id|policy_arn|member|principal_id|user|username|group|type|service"
    r"|instance|server_id|server_name|key_ring|key_vault_id|dataset_id|database|storage_account_(name|id)|cluster(_id|_name)?"
    r"|vpc_id|virtual_network_name|route_table_id|availability_zone|(destination_)?cidr_block|ip_cidr_range|address_prefixes"
    r"|(from_|to_)?port"
)
# Arguments that say nothing about which object it is.
INCIDENTAL = frozenset({"tags", "labels", "description", "comment", "timeouts"})
_MOST_ATOMS = 400
_SAME_FORM = 0.6


class Agreement(Enum):
    EQUAL = auto()
    DIFFERENT = auto()
    # Each refers to another resource.
    ELSEWHERE = auto()
    UNCLEAR = auto()


class Evidence(Struct, frozen=True):
    # The share of their arguments that agree.
    share: float
    exact: bool
    # The argument that names the real object, if it is the same on both sides.
    same_name: str | None
    same_users: float
    # One block, with one instance before and one after.
    rekeyed: bool = False
    # Something speaks against it, though not enough to rule it out.
    doubt: bool = False
    # The argument that names the real object, if it is spelled out or shortened along with the label.
    respelled: str | None = None
    # The arrival's keys cannot be computed, and it may stand for several departures.
    folded: bool = False
    # They have the same name, and agree in every other argument that an object cannot change.
    same_identity: bool = False
    # What speaks for it, where the arguments only fail to speak against it.
    hint: str = ""

    @property
    def weight(self) -> float:
        return self.share + 0.2 * self.exact + 0.5 * bool(self.same_name) + 0.3 * self.same_users + self.rekeyed

    @property
    def is_sure(self) -> bool:
        return (self.exact or self.rekeyed or bool(self.same_name)) and not self.doubt


class Comparer:
    """Weighs the evidence that an instance which leaves and one which arrives are the same object."""

    def __init__(
        self,
        rename: Callable[[Hashable], Hashable] = lambda symbol: symbol,
        is_open: Callable[[Hashable], bool] = lambda _: False,
    ) -> None:
        """`rename` spells a symbol of the base as the head does; `is_open` says that this is still to be found out."""
        self._rename = rename
        self._is_open = is_open

    def compare(self, old: Profile, new: Profile) -> Evidence | None:
        """None if they are not the same object."""
        if any(new.location.get(path, value) != value for path, value in old.location.items()):
            return None
        if (is_rotation := _is_rotation(old, new)) is Answer.YES:
            return None
        same_block = block_path(old.address) == block_path(new.address)
        rekeyed = same_block and _is_only_instance_rekeyed(old, new)
        agreements = {path: self._agreement(old, new, path) for path in old.leaves if path in new.leaves}
        share, exact = self._share(old, new, agreements), old.signature == new.signature
        naming = next((path for path in old.naming if path in agreements and not old.is_unset(path)), None)
        name = agreements[naming] if naming else Agreement.UNCLEAR
        name_argument = ".".join(step for step in naming or () if isinstance(step, str))
        same_name = name_argument if name is Agreement.EQUAL else None

        if old.instance.is_module:
            overlap, named = self._contents(old, new)
            if overlap < 0.5 and old.instance.called.origin != new.instance.called.origin:
                return None
            if named is not Agreement.UNCLEAR:
                name, same_name = named, "name" if named is Agreement.EQUAL else None
                share = max(share, overlap * 0.6) if same_name else share
            if not exact and self._hold_the_same(old, new):
                share, exact = 1.0, True

        clashes = [
            path for path, agreement in agreements.items() if agreement in (Agreement.DIFFERENT, Agreement.ELSEWHERE)
        ]
        refers_elsewhere = not exact and Agreement.ELSEWHERE in agreements.values()
        # Where the arguments do not depend on the key, one key going and another coming may be just that.
        is_key_swap = same_block and not same_name and _has_idle_keys(old, new)
        users = overlap_of(old.users, new.users) + overlap_of(old.referrers, new.referrers)
        doubt = not rekeyed and (refers_elsewhere or is_key_swap or bool(is_rotation))
        evidence = Evidence(share, exact, same_name, users, rekeyed, doubt)
        if exact or rekeyed:
            return evidence if rekeyed or name is not Agreement.DIFFERENT else None
        if naming and name is Agreement.DIFFERENT and _is_only_respelled(old, new, naming, agreements):
            return replace(evidence, respelled=name_argument)
        if name in (Agreement.DIFFERENT, Agreement.ELSEWHERE) or any(map(_is_placing, clashes)):
            return None
        # A name makes it the same object, to be replaced. Without one, what cannot change says which object it is.
        identity = [agreement for path, agreement in agreements.items() if path[0] in old.identity and len(path) == 1]
        if same_name:
            evidence = replace(evidence, same_identity=set(identity) == {Agreement.EQUAL})
            # A call may name an object that it only adds to, so its other inputs must agree as well.
            return evidence if share > 0.3 or not (clashes or old.instance.is_module) else None
        if refers_elsewhere or Agreement.DIFFERENT in identity:
            return None
        # Instances of one block share all but what tells them apart, so a majority proves nothing.
        if same_block and any(path[0] not in INCIDENTAL for path in clashes):
            return None
        # Values that cannot be compared are not values that differ, and those that the block ignores change nothing.
        agrees = all(map(new.ignores, clashes))
        is_backed = agrees and not _is_one_declaration(old, new) and (users >= 0.5 or keeps_label(old, new))
        is_same_form = len(old.leaves) > 1 and old.leaves.keys() == new.leaves.keys() and keeps_label(old, new)
        return evidence if share > (0.25 if is_backed else 0.5) or (is_backed and is_same_form) else None

    def unrefuted(self, old: Profile, new: Profile, may_be_renamed: bool) -> Evidence | None:
        """None if an argument tells them apart. With `may_be_renamed`, that which names the real object does not."""
        if any(new.location.get(path, value) != value for path, value in old.location.items()) or _is_rotation(
            old, new
        ):
            return None
        agreements = {path: self._agreement(old, new, path) for path in old.leaves if path in new.leaves}
        clashes = [
            path for path, each in agreements.items() if each is Agreement.DIFFERENT and path[0] not in INCIDENTAL
        ]
        name = next((path for path in clashes if path in old.naming), None)
        if name and not (may_be_renamed and _survives_a_new_name(old, new, name)):
            return None
        # A block that keeps its label in another module often has what it can change in place rewritten.
        fixed = {RENAMED_ARGUMENTS.get(old.address[-1].kind, {}).get(each, each) for each in old.identity}
        telling = [path for path in clashes if may_be_renamed or _is_placing(path) or path[0] in fixed]
        if len(telling) > bool(name) or (not may_be_renamed and Agreement.ELSEWHERE in agreements.values()):
            return None
        if overlap_of(old.arguments.keys(), new.arguments.keys()) < _SAME_FORM:
            return None
        respelled = ".".join(step for step in name if isinstance(step, str)) if name else None
        return Evidence(self._share(old, new, agreements), False, None, 0.0, doubt=True, respelled=respelled)

    def _share(self, old: Profile, new: Profile, agreements: Mapping[Path, Agreement]) -> float:
        agreed = total = 0.0
        for name in old.arguments.keys() | new.arguments.keys():
            before, after = old.arguments.get(name, {}), new.arguments.get(name, {})
            # An argument that only one side sets is weaker evidence against than one with another value.
            weight = (1.0 if before and after else 0.5) * (0.5 if name in INCIDENTAL else 1.0)
            credit = sum(
                self._closeness(leaf.value, after[path].value)
                if agreements[path] is Agreement.UNCLEAR
                else agreements[path] is Agreement.EQUAL
                for path, leaf in before.items()
                if path in after
            )
            agreed += weight * credit / len(before.keys() | after.keys())
            total += weight
        return agreed / total if total else 1.0

    def _contents(self, old: Profile, new: Profile) -> tuple[float, Agreement]:
        """The share of resource blocks that two module instances have in common, and whether their names agree."""
        blocks = [{block_path(address) for address in side.contents} for side in (old, new)]
        balance = 0
        for address, before in old.contents.items():
            after = new.contents.get(address)
            if after and any(after.location.get(path, value) != value for path, value in before.location.items()):
                return 0.0, Agreement.DIFFERENT
            if after and (naming := next((path for path in before.naming if path in after.leaves), None)):
                agreement = self._agreement(before, after, naming)
                # A name that the module's own text fixes is the same for every caller.
                written = before.instance.block.arguments.get(str(naming[0]))
                if agreement is Agreement.EQUAL and written and written.literal is None:
                    balance += 1
                balance -= 2 * (agreement is Agreement.DIFFERENT)
        named = Agreement.UNCLEAR if not balance else Agreement.EQUAL if balance > 0 else Agreement.DIFFERENT
        return overlap_of(*blocks), named

    def _hold_the_same(self, old: Profile, new: Profile) -> bool:
        """Whether two module instances come to the same resources, whatever their inputs are called."""
        if not 0 < len(old.contents) < MOST_CONTENTS or old.contents.keys() != new.contents.keys():
            return False
        depth = len(old.instance.address)

        def rename(symbol: Hashable) -> Hashable:
            if isinstance(symbol, Managed) and symbol.address[:depth] == old.instance.address:
                return Managed(new.address + symbol.address[depth:])
            return self._rename(symbol)

        digest = Fingerprinter(rename)
        sides = ((part.instance, new.contents[address].instance) for address, part in old.contents.items())
        return all(digest(before.arguments) == fingerprint(after.arguments) for before, after in sides)

    def _agreement(self, old: Profile, new: Profile, path: Path) -> Agreement:
        before, after = old.leaves[path], new.leaves[path]
        agreement = self._compare_values(before, after)
        if agreement in (Agreement.UNCLEAR, Agreement.ELSEWHERE):
            by_reference = self._compare_values(old.resolved(path), new.resolved(path))
            if by_reference is Agreement.EQUAL or (by_reference is Agreement.DIFFERENT and path in old.naming):
                agreement = by_reference
        if agreement is Agreement.UNCLEAR and path in old.naming and differ_in_words(before.value, after.value):
            return Agreement.DIFFERENT
        if agreement is Agreement.DIFFERENT and _is_respelled_value(old, new, path):
            return Agreement.EQUAL
        if agreement is Agreement.UNCLEAR and path in old.by_default and path in new.by_default:
            if old.by_default[path] == new.by_default[path]:
                return Agreement.EQUAL
            # A value that becomes a variable would keep its default; two variables may just have other defaults.
            if is_known(before.value):
                return Agreement.DIFFERENT
        return agreement

    def _compare_values(self, old: Leaf, new: Leaf) -> Agreement:
        if old.digest == new.digest:
            return Agreement.EQUAL
        if is_known(old.value) and is_known(new.value):
            return Agreement.DIFFERENT
        before = {self._rename(symbol) for symbol in symbols(old.value) if isinstance(symbol, Managed)}
        after = {symbol for symbol in symbols(new.value) if isinstance(symbol, Managed)}
        is_comparable = _is_looked_up(old.value) == _is_looked_up(new.value) and not any(map(self._is_open, before))
        if before and after and before.isdisjoint(after) and is_comparable:
            return Agreement.ELSEWHERE
        return (
            Agreement.DIFFERENT
            if differ_in_text(old.value, new.value, Fingerprinter(self._rename))
            else Agreement.UNCLEAR
        )

    def _closeness(self, old: Value, new: Value) -> float:
        """For values that cannot be computed: how far they are made from the same things."""
        before, after = {self._rename(atom) for atom in _atoms(old)}, _atoms(new)
        return 0.8 * overlap_of(before, after)


def _is_respelled_value(old: Profile, new: Profile, path: Path) -> bool:
    """Whether the provider takes two strings for the same, as it may `UK South` and `uksouth`."""
    before, after = old.resolved(path).value, new.resolved(path).value
    if not isinstance(before, str) or not isinstance(after, str):
        return False
    fields = new.tables.fields(new.address[-1].kind, path)
    return any(difference(field, before, after, Differences()) is Difference.SAME for field in fields)


def _survives_a_new_name(old: Profile, new: Profile, naming: Path) -> bool:
    """A provider may replace an object to rename it, so for one that holds data a move would hide the loss."""
    kinds = old.address[-1].kind, new.address[-1].kind
    is_renamed_in_place = {field.answer("change") for field in new.tables.fields(kinds[1], naming)} == {Answer.NO}
    return is_renamed_in_place or not any(map(is_precious, kinds))


def _is_only_respelled(old: Profile, new: Profile, naming: Path, agreements: Mapping[Path, Agreement]) -> bool:
    if old.instance.is_module or not _survives_a_new_name(old, new, naming):
        return False
    others = [path for path in old.leaves.keys() | new.leaves.keys() if path != naming and path[0] not in INCIDENTAL]
    return (
        len(others) + (agreements.get(("description",)) is Agreement.EQUAL) > 1
        and all(agreements.get(path) is Agreement.EQUAL for path in others)
        and is_respelled(old.address[-1].name, new.address[-1].name)
        and is_respelled(old.leaves[naming].value, new.leaves[naming].value)
    )


def _is_rotation(old: Profile, new: Profile) -> Answer:
    """To raise the number in its label is the usual way to renew a secret that the provider makes."""
    block, before, after = new.instance.block, old.address[-1], new.address[-1]
    if not isinstance(block, Resource) or old.address[:-1] != new.address[:-1] or new.naming or is_precious(after.kind):
        return Answer.NO
    is_raised = is_next_generation(before.name, after.name) if before.key == after.key else Answer.NO
    secrets = sensitive_attributes(new.root, new.instance.scope.module, block) if is_raised else ()
    return is_raised if any(name not in block.arguments for name in secrets) else Answer.NO


def _is_one_declaration(old: Profile, new: Profile) -> bool:
    """Every use of a module gives its blocks the same labels and users."""
    return len({(side.instance.scope.node.origin, side.instance.block.name) for side in (old, new)}) == 1


def _is_looked_up(value: Value) -> bool:
    """Whether it is an attribute of a data source, which may find the object that a resource manages."""
    while isinstance(value, Unknown) and value.op == "get":
        value = value.args[0]
    return isinstance(value, Unknown) and value.op.startswith("data.")


def _is_placing(path: Path) -> bool:
    return (len(path) == 1 or path[0] == "metadata") and bool(_PLACING.fullmatch(str(path[-1])))


def _is_only_instance_rekeyed(old: Profile, new: Profile) -> bool:
    alone = all(len(side.instance.scope.expansion(side.instance.block)) == 1 for side in (old, new))
    other_kind = repetition_of(old.address[-1].key) != repetition_of(new.address[-1].key)
    return alone and other_kind and old.address[:-1] == new.address[:-1]


def _has_idle_keys(old: Profile, new: Profile) -> bool:
    keys = old.address[-1].key, new.address[-1].key
    if not all(isinstance(key, str) for key in keys) or keys[0] == keys[1]:
        return False
    return not any(
        reference[0] == "each"
        for written in new.instance.block.all_arguments()
        for reference in traversals(written.expression)
    )


def _atoms(value: Value) -> set[Hashable]:
    """The symbols and strings nearest the top of a term."""
    found: set[Hashable] = set()
    pending, seen = [value], {id(value)}
    for part in pending:
        if isinstance(part, str):
            found.add(part)
        elif isinstance(part, Unknown) and part.op == "symbol":
            found.add(part.symbol)
        elif len(pending) < _MOST_ATOMS:
            inner = part.args if isinstance(part, Unknown) else part.values() if isinstance(part, dict) else part
            fresh = (
                [part for part in inner if id(part) not in seen]
                if isinstance(inner, tuple | SetValue | ValuesView)
                else []
            )
            seen.update(map(id, fresh))
            pending += fresh
    return found
