"""The DNS records that validate an ACM certificate. There is one for each of its domains, which are their keys."""

from __future__ import annotations

from bot.hcl.values import ListValue, SetValue, Unknown, Value

VALIDATION_OPTIONS = ("aws_acm_certificate", "domain_validation_options")
DECIDING = ("domain_name", "subject_alternative_names", "validation_method")
FROM_THE_CLOUD = ("resource_record_name", "resource_record_type", "resource_record_value")


def validation_options(term: Unknown, domain: Value, others: Value, method: Value) -> Value:
    """`term` is the attribute, and stays unless the arguments tell all the domains."""
    if method != "DNS" or not isinstance(others, tuple | SetValue | None):
        return term
    domains = [domain, *(others or ())]
    if not all(isinstance(each, str) and each.islower() for each in domains):
        return term
    return ListValue(
        {
            "domain_name": each,
            **{name: Unknown("get", (Unknown("get", (term, each)), name)) for name in FROM_THE_CLOUD},
        }
        for each in sorted({*map(str, domains)})
    )
