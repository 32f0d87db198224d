"""What the words in a file's name say of it."""

from __future__ import annotations

import posixpath
import re

_SAMPLE_WORDS = frozenset({"example", "examples", "sample", "samples", "template", "templates", "dist", "fixtures"})
_SHARED_WORDS = frozenset({"common", "global", "globals", "shared", "defaults", "base", "all"})
# They say what a file is, and not where it applies: prod.secrets.tfvars goes with prod.tfvars.
_SECRET_WORDS = frozenset({"secret", "secrets", "enc", "encrypted", "sops"})
_NEUTRAL_WORDS = _SECRET_WORDS | {"terraform", "vars", "tfvars", "variables", "inputs"}


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.lower())


def stem_of(path: str) -> str:
    return posixpath.basename(path).removesuffix(".json").removesuffix(".tfvars").removesuffix(".auto")


def is_shared(name: str) -> bool:
    """Whether it names no environment."""
    return set(words_of(name)) <= _SHARED_WORDS | _NEUTRAL_WORDS


def is_for_all(name: str) -> bool:
    """Whether it says that it is for every environment."""
    return is_shared(name) and not _SHARED_WORDS.isdisjoint(words_of(name))


def is_secret(name: str) -> bool:
    return not _SECRET_WORDS.isdisjoint(words_of(name))


def label_of(stem: str, *noise: str) -> str:
    """The environment that it names, if any."""
    pieces = re.findall(r"([._-]*)([^._-]+)", stem)
    kept = (mark + word for mark, word in pieces if word.lower() not in _NEUTRAL_WORDS and word.lower() not in noise)
    label = "".join(kept).lstrip("._-")
    return "" if is_shared(label) else label


def is_surely_a_sample(path: str) -> bool:
    """`email-templates` and `prod-dist` may be live, unlike `templates/` and `prod.dist.tfvars`."""
    return any(word.startswith(("example", "sample")) for word in _SAMPLE_WORDS.intersection(words_of(path))) or any(
        name.strip("_") in _SAMPLE_WORDS for name in re.split(r"[/.]", path.lower())
    )


def is_sample_file(path: str) -> bool:
    return not _SAMPLE_WORDS.isdisjoint(words_of(path))
