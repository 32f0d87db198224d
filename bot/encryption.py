"""Recognising files that a repository keeps encrypted or elsewhere, and that are valid where they are applied."""

from __future__ import annotations

from bot.patterns import deferred

_SOPS = deferred(rb'ENC\[AES256_GCM,|"sops"\s*:')
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_TOOLS = {
    b"\0GITCRYPT": "git-crypt",
    b"$ANSIBLE_VAULT": "Ansible Vault",
    b"-----BEGIN PGP MESSAGE": "PGP",
    b"-----BEGIN AGE": "age",
    b"age-encryption.org": "age",
}


def encrypting_tool(data: bytes) -> str | None:
    """The tool that encrypted the whole file, if one did."""
    return next((tool for start, tool in _TOOLS.items() if data.startswith(start)), None)


def why_withheld(data: bytes) -> str | None:
    """Why these bytes are not the file's real content, if they are not."""
    if data.startswith(_LFS_POINTER):
        return "it is a Git LFS pointer"
    return f"it is encrypted with {tool}" if (tool := encrypting_tool(data)) else None


def hides_values(data: bytes) -> bool:
    """Whether the file is encrypted whole, or value by value as SOPS does it."""
    return bool(encrypting_tool(data)) or bool(_SOPS.search(data))
