"""Which arguments and nested blocks each of the language's own blocks takes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from enum import Enum, auto

from msgspec import Struct, field
from msgspec.structs import replace

from bot.hcl.syntax import BlockShape
from bot.hcl.values.types import ANY, BOOL, NUMBER, STRING, ListType, MapType, Type
from bot.spelling import closest
from bot.terraform.config.language.releases import ALWAYS, Since


class Form(Enum):
    """What the tools demand of an argument while they load it, before anything has a value."""

    ANY = auto()
    BOOL = auto()
    STRING = auto()
    ALIAS = auto()
    PROTECTION = auto()
    CONDITION = auto()
    DEPENDENCIES = auto()
    ATTRIBUTES = auto()
    TRIGGERS = auto()
    PROVIDER = auto()
    PROVIDERS = auto()
    WHEN = auto()
    ON_FAILURE = auto()
    ITERATOR = auto()
    EDITION = auto()
    EXPERIMENTS = auto()


class Rest(Enum):
    """What a block takes beyond what the language names."""

    NOTHING = auto()
    ARGUMENTS = auto()
    # A provider, a provisioner or a backend has the say.
    ANYTHING = auto()


class ArgumentSchema(Struct, frozen=True):
    form: Form = Form.ANY
    since: Since = ALWAYS
    is_required: bool = False
    # That of its value, for an argument of a provisioner or a connection.
    type: Type = ANY


class BlockSchema(Struct, frozen=True):
    labels: tuple[str, ...] = ()
    arguments: Mapping[str, ArgumentSchema] = field(default_factory=dict)
    blocks: Mapping[str, BlockSchema] = field(default_factory=dict)
    rest: Rest = Rest.NOTHING
    since: Since = ALWAYS
    is_single: bool = False
    # Names that the tools keep for later use, though the block otherwise takes any.
    reserved_arguments: tuple[str, ...] = ()
    reserved_blocks: tuple[str, ...] = ()
    # The arguments of each type that is built into the tools, by its label. They are checked only in a plan.
    built_in: Mapping[str, Mapping[str, ArgumentSchema]] = field(default_factory=dict)

    @property
    def names(self) -> set[str]:
        return {*self.arguments, *self.blocks}


_ANY = ArgumentSchema()
_REQUIRED = ArgumentSchema(is_required=True)
_BOOL = ArgumentSchema(Form.BOOL)
_STRING = ArgumentSchema(Form.STRING)
_PROVIDER = ArgumentSchema(Form.PROVIDER)
_DEPENDS_ON = ArgumentSchema(Form.DEPENDENCIES)
_ENABLED = ArgumentSchema(since=Since(None, "1.11"))
_EPHEMERAL = ArgumentSchema(Form.BOOL, Since("1.10", "1.11"))
_DEPRECATED = ArgumentSchema(Form.STRING, Since("1.15", "1.10"))
_NAME, _TYPE, _TYPE_AND_NAME = ("name",), ("type",), ("type", "name")

OPEN = BlockSchema(rest=Rest.ANYTHING)
_ONE_OPEN = replace(OPEN, is_single=True)
DYNAMIC = BlockSchema(
    _TYPE, {"for_each": _REQUIRED, "iterator": ArgumentSchema(Form.ITERATOR), "labels": _ANY}, {"content": _ONE_OPEN}
)

_ASSERTION = BlockSchema(
    (), {"condition": ArgumentSchema(Form.CONDITION, is_required=True), "error_message": _REQUIRED}
)
_CONDITION = replace(_ASSERTION, since=Since("1.2"))
_CONDITIONS = {"precondition": _CONDITION, "postcondition": _CONDITION}
_ACTIONS = Since("1.14", None)
_ACTION_TRIGGER = BlockSchema(
    arguments={
        "events": _REQUIRED,
        "actions": _REQUIRED,
        "condition": _ANY,
        "on_failure": ArgumentSchema(since=Since("1.16", None)),
    },
    since=_ACTIONS,
)
_LIFECYCLE = BlockSchema(
    arguments={
        "create_before_destroy": _BOOL,
        "prevent_destroy": ArgumentSchema(Form.PROTECTION),
        "ignore_changes": ArgumentSchema(Form.ATTRIBUTES),
        "replace_triggered_by": ArgumentSchema(Form.TRIGGERS, Since("1.2")),
        "destroy": ArgumentSchema(since=Since("1.16", "1.12")),
        "enabled": _ENABLED,
    },
    blocks=_CONDITIONS | {"action_trigger": _ACTION_TRIGGER},
    is_single=True,
)


def _typed(wanted: Type, names: str, is_required: bool = False) -> dict[str, ArgumentSchema]:
    return dict.fromkeys(names.split(), ArgumentSchema(is_required=is_required, type=wanted))


_CONNECTION = BlockSchema(rest=Rest.ARGUMENTS, is_single=True)
# Terraform holds a connection to this only for a provisioner that uses it.
CONNECTION_SETTINGS = {
    **_typed(STRING, "host", is_required=True),
    **_typed(STRING, "type user password timeout script_path target_platform private_key certificate host_key cacert"),
    **_typed(STRING, "agent_identity proxy_scheme proxy_host proxy_user_name proxy_user_password bastion_host"),
    **_typed(STRING, "bastion_host_key bastion_user bastion_password bastion_private_key bastion_certificate"),
    **_typed(NUMBER, "port proxy_port bastion_port"),
    **_typed(BOOL, "agent https insecure use_ntlm"),
}
PROVISIONERS = {
    "local-exec": {
        **_typed(STRING, "command", is_required=True),
        **_typed(STRING, "working_dir"),
        **_typed(ListType(STRING), "interpreter"),
        **_typed(MapType(STRING), "environment"),
        **_typed(BOOL, "quiet"),
    },
    "remote-exec": _typed(ListType(STRING), "inline scripts") | _typed(STRING, "script"),
    "file": _typed(STRING, "destination", is_required=True) | _typed(STRING, "source content"),
}
_PROVISIONER = BlockSchema(
    _TYPE,
    {"when": ArgumentSchema(Form.WHEN), "on_failure": ArgumentSchema(Form.ON_FAILURE)},
    {"connection": _CONNECTION, "_": _ONE_OPEN},
    Rest.ANYTHING,
    reserved_blocks=("lifecycle",),
    built_in=PROVISIONERS,
)
_REPEATED = {"count": _ANY, "for_each": _ANY, "provider": _PROVIDER}
_RESOURCE = BlockSchema(
    _TYPE_AND_NAME,
    _REPEATED | {"depends_on": _DEPENDS_ON},
    {"lifecycle": _LIFECYCLE, "connection": _CONNECTION, "provisioner": _PROVISIONER, "_": _ONE_OPEN},
    Rest.ANYTHING,
    reserved_blocks=("locals", "depends_on", "count"),
)
_DATA = replace(
    _RESOURCE,
    blocks={"lifecycle": BlockSchema((), {"enabled": _ENABLED}, _CONDITIONS, is_single=True), "_": _ONE_OPEN},
)
_SCOPED_DATA = replace(
    _DATA,
    arguments={"provider": _PROVIDER, "depends_on": _DEPENDS_ON},
    blocks={"_": _ONE_OPEN},
    is_single=True,
    reserved_arguments=("count", "for_each"),
    reserved_blocks=("locals", "lifecycle"),
)
_MODULE = BlockSchema(
    _NAME,
    {
        "source": _ANY,
        "version": _ANY,
        "providers": ArgumentSchema(Form.PROVIDERS),
        "count": ArgumentSchema(since=Since("0.13")),
        "for_each": ArgumentSchema(since=Since("0.13")),
        "depends_on": ArgumentSchema(Form.DEPENDENCIES, Since("0.13")),
        "ignore_nested_deprecations": ArgumentSchema(Form.BOOL, Since("1.15", None)),
    },
    {"lifecycle": BlockSchema((), {"enabled": _ENABLED}, since=_ENABLED.since, is_single=True), "_": _ONE_OPEN},
    Rest.ARGUMENTS,
    reserved_blocks=("locals", "provider"),
)
_VARIABLE = BlockSchema(
    _NAME,
    {
        "description": _STRING,
        "type": _ANY,
        "default": _ANY,
        "sensitive": ArgumentSchema(Form.BOOL, Since("0.14")),
        "nullable": ArgumentSchema(Form.BOOL, Since("1.1")),
        "ephemeral": _EPHEMERAL,
        "deprecated": _DEPRECATED,
        "const": ArgumentSchema(Form.BOOL, Since("1.15", "1.12")),
    },
    {"validation": replace(_ASSERTION, since=Since("0.13"))},
)
_OUTPUT = BlockSchema(
    _NAME,
    {
        "value": _REQUIRED,
        "description": _STRING,
        "depends_on": _DEPENDS_ON,
        "sensitive": _BOOL,
        "ephemeral": _EPHEMERAL,
        "deprecated": _DEPRECATED,
        "type": ArgumentSchema(since=Since("1.15", None)),
    },
    {"precondition": _CONDITION},
)
_TERRAFORM = BlockSchema(
    arguments={
        "required_version": _STRING,
        "experiments": ArgumentSchema(Form.EXPERIMENTS),
        "language": ArgumentSchema(Form.EDITION),
    },
    blocks={
        "required_providers": BlockSchema(rest=Rest.ARGUMENTS),
        "backend": replace(OPEN, labels=_TYPE),
        "cloud": replace(OPEN, blocks={"workspaces": OPEN}, since=Since("1.1")),
        "provider_meta": BlockSchema(("provider",), rest=Rest.ARGUMENTS, since=Since("0.13")),
        "encryption": replace(_ONE_OPEN, since=Since(None, "1.7")),
    },
)
_IMPORT = BlockSchema(
    arguments={
        "to": _ANY,
        "id": _ANY,
        "provider": _PROVIDER,
        "for_each": ArgumentSchema(since=Since("1.7", "1.7")),
        "identity": ArgumentSchema(since=Since("1.12", "1.12")),
    },
    since=Since("1.5"),
)
_REMOVED = BlockSchema(
    arguments={"from": _ANY},
    blocks={
        "lifecycle": BlockSchema((), {"destroy": _BOOL}, since=Since("1.7", "1.10")),
        "provisioner": replace(_PROVISIONER, since=Since("1.9", "1.10"), built_in={}),
        "connection": replace(_CONNECTION, since=Since("1.9", None)),
    },
    since=Since("1.7", "1.7"),
)

FILE = BlockSchema(
    blocks={
        "terraform": _TERRAFORM,
        "language": replace(OPEN, since=Since(None, "1.12")),
        "provider": BlockSchema(
            _NAME,
            {
                "alias": ArgumentSchema(Form.ALIAS),
                "version": _STRING,
                "for_each": ArgumentSchema(since=Since(None, "1.9")),
            },
            {"_": _ONE_OPEN},
            Rest.ANYTHING,
            reserved_arguments=("count", "depends_on", "source"),
            reserved_blocks=("lifecycle", "locals"),
        ),
        "variable": _VARIABLE,
        "locals": BlockSchema(rest=Rest.ARGUMENTS),
        "output": _OUTPUT,
        "module": _MODULE,
        "resource": _RESOURCE,
        "data": _DATA,
        "ephemeral": replace(_DATA, since=_EPHEMERAL.since),
        "action": BlockSchema(_TYPE_AND_NAME, _REPEATED, {"config": _ONE_OPEN}, since=_ACTIONS),
        "check": BlockSchema(_NAME, blocks={"data": _SCOPED_DATA, "assert": _ASSERTION}, since=Since("1.5")),
        "moved": BlockSchema(arguments={"from": _ANY, "to": _ANY}, since=Since("1.1")),
        "import": _IMPORT,
        "removed": _REMOVED,
    }
)
# What a reference may start with where it is evaluated before any plan.
KNOWN_EARLY = {"var", "local", "path", "terraform", "tofu"}
# A caller could not set these, as its `module` block gives them a meaning.
RESERVED_VARIABLES = frozenset({*_MODULE.arguments, *_MODULE.blocks, *_MODULE.reserved_blocks})


def _names(schema: BlockSchema) -> set[str]:
    return schema.names.union(*map(_names, schema.blocks.values()))


KNOWN_NAMES = frozenset(_names(FILE) | _names(DYNAMIC) | {"dynamic"})


def json_shape(schema: BlockSchema = FILE) -> BlockShape:
    nested = {name: json_shape(block) for name, block in schema.blocks.items()}
    return BlockShape(len(schema.labels), nested, literal_strings=schema is _VARIABLE)


def near_miss(name: str, names: Iterable[str]) -> str | None:
    """The one of `names` that this is a slip for."""
    return closest(name.lower(), sorted(names), 0.75)
