"""Upgrades the provider under real blocks, and has `terraform validate` judge them before and after the safe fixes.

python -m tests.trials.provider_upgrades OLD/terraform-provider-aws_v5.100.0 NEW/terraform-provider-aws_v6.46.0 CLONE...
"""

import argparse
import random
from pathlib import Path

from bot.analyzers.fixes.applying import apply_edits
from bot.prober.__main__ import release_of
from bot.sources.trees.memory import MemoryTree
from tests.trials.provider_slips import real_blocks, refused_by_terraform, root_of, spelled
from tests.trials.validator import reviewed


def files_under(binary, texts):
    return root_of(*release_of(binary)) | {f"{name}.tf": text for name, text in texts.items()}


def refused_under(binary, files):
    provider, version = release_of(binary)
    return refused_by_terraform(binary, provider, str(version), files)


def encoded(files):
    return {path: text.encode() for path, text in files.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path)
    parser.add_argument("new", type=Path)
    parser.add_argument("clones", nargs="+")
    parser.add_argument("--blocks", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    blocks = sorted(set(real_blocks(options.clones, release_of(options.new)[0])))
    drawn = random.Random(options.seed).sample(blocks, min(options.blocks, len(blocks)))
    texts = {f"b{number}": spelled(mode, kind, f"b{number}", parts) for number, (mode, kind, parts) in enumerate(drawn)}
    for name in refused_under(options.old, files_under(options.old, texts)):
        del texts[name]

    head = files_under(options.new, texts)
    broken = refused_under(options.new, head)
    findings = reviewed(encoded(files_under(options.old, texts)), encoded(head)).findings
    errors = [each for each in findings if each.severity == "error"]
    blocked = {address.rpartition(".")[2]: each.evidence for each in errors for address in each.addresses}
    for name in sorted(broken.keys() - blocked.keys()):
        print(f"missed: {texts[name].split()[1]} {min(broken[name])[:150]!r}")
    for name in (wrong := sorted(blocked.keys() - broken.keys())):
        print(f"WRONG {name}: {blocked[name][:300]}")

    safe = (edit for each in errors if not each.fix_is_guess for edit in each.edits)
    written = {path: text.decode() for path, text in apply_edits(MemoryTree(encoded(head)), safe).items()}
    left = refused_under(options.new, head | written) if written else broken
    harmed = [name for name in left if left[name] - broken.get(name, set())]
    print(
        f"of {len(texts)} valid blocks the upgrade breaks {len(broken)}. Blocked {len(blocked) - len(wrong)} of those "
        f"and {len(wrong)} others. Fixes edit {len(written)}, mend {len(broken) - len(left)} and harm {len(harmed)}"
    )
    raise SystemExit(bool(wrong or harmed))


if __name__ == "__main__":
    main()
