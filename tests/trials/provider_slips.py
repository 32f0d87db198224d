"""Makes a slip in each of some real blocks, and has `terraform validate` judge them under one provider release.

python -m tests.trials.provider_slips PATH/terraform-provider-aws_v5.62.0 CLONE... [--blocks N] [--hide N]
"""

import argparse
import json
import os
import random
import re
import subprocess
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

from bot.hcl.syntax import HclSyntaxError
from bot.hcl.syntax.parse import parse
from bot.hcl.syntax.traversals import calls, traversals
from bot.learning.packages import this_platform
from bot.prober.__main__ import release_of
from bot.prober.isolation import isolating_command
from bot.providers import library
from tests.oracle.casefile import write_tree
from tests.trials.hindsight import until
from tests.trials.validator import files_of, reviewed

META = {"count", "for_each", "provider", "depends_on", "lifecycle", "provisioner", "connection"}
MOST_OF_A_TYPE = 4
ARGUMENT = re.compile(r"(\s*)(\w+) = (.*)", re.S)


def rendered(body, lines, indent="  ", skipped=META):
    """One string for each argument and each brace. What refers to anything is unknown, so the block stands alone."""
    for name, attribute in body.attributes.items():
        if name not in skipped:
            text = "\n".join(lines[attribute.line - 1 : attribute.end_line])
            is_constant = not traversals(attribute.expression) and calls(attribute.expression) <= {"jsonencode"}
            value = text.partition("=")[2].strip() if is_constant and text.lstrip().startswith(name) else "var.any"
            yield f"{indent}{name} = {value}"
    for block in body.blocks:
        if block.type not in skipped:
            yield indent + " ".join([block.type, *map(json.dumps, block.labels), "{"])
            yield from rendered(block.body, lines, f"{indent}  ", {"iterator"} if block.type == "dynamic" else ())
            yield f"{indent}}}"


def real_blocks(clones, provider):
    for text in (text for clone in clones for text in files_of(clone, (".tf",)).values() if f'"{provider}_' in text):
        with suppress(HclSyntaxError):
            for block in parse(text.encode()).blocks:
                if block.type in ("resource", "data") and block.labels[0].startswith(f"{provider}_"):
                    parts = tuple(rendered(block.body, text.splitlines()))
                    parse(spelled(block.type, block.labels[0], "x", parts).encode())
                    yield block.type, block.labels[0], parts


def spelled(mode, kind, name, parts, read=None):
    address = f"{'data.' * (mode == 'data')}{kind}.{name}"
    reader = f"locals {{\n  {name} = {address}.{read}\n}}\n" if read else ""
    return "\n".join([f'{mode} "{kind}" "{name}" {{', *parts, "}", reader])


def mistyped(word, rng):
    at, letter = rng.randrange(1, max(len(word) - 1, 2)), rng.choice("aeinorst")
    return rng.choice(
        [
            word[:at] + word[at + 1 :],
            word[:at] + word[at + 1 : at + 2] + word[at : at + 1] + word[at + 2 :],
            word[:at] + word[at : at + 1] + word[at:],
            word[:at] + letter + word[at + 1 :],
            word.removesuffix("s") if word.endswith("s") else f"{word}s",
        ]
    )


def slipped(kind, parts, rng):
    """The kind of slip, and the type, the parts and the attribute that is read after it."""
    parts, slip = list(parts), rng.choice(["type", "argument", "block", "attribute", "missing", "value type", "value"])
    arguments = [(at, found) for at, part in enumerate(parts) if (found := ARGUMENT.fullmatch(part))]
    arguments = [(at, found) for at, found in arguments if found[2] != "for_each"]
    literals = [(at, found) for at, found in arguments if re.fullmatch(r'"[\w./ -]{2,}"|\d+', found[3])]
    blocks = [at for at, part in enumerate(parts) if re.fullmatch(r"\s*(?!content|dynamic)\w+ \{", part)]
    readable = [(at, found) for at, found in arguments if found[1] == "  "]
    if not (choices := {"type": [1], "block": blocks, "value": literals, "attribute": readable}.get(slip, arguments)):
        return slipped(kind, parts, rng)
    if slip == "type":
        prefix, _, rest = kind.partition("_")
        return slip, f"{prefix}_{mistyped(rest, rng)}", parts, None
    if slip == "block":
        at = rng.choice(blocks)
        parts[at] = re.sub(r"\w+", lambda found: mistyped(found[0], rng), parts[at])
        return slip, kind, parts, None
    at, chosen = rng.choice(choices)
    indent, name, value = chosen.groups()
    if slip == "attribute":
        return slip, kind, parts, mistyped(name, rng)
    if slip == "argument":
        name = mistyped(name, rng)
    elif slip == "value type":
        value = rng.choice(['"text"', '["text"]', '{ key = "text" }'])
    elif slip == "value" and value.isdigit():
        value = rng.choice([f"{value}000", f"-{value}", str(int(value) + 1)])
    elif slip == "value":
        value = json.dumps(rng.choice([mistyped(value[1:-1], rng), value[1:-1].swapcase()]))
    parts[at] = "" if slip == "missing" else f"{indent}{name} = {value}"
    return slip, kind, parts, None


def root_of(provider, version):
    requirement = f'{provider} = {{ source = "hashicorp/{provider}", version = "{version}" }}'
    settings = f'terraform {{\n  backend "local" {{}}\n  required_providers {{\n    {requirement}\n  }}\n}}\n'
    return {"main.tf": settings, "any.tf": 'variable "any" {}\n'}


def refused_by_terraform(binary, provider, version, files):
    with TemporaryDirectory() as scratch:
        write_tree(root := Path(scratch, "root"), files)
        place = Path(scratch, "mirror/registry.terraform.io/hashicorp", provider, version, "_".join(this_platform()))
        place.mkdir(parents=True)
        (place / binary.name).symlink_to(binary.resolve())
        command = [*isolating_command(), Path(os.environ["TF_TOOLS"]).absolute() / "bin/terraform"]
        options = {
            "cwd": root,
            "env": {"HOME": scratch, "CHECKPOINT_DISABLE": "1", "GOGC": "300"},
            "capture_output": True,
        }
        subprocess.run([*command, "init", "-backend=false", f"-plugin-dir={scratch}/mirror"], check=True, **options)
        answer = json.loads(subprocess.run([*command, "validate", "-json"], check=False, **options).stdout)
    errors = defaultdict(set)
    for each in (each for each in answer["diagnostics"] if each["severity"] == "error" and "range" in each):
        errors[each["range"]["filename"].removesuffix(".tf")].add(f"{each['summary']}: {each['detail']}")
    return dict(errors)


def with_known_values(text, filler):
    """A plural is mostly a collection, which no one filler fits."""
    text = text.replace("for_each = var.any", "for_each = [1]").replace("s = var.any", "s = null")
    return text.replace("var.any", filler)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("clones", nargs="+")
    parser.add_argument("--blocks", type=int, default=300)
    parser.add_argument("--hide", type=int, default=0, help="leave the newest releases out of the history")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    (provider, version), rng = release_of(options.binary), random.Random(options.seed)

    blocks, taken, texts, slips = sorted(set(real_blocks(options.clones, provider))), Counter(), {}, {}
    rng.shuffle(blocks)
    for mode, kind, parts in blocks:
        taken[mode, kind] += 1
        if taken[mode, kind] <= MOST_OF_A_TYPE and (number := len(slips)) < options.blocks:
            slips[number], other, altered, read = slipped(kind, parts, rng)
            texts[f"real{number}"] = spelled(mode, kind, f"real{number}", parts)
            texts[f"slip{number}"] = spelled(mode, other, f"slip{number}", altered, read)
    base = root_of(provider, version)
    head = base | {f"{name}.tf": text for name, text in texts.items()}
    refused = refused_by_terraform(options.binary, provider, str(version), head)

    whole = library.history_of(provider)
    history = until(whole, len(whole.releases) - options.hide) if options.hide else whole
    with mock.patch.object(library, "history_of", lambda _: history):
        report = reviewed(*({path: text.encode() for path, text in side.items()} for side in (base, head)))
    findings = [each for each in report.findings if each.rule == "provider-schema"]
    named = [(address.rpartition(".")[2], each) for each in findings for address in each.addresses]
    blocked = {name: each.evidence for name, each in named if each.severity == "error"}
    warned = {name for name, _ in named} - blocked.keys()

    made, caught, told = Counter(), Counter(), 0
    for number, slip in slips.items():
        if (name := f"slip{number}") in refused and f"real{number}" not in refused:
            made[slip] += 1
            caught[slip] += name in blocked
            told += name in warned
            if name not in blocked and name not in warned:
                print(f"missed {slip}: {texts[name].split()[1]} {min(refused[name])[:150]!r}")
    wrong = blocked.keys() - refused.keys()
    # The older plugin SDK looks into a nested block only once all of it is known, which is during the plan.
    for filler in ("null", '"1"'):
        twins = {name: name.replace("slip", "real") for name in wrong}
        known = base | {f"{name}.tf": with_known_values(texts[name], filler) for name in (*twins, *twins.values())}
        later = refused_by_terraform(options.binary, provider, str(version), known) if wrong else {}
        for name, twin in twins.items():
            if errors := later.get(name, set()) - later.get(twin, set()):
                print(f"refused once its block is known: {name} {min(errors)[:150]!r}")
                wrong.remove(name)
                refused[name] = errors
    for name in sorted(wrong):
        print(f"WRONG {name}: {blocked[name]}")
    print(
        f"{provider} {version}, read up to {history.releases[-1].version}: blocked {caught.total()} of {made.total()} "
        f"refused slips ({', '.join(f'{each} {caught[each]}/{made[each]}' for each in sorted(made))}), "
        f"warned of {told} more, and blocked {len(wrong)} of {len(texts.keys() - refused.keys())} valid blocks"
    )
    raise SystemExit(bool(wrong) or caught.total() < (0.8 if options.hide else 0.95) * made.total())


if __name__ == "__main__":
    main()
