import json
import os
import random
import re
import subprocess

import pytest

from bot.sources.address import (
    ArchiveSource,
    GitSource,
    InvalidSource,
    LocalSource,
    OtherSource,
    RegistrySource,
    parse_source,
)
from tests.sources.support import real_tool, write

VALID = {
    "./a/../b/": LocalSource("b"),
    "..\\a": LocalSource("../a"),
    "./a//b": LocalSource("a/b"),
    "a/b/c": RegistrySource(None, "a", "b", "c"),
    "Example.com:8443/a/b/c//x/../y": RegistrySource("example.com:8443", "a", "b", "c", "y"),
    "gitlab.com/a/b/c": RegistrySource("gitlab.com", "a", "b", "c"),
    "github.com/a/b": GitSource("https://github.com/a/b.git"),
    "github.com/a/b/c?ref=v1": GitSource("https://github.com/a/b.git", "v1", "c"),
    "github.com/a/b.git//c?ref=x/y": GitSource("https://github.com/a/b.git", "x/y", "c"),
    "git::github.com/a/b": GitSource("https://github.com/a/b.git"),
    "git@example.com:a/b.git//c?ref=v1": GitSource("ssh://git@example.com/a/b.git", "v1", "c"),
    "git::git@example.com:a/b.git": GitSource("ssh://git@example.com/a/b.git"),
    "git::ssh://me@example.com:2222/a/b?depth=1&ref=v1": GitSource("ssh://me@example.com:2222/a/b", "v1"),
    "git://example.com/a.git": GitSource("git://example.com/a.git"),
    "git::/srv/a//b": GitSource("file:///srv/a", None, "b"),
    "https://example.com/a.zip//*?k=v": ArchiveSource("https://example.com/a.zip?k=v", "*", "zip"),
    "https://example.com/a?archive=tgz&checksum=md5:0": ArchiveSource("https://example.com/a", "", "tgz", "md5:0"),
    "https://example.com/a": ArchiveSource("https://example.com/a"),
    "s3::https://s3.amazonaws.com/b/a.zip": OtherSource("s3", "s3.amazonaws.com/b/a.zip"),
    "b.s3.amazonaws.com/a.zip": OtherSource("s3", "b.s3.amazonaws.com/a.zip"),
    "oci://example.com/a?tag=1": OtherSource("oci", "example.com/a"),
    "/srv/a": OtherSource("file", "/srv/a"),
}
INVALID = [
    *("", ".", "..", " ./a", "a", "a/b", "a/b/C", "a/b/c-d", "a/b/c?x=1", "a/b/c//../x", "localhost/a/b/c"),
    *("github.com/a", "gitlab.com/a/b", "git::./a", "me@example.com:a/b.git", "git::ssh://git@example.com:a/b.git"),
]


@pytest.mark.parametrize("text", VALID)
def test_reads(text):
    assert parse_source(text) == VALID[text]


@pytest.mark.parametrize("text", INVALID)
def test_refuses(text):
    with pytest.raises(InvalidSource):
        parse_source(text)


def test_terraform_refuses_the_same(tmp_path):
    texts = [*VALID, *INVALID]
    calls = {f"m{n}.tf": f'module "m{n}" {{ source = {json.dumps(text)} }}' for n, text in enumerate(texts)}
    # `providers` loads the configuration and fetches nothing.
    done = subprocess.run(
        [real_tool("terraform"), "providers", "-no-color"],
        cwd=write(tmp_path / "root", calls),
        env={**os.environ, "CHECKPOINT_DISABLE": "1"},
        capture_output=True,
        text=True,
    )
    refused = re.findall(r"Error: Invalid (?:registry )?module source address\s+on m(\d+)\.tf", done.stderr)
    assert {texts[int(number)] for number in refused} == set(INVALID)


def test_terragrunt_registry_addresses():
    assert parse_source("tfr:///a/b/c//d?version=1.0") == RegistrySource(None, "a", "b", "c", "d", "1.0")
    assert parse_source("tfr://example.com/a/b/c?version=2") == RegistrySource("example.com", "a", "b", "c", "", "2")


def test_spellings_share_a_package_and_print_no_credential():
    rng = random.Random(3)
    starts = ["github.com/", "git@github.com:", "git::ssh://git@GitHub.com:22/", "git::https://u:SECRET@github.com/"]
    for _ in range(300):
        subdir, ref = rng.choice(["", "a", "a/b"]), rng.choice(["v1.0", "a/b", "main"])
        tail = f"{rng.choice(['', '.git'])}{'//' * bool(subdir)}{subdir}?{rng.choice(['', 'sshkey=SECRET&'])}ref={ref}"
        source = parse_source(f"{rng.choice(starts)}Acme/vpc{tail}")
        assert "SECRET" not in f"{source} {source!r}"
        for read in (source, parse_source(str(source))):
            assert (read.package, read.subdir, read.ref) == ("github.com/acme/vpc", subdir, ref)
    for text in ("https://SECRET@example.com/a.zip?token=SECRET", "s3::https://example.com/a?aws_access_key_id=SECRET"):
        source = parse_source(text)
        assert "SECRET" not in f"{source} {source!r} {source.package}"


def test_any_text_is_read_or_refused():
    rng = random.Random(4)
    pieces = [
        "git::",
        "https://",
        "ssh://",
        "tfr://",
        "github.com",
        "git@",
        "/",
        "//",
        "..",
        ":",
        "?",
        "ref=",
        *"a1[]@%\n",
    ]
    accepted = 0
    for _ in range(5000):
        try:
            source = parse_source("".join(rng.choices(pieces, k=rng.randint(1, 8))))
        except InvalidSource:
            continue
        accepted += 1
        assert str(source) and isinstance(source.package, str)
        assert not getattr(source, "subdir", "").startswith(("../", "/"))
    assert accepted > 300
