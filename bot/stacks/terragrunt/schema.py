"""The arguments and blocks of a Terragrunt unit or stack, as of release 1.1 and with those that it has retired."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec import Struct, field

from bot.hcl.messages import Message
from bot.hcl.syntax import Attribute, Block, Body, Expression, Literal, Template
from bot.spelling import closest

_LEAST_LIKENESS = 0.85


class Schema(Struct, frozen=True):
    # Names, with spaces between them. With None, any argument will do.
    arguments: str | None = ""
    blocks: Mapping[str, Schema] = field(default_factory=dict)
    required: str = ""
    labels: tuple[int, ...] = (0,)
    # Whether a file may have two with the same labels.
    may_repeat: bool = False
    # Whether it may hold any block.
    is_open: bool = False


class Refusal(NamedTuple):
    node: Attribute | Block
    message: Message
    fix: Message
    # False for a name that a later release may have.
    is_sure: bool = True


_NAMED = (1,)
_ANYTHING = Schema(None)
_HOOK = "commands execute working_dir suppress_stdout"
_RUN_HOOK = Schema(f"{_HOOK} if run_on_error", required="commands execute", labels=_NAMED, may_repeat=True)
_TERRAFORM = Schema(
    "source version update_source_with_cas mutable include_in_copy exclude_from_copy copy_terraform_lock_file",
    {
        "extra_arguments": Schema(
            "commands arguments required_var_files optional_var_files env_vars",
            required="commands",
            labels=_NAMED,
            may_repeat=True,
        ),
        "before_hook": _RUN_HOOK,
        "after_hook": _RUN_HOOK,
        "error_hook": Schema(
            f"{_HOOK} on_errors", required="commands execute on_errors", labels=_NAMED, may_repeat=True
        ),
    },
)
UNIT = Schema(
    "inputs remote_state generate terraform_binary terraform_version_constraint terragrunt_version_constraint "
    "download_dir prevent_destroy iam_role iam_assume_role_duration iam_assume_role_session_name "
    "iam_web_identity_token skip retryable_errors retry_max_attempts retry_sleep_interval_sec",
    {
        "terraform": _TERRAFORM,
        "locals": _ANYTHING,
        "include": Schema("path expose merge_strategy", required="path", labels=(0, 1), may_repeat=True),
        "remote_state": Schema(
            "backend config generate encryption disable_init disable_dependency_optimization", required="backend config"
        ),
        "generate": Schema(
            "path if_exists contents if_disabled comment_prefix disable_signature disable hcl_fmt mutable",
            required="path if_exists contents",
            labels=_NAMED,
        ),
        "dependency": Schema(
            "config_path enabled skip_outputs mock_outputs mock_outputs_allowed_terraform_commands "
            "mock_outputs_merge_with_state mock_outputs_merge_strategy_with_state",
            {"expansion": _ANYTHING},
            required="config_path",
            labels=_NAMED,
            may_repeat=True,
        ),
        "dependencies": Schema("paths", required="paths"),
        "feature": Schema("default", labels=_NAMED, may_repeat=True),
        "exclude": Schema("if actions exclude_dependencies no_run"),
        "errors": Schema("", dict.fromkeys(("retry", "ignore"), Schema(None, labels=_NAMED, may_repeat=True))),
        "catalog": _ANYTHING,
        "engine": _ANYTHING,
    },
)
_COMPONENT = Schema(None, labels=_NAMED, is_open=True)
STACK = Schema("", {"locals": _ANYTHING, "include": UNIT.blocks["include"], "unit": _COMPONENT, "stack": _COMPONENT})
_LISTS = frozenset(
    {"actions", "arguments", "commands", "execute", "mock_outputs_allowed_terraform_commands", "on_errors", "paths"}
    | {"exclude_from_copy", "include_in_copy", "optional_var_files", "required_var_files"}
)


def refusals(body: Body, schema: Schema) -> Iterator[Refusal]:
    arguments = (schema.arguments or "").split()
    for name, attribute in body.attributes.items():
        if name in arguments and name in _LISTS and _is_text(attribute.expression):
            yield Refusal(attribute, Message("{} takes a list.", name), Message("Put the text in brackets."))
        if schema.arguments is None or name in arguments:
            continue
        if name in schema.blocks:
            yield Refusal(
                attribute, Message("{} is a block, and not an argument.", name), Message("Leave out the `=`.")
            )
        else:
            yield _unknown(attribute, name, arguments)
    first: dict[tuple[str, ...], Block] = {}
    for block in body.blocks:
        if inner := schema.blocks.get(block.type):
            if first.setdefault(header := (block.type, *block.labels), block) is not block and not inner.may_repeat:
                fix = Message("Give one another label." if block.labels else "Merge the two.")
                yield Refusal(block, Message("The file has a second {} block.", " ".join(header)), fix)
            yield from _of_block(block, inner)
        elif schema.arguments is None or block.type in arguments:
            fix = Message("Write {}.", f"{block.type} = {{ … }}")
            yield Refusal(block, Message("{} is an argument, and not a block.", block.type), fix)
        else:
            yield _unknown(block, block.type, [*schema.blocks])


def _of_block(block: Block, schema: Schema) -> Iterator[Refusal]:
    if len(block.labels) not in schema.labels:
        text = "A {} block takes one label." if 1 in schema.labels else "A {} block takes no label."
        yield Refusal(block, Message(text, block.type), Message("Correct its first line."))
    for name in schema.required.split():
        if name not in block.body.attributes and not any(inner.type == name for inner in block.body.blocks):
            yield Refusal(block, Message("A {} block needs {}.", block.type, name), Message("Set {}.", name))
    yield from () if schema.is_open else refusals(block.body, schema)


def _is_text(expression: Expression) -> bool:
    return (isinstance(expression, Literal) and isinstance(expression.value, str)) or (
        isinstance(expression, Template) and len(expression.parts) > 1
    )


def _unknown(node: Attribute | Block, name: str, known: list[str]) -> Refusal:
    meant = closest(name, known, _LEAST_LIKENESS)
    fix = Message("Write {}.", meant) if meant else Message("Delete it, unless a later release of Terragrunt has it.")
    return Refusal(node, Message("Terragrunt 1.1 has no {} there.", name), fix, is_sure=bool(meant))
