"""Every case in tests/cases, against its labels and what the real tool did."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from tests.oracle import casefile, score, subject, tool

CASES = [case for source in sorted(Path(__file__).with_name("cases").glob("*.yaml")) for case in casefile.load(source)]
# Their fix puts back a version that the author took away, which only `--unsafe` does.
UNDOING = ("restored-version-beside-a-password-and-a-heredoc", "restored-pin-keeps-the-new-comment")


def named(cases):
    """An id holds the rules that the case expects, so `pytest -k missing_moved` runs all of that rule's tests."""
    ids = ["+".join((case.name, *(rule.replace("-", "_") for rule in case.expect))) for case in cases]
    return pytest.mark.parametrize("case", cases, ids=ids)


def test_each_case_has_its_own_name_and_a_verdict_for_each_root():
    assert [name for name, count in Counter(case.name for case in CASES).items() if count > 1] == []
    assert [case.name for case in CASES if case.judged and set(case.verdict) != set(case.roots)] == []


@named(CASES)
def test_report(case, tmp_path):
    report = subject.report(case, case.head_tree, tmp_path / "cache")
    said = "".join(f"\n\n{finding.severity} {finding.rule}: {finding.message}" for finding in report.findings)
    faults = score.report_faults(case, report)
    for style, text in subject.printed(case, report).items() if case.never else ():
        faults += [f"{style} shows {secret!r}" for secret in case.never if secret in text]
    assert not faults, f"{'; '.join(faults)}\n{case.why}\n{case.verdict}{said}"


@named([case for case in CASES if case.keeps or case.unwritten])
def test_what_fix_keeps(case, tmp_path):
    fixed = "".join(subject.cured(case, tmp_path / "cache", unsafe=case.name in UNDOING).values())
    assert [text for text in case.keeps if text not in fixed] == []
    assert [text for text in case.unwritten if text in fixed] == []


@named([case for case in CASES if case.fix is not None and case.judged])
@pytest.mark.real_tools
def test_fix(case, tmp_path):
    if reason := tool.why_unavailable(case.tool):
        pytest.skip(reason)
    if tool.needs_moto(case):
        pytest.importorskip("moto.server", reason="needs moto: install the oracle extra")
    fixed = subject.cured(case, tmp_path / "cache", unsafe=True)
    assert score.fix_faults(case, tool.judge_once(case, fixed)) == []


@named([case for case in CASES if case.follow])
@pytest.mark.real_tools
def test_advice(case):
    if reason := tool.why_unavailable(case.tool):
        pytest.skip(reason)
    if tool.needs_moto(case):
        pytest.importorskip("moto.server", reason="needs moto: install the oracle extra")
    [root] = case.roots
    with tool.applied(case) as session:
        for step in case.follow:
            if isinstance(step, str):
                done = session.run(root, *step.split())
                assert done.returncode == 0, done.stderr
            else:
                case = replace(case, head=case.head | step)
                # Unlike a fresh checkout, this keeps what init wrote.
                casefile.write_tree(session.repo, case.head_tree, replacing=session.tree)
                session.tree = case.head_tree
        verdict = session.plan(root)
    assert {kind: found for kind, found in verdict.items() if kind != "moved"} == case.then
