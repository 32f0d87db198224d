import re
from pathlib import Path

import pytest

from bot.analyzers.registry import RULES
from tests.reviewing import review

PAGES = Path(__file__).parents[2] / "docs" / "rules"


def test_each_rule_has_a_page_and_each_page_a_rule():
    assert {page.stem for page in PAGES.iterdir()} == set(RULES)


@pytest.mark.parametrize("rule", RULES)
def test_the_example_gets_its_rule(rule):
    page = (PAGES / f"{rule}.md").read_text()
    base, head = {}, {}
    for path, lines in re.findall(r"^ # (\S+)\n((?:[-+].*\n| (?!# ).*\n)*)", page, re.M):
        for tree, signs in ((base, " -"), (head, " +")):
            tree[path] = "".join(line[1:] + "\n" for line in lines.splitlines() if line[0] in signs)
    assert rule in {finding.rule for finding in review(base, head).findings}
