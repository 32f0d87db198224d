"""Functions on IP address ranges."""

from __future__ import annotations

import ipaddress
import re
from typing import TypeAlias

from bot.hcl.functions.signature import Family, Undetermined, big_integer, integer, taking, text
from bot.hcl.values import EvaluationError, ListValue, Value
from bot.hcl.values.types import STRING
from bot.patterns import deferred

FUNCTIONS = Family()
define = FUNCTIONS.define

_Network: TypeAlias = ipaddress.IPv4Network | ipaddress.IPv6Network
_MAX_NEW_BITS = 32
_LEADING_ZEROS = deferred(r"(?<![0-9a-fA-F])0+(?=[0-9])")


@taking(STRING)
def _network(value: Value) -> _Network:
    prefix = text(value)
    if not re.fullmatch(r"[0-9a-fA-F:.]+/[0-9]+", prefix):
        raise EvaluationError("an address range in CIDR notation is required")
    try:
        network = ipaddress.ip_network(_LEADING_ZEROS.sub("", prefix), strict=False)
    except ValueError:
        raise EvaluationError("an address range in CIDR notation is required") from None
    if isinstance(network, ipaddress.IPv6Network) and network.network_address.ipv4_mapped:
        raise Undetermined  # Terraform's results for these follow no rule.
    return network


def _subnet(network: _Network, offset: int, length: int) -> str:
    return f"{network.network_address + offset}/{length}"


@define("cidrhost", _network, big_integer, blames_call=True)
def cidrhost(network: _Network, host: int) -> Value:
    if not -network.num_addresses <= host < network.num_addresses:
        raise EvaluationError("the range has no host of that number")
    return str(network[host])


@define("cidrnetmask", _network, blames_call=True)
def cidrnetmask(network: _Network) -> Value:
    if network.version != 4:
        raise EvaluationError("only an IPv4 range has a netmask")
    return str(network.netmask)


@define("cidrsubnet", _network, integer, big_integer, blames_call=True)
def cidrsubnet(network: _Network, new_bits: int, position: int) -> Value:
    if new_bits < 0 or position < 0:
        raise Undetermined  # Terraform accepts these, and answers with a range outside the network.
    length = network.prefixlen + new_bits
    if length > network.max_prefixlen or position >> new_bits:
        raise EvaluationError("the range has no such subnet")
    return _subnet(network, position << (network.max_prefixlen - length), length)


@define("cidrsubnets", _network, rest=integer, of=STRING)
def cidrsubnets(network: _Network, *extensions: int) -> Value:
    subnets: list[Value] = []
    free = 0
    for new_bits in extensions:
        length = network.prefixlen + new_bits
        if new_bits < 1 or length > network.max_prefixlen:
            raise EvaluationError("the prefix cannot be extended by that many bits")
        if new_bits > _MAX_NEW_BITS:
            raise Undetermined  # OpenTofu takes it from 1.13 on, and Terraform does not.
        size = 1 << (network.max_prefixlen - length)
        start = free + -free % size
        free = start + size
        if free > network.num_addresses:
            raise EvaluationError("the range has no room for these subnets")
        subnets.append(_subnet(network, start, length))
    return ListValue(subnets)


@define("cidrcontains", _network, text)
def cidrcontains(network: _Network, other: str) -> Value:
    inner = _network(other if "/" in other else f"{other}/{128 if ':' in other else 32}")
    if inner.version != network.version:
        raise EvaluationError("the addresses are of different families")
    return inner.network_address in network and inner.broadcast_address in network
