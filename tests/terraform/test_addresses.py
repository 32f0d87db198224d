import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.hcl.syntax.parse import parse_expression
from bot.hcl.syntax.traversals import traversal
from bot.terraform.addresses import MODULE, InvalidAddress, Provider, Step, parse_address, show, spelled

NAMES = st.from_regex(r"[a-zé_][a-z0-9_-]{0,6}", fullmatch=True)
# Terraform normalises Unicode, so combining marks would not come back as they went in.
TEXT = st.text(st.characters(codec="ascii") | st.sampled_from('é\u2028\U0001f600"\\${%'), max_size=10)
KEYS = st.none() | st.integers(0, 10**6) | TEXT | st.sampled_from(["${a}", "$${a}", "%{if}", '"]', "0"])
CALLS = st.lists(st.builds(Step, st.just(MODULE), NAMES, KEYS), max_size=3)
LAST = st.builds(Step, st.sampled_from([MODULE, "aws_x", "null_resource", "data.aws_x"]), NAMES, KEYS)


def read(text):
    return parse_address(traversal(parse_expression(text)))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(CALLS, LAST)
def test_an_address_reads_back_as_it_is_written(calls, last):
    address = (*calls, last)
    assert show(address).isprintable()
    assert read(spelled(address).text) == address


@pytest.mark.parametrize(("text", "same"), [("module.a.0", "module.a[0]"), ("resource.aws_x.a", "aws_x.a")])
def test_other_spellings(text, same):
    assert show(read(text)) == same


@pytest.mark.parametrize("text", ["aws_x", "module.a.aws_x", "aws_x.a.id", "aws_x.a[0][1]", "aws_x[0].a", '"aws_x.a"'])
def test_what_is_no_address(text):
    with pytest.raises(InvalidAddress):
        read(text)


@pytest.mark.parametrize("source", ["aws", "HashiCorp/AWS", "registry.opentofu.org/hashicorp/aws"])
def test_spellings_of_a_provider(source):
    assert Provider.parse(source) == Provider("", "hashicorp", "aws")
