"""Asks what a provider's history would have blocked of what its later releases accept.

python -m tests.trials.hindsight aws google azurerm
"""

import sys
from collections import Counter
from functools import cache

from bot.providers.certainty import Certainty, Witnesses
from bot.providers.checking import Cause, Refusal
from bot.providers.history import History
from bot.providers.library import history_of
from bot.providers.slips import words_of


@cache
def _first_use_of_words(whole):
    first = {}
    for kind in (kind for kind in whole.kinds() if not kind.startswith("~")):
        nodes = whole.nodes(kind)
        for name, node in [(kind, nodes[-1]), *((name, nodes[n]) for each in nodes for name, n in each.parts.items())]:
            for word in words_of(name):
                first[word] = min(first.get(word, len(whole.releases)), node.facts[0][0])
    return first


def until(whole, count):
    """The history as it stood after so many releases."""
    shortened = History(whole.path)
    shortened.about = whole.about | {"releases": whole.about["releases"][:count], "final": []}
    shortened.nodes = whole.nodes
    shortened.words = frozenset(word for word, place in _first_use_of_words(whole).items() if place < count)
    return shortened


def _paths(nodes):
    """Each node once, by its shortest path."""
    found, pending = {len(nodes) - 1: ()}, [len(nodes) - 1]
    for number in pending:
        for name, part in nodes[number].parts.items():
            if part not in found:
                found[part] = (*found[number], name)
                pending.append(part)
    return [(path, nodes[number]) for number, path in found.items()]


def _novelties(whole, kind):
    """Each thing that a release accepts and the one before it refuses, with the place of that earlier release."""
    ruled = [place for place, release in enumerate(whole.releases) if release.has_rules]
    for path, node in _paths(whole.nodes(kind)):
        for (_, old), (place, new) in zip([(0, None), *node.facts], node.facts, strict=False):
            if not place or not new or (path and not whole.releases[place - 1].attribute(kind, path[:-1])):
                continue
            if not old:
                yield place - 1, place, Refusal(Cause.NO_ARGUMENT if path else Cause.NO_TYPE, path)
            elif old.use == "required" and new.use != "required":
                yield place - 1, place, Refusal(Cause.MISSING, path)
            elif old.use != "output" and (("/" in old.type) != ("/" in new.type) or old.form == "block" != new.form):
                yield place - 1, place, Refusal(Cause.WRONG_TYPE, path)
        for (_, old), (place, new) in zip(node.rules, node.rules[1:], strict=False):
            before = ruled[ruled.index(place) - 1]
            for value in (value for value in new.one_of if old.one_of and old.breach(value)):
                yield before, place, Refusal(Cause.VALUE, path, detail="one of", value=value)
            if old.form and not new.form and whole.releases[place].attribute(kind, path):
                yield before, place, Refusal(Cause.VALUE, path, detail="form", value="?")


def main():
    for provider in sys.argv[1:]:
        whole, seen, blocked = history_of(provider), Counter(), Counter()
        shortened = cache(lambda count, whole=whole: until(whole, count))
        for kind in (kind for kind in whole.kinds() if not kind.startswith("~")):
            for before, place, refusal in _novelties(whole, kind):
                release, later = shortened(before + 1).releases[-1], whole.releases[place].version
                witnesses = Witnesses(release, None, later.major)
                (verdict,) = witnesses.judge(kind, lambda _, refusal=refusal: [refusal])
                label = refusal.detail or refusal.cause.value
                seen[label] += 1
                if verdict.certainty is Certainty.SURE:
                    blocked[label] += 1
                    print(f"  {label}: {'.'.join((kind, *refusal.path))} {refusal.value or ''}, taken by {later}")
        print(provider, "would have blocked", ", ".join(f"{blocked[each]} of {seen[each]} {each}" for each in seen))


if __name__ == "__main__":
    main()
