"""The first releases of Terraform and OpenTofu that have a part of the language, from their changelogs."""

from __future__ import annotations

from msgspec import Struct

from bot.versions import Version


class Since(Struct, frozen=True):
    """None stands for a tool that lacks it in every release."""

    terraform: str | None
    # OpenTofu began at 1.6, with all that Terraform 1.5 had.
    tofu: str | None = "0"

    def release(self, tofu: bool) -> Version | None:
        written = self.tofu if tofu else self.terraform
        return Version.parse(written) if written else None


ALWAYS = Since("0")
# What a release after these adds is not known here.
FIRST_UNKNOWN = Since("1.17", "1.13")

FUNCTIONS = {
    name: since
    for names, since in {
        "sum": Since("0.13"),
        "alltrue anytrue textdecodebase64 textencodebase64": Since("0.14"),
        "nonsensitive one sensitive": Since("0.15"),
        "endswith startswith timecmp": Since("1.3"),
        "plantimestamp strcontains": Since("1.5"),
        "base64gunzip cidrcontains urldecode": Since(None, "1.7"),
        "issensitive": Since("1.8", "1.7"),
        "templatestring": Since("1.9", "1.7"),
        "ephemeralasnull": Since("1.10", "1.11"),
        "convert": Since("1.15", "1.13"),
        "assumeequal assumenotnull assumestringprefix assumelistlength assumelistlengthmax assumelistlengthmin "
        "assumemaplength assumemaplengthmax assumemaplengthmin assumesetlength assumesetlengthmax "
        "assumesetlengthmin": Since(None, "1.13"),
    }.items()
    for name in names.split()
}
