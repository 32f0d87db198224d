import pytest

from bot.diff.releases import version_in


@pytest.mark.parametrize(
    ("ref", "version"), [("v2", "2"), ("vpc-v1.2.3", "1.2.3"), ("fix-123", "None"), ("1234567", "None")]
)
def test_the_version_in_a_ref(ref, version):
    assert str(version_in(ref)) == version
