from __future__ import annotations

from pathlib import Path

import click

from bot.analyzers.registry import RULES
from bot.cli import CannotRun
from bot.spelling import closest

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the pages inside the package; a checkout has them in its manual.
_PAGES = (_PACKAGE / "rule_pages", _PACKAGE.parent / "docs" / "rules")


@click.command()
@click.argument("rule", required=False)
def explain(rule: str | None) -> None:
    """Print a rule's page, or list the rules."""
    if rule is None:
        click.echo("\n".join(f"{name:<26}{known.summary}" for name, known in sorted(RULES.items())))
        return
    name = rule.strip().lower().replace("_", "-")
    if name not in RULES:
        close = closest(name, RULES)
        hint = f"did you mean {close}?" if close else "`foreshock explain` lists them"
        raise CannotRun(f"there is no rule {rule!r}; {hint}")
    pages = next(directory for directory in _PAGES if directory.is_dir())
    click.echo((pages / f"{name}.md").read_text(encoding="utf-8"), nl=False)
