"""Random changes that a provider accepts. It is asked only whether they are valid, never what they would do."""

from copy import deepcopy
from dataclasses import dataclass, field

from bot.prober.coaxing import find_least
from bot.prober.plugin import Refused
from bot.prober.samples import Samples
from bot.prober.shapes import Shape
from bot.prober.trials import Bench

TRIES = 6


@dataclass
class Thing:
    """One resource, as written at the base and at the head, with its object."""

    kind: str
    top: Shape
    version: int
    base: dict
    state: dict
    head: dict
    name: str = ""
    edit: str = "unchanged"
    # By argument, the other resource and the attribute of it that the argument reads.
    reads: dict = field(default_factory=dict)

    @property
    def address(self):
        return f"{self.kind}.{self.name}"


class Maker:
    def __init__(self, plugin, random):
        self._plugin, self._random = plugin, random
        self._kinds = plugin.resource_types

    def change(self, label):
        """An edited resource, and a chain of up to two that each read the one before."""
        chain = [self._retried(self._edited)]
        while len(chain) < 3 and self._random.random() < 0.4:
            chain.append(self._retried(lambda samples, bench: self._reader(samples, bench, chain[-1])))
        for place, thing in enumerate(chain):
            thing.name = f"{label}_{place}"
        return chain

    def _retried(self, make):
        while True:
            kind = self._random.choice(self._kinds)
            if (top := self._plugin.shape(kind)).is_vast:
                continue
            samples = Samples(kind, top).fit(self._plugin)
            bench = Bench(self._plugin, samples)
            try:
                find_least(samples, bench)
                bench.settle()
            except Refused:
                continue
            for _ in range(TRIES):
                try:
                    return make(samples, bench)
                except Refused:
                    pass

    def _pick(self, shapes):
        shallow = [shape for shape in shapes if len(shape.path) == 1]
        if not shapes:
            raise Refused("there is nothing to pick")
        return self._random.choice(shallow if shallow and self._random.random() < 0.5 else shapes)

    def _value(self, samples, shape):
        value = samples.value(shape, self._random.randrange(12))
        if isinstance(value, list) and not shape.is_single and shape.type != "dynamic" and self._random.random() < 0.3:
            other = samples.value(shape, self._random.randrange(12))
            return value + other if other != value else value
        return value

    def _edited(self, samples, bench):
        shapes = [shape for shape in samples.top.walk() if shape.name != "tags_all" and shape.type != "dynamic"]
        shape = self._pick(shapes)
        around = [other for other in (self._pick(shapes) for _ in range(3)) if not other.nesting]
        context = [(other.path, self._value(samples, other)) for other in around]
        old, new = self._value(samples, shape), self._value(samples, shape)
        edit = self._random.choice(["change"] * 3 + ["set", "unset"] * (shape.use != "required"))
        if shape.type == "string" and self._random.random() < 0.05:
            edit, new = "respell", old.upper()
        old, new = None if edit == "set" else old, None if edit == "unset" else new
        base, head = (samples.written([*context, (shape.path, value)]) for value in (old, new))
        if base == head:
            raise Refused("nothing changes")
        thing = self._thing(samples, bench, base, head)
        thing.edit = f"{edit} {shape.dotted}: {old!r} -> {new!r}"
        return thing

    def _reader(self, samples, bench, target):
        shape = self._pick([shape for shape in samples.top.walk() if shape.type == "string" and len(shape.path) == 1])
        readable = [
            name
            for name, child in target.top.children.items()
            if child.type == "string" and target.state[name] and not child.sensitive and name not in target.reads
        ]
        attribute = "id" if "id" in readable and self._random.random() < 0.4 else self._random.choice(readable or [""])
        if not attribute:
            raise Refused("there is nothing to read")
        # What only an apply gives can be anything, so it is given a value that its reader accepts.
        is_made_up = (
            attribute not in target.base and target.top.children[attribute].use == "output"
        ) or attribute == "id"
        value = samples.value(shape, 0) if is_made_up else target.state[attribute]
        written = samples.written([(shape.path, value)])
        thing = self._thing(samples, bench, written, deepcopy(written))
        target.state[attribute] = value
        thing.reads[shape.name] = target, attribute
        thing.edit = f"{shape.name} reads {target.kind}.{attribute}"
        return thing

    def _thing(self, samples, bench, base, head):
        kind, top = samples.kind, samples.top
        old, new = top.complete(base), top.complete(head)
        if self._plugin.validate(kind, old) or self._plugin.validate(kind, new):
            raise Refused("the configuration is not valid")
        state = bench.update(old, new)[0]
        bench.created(new)
        if bench.legacy:
            _as_refreshed(top, state)
        return Thing(kind, top, self._plugin.schema_version(kind), base, state, head)


def _as_refreshed(block, state):
    """The older SDK reads back false for a flag that was left out."""
    for name, child in block.children.items():
        if child.type == "bool" and state[name] is None and not child.write_only:
            state[name] = False
        for element in child.elements(state[name]) if child.nesting else ():
            if element:
                _as_refreshed(child, element)
