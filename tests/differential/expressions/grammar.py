"""Seeded random expressions. In a form, `<kind>` is an expression of that kind, and `<kind:x=kind>` also binds x."""

import random
import re


def _forms(text):
    return [form.strip() for line in text.strip().splitlines() for form in line.split(" ¦ ")]


LEAVES = {
    "str": r"""
        "a" ¦ "b" ¦ "c" ¦ "" ¦ "1" ¦ "10" ¦ "true" ¦ "a-b_c" ¦ "Hello wORLD" ¦ " a,b,,c " ¦ "x/y/z.tf" ¦ "/a//b/"
        "a\nb\n" ¦ "<é&ß>" ¦ "e\u0301👩‍👩‍👧" ¦ "say \"hi\"\\" ¦ "eu-west-1"
    """,
    "num": "0 ¦ 1 ¦ 2 ¦ 3 ¦ 7 ¦ 10 ¦ 255 ¦ (-1) ¦ (-4) ¦ 0.1 ¦ 0.5 ¦ 2.675 ¦ 1e3 ¦ 123456789012345678901",
    "small": "0 ¦ 0 ¦ 1 ¦ 1 ¦ 2 ¦ 3 ¦ (-1)",
    "bool": "true ¦ false",
    "key": '"a" ¦ "b" ¦ "c"',
    "strs": '[] ¦ ["a"] ¦ ["b", "a"] ¦ ["a", "", "c", "a"] ¦ tolist(["c", "b"])',
    "nums": "[] ¦ [1] ¦ [10, 2] ¦ [3, 1, 3] ¦ range(3)",
    "set": 'toset(["b", "a"]) ¦ toset(["c"]) ¦ toset([])',
    "map": '{} ¦ {a = "x"} ¦ {b = "y", a = "z"} ¦ tomap({c = "x", a = "x"})',
    "obj": '{a = "p", n = 1, l = []} ¦ {a = "q", n = 20, l = ["b", "a"]}',
    "objs": '[] ¦ [{a = "p", n = 2, l = ["c"]}, {a = "o", n = 10, l = ["a", "b"]}]',
    "any": 'null ¦ 1 ¦ "a" ¦ true ¦ [] ¦ {}',
    "pattern": r"""
        "[a-z]+" ¦ "a*" ¦ "(a)|(b)" ¦ "(?P<x>\\w)(?P<y>\\d)?" ¦ "^(.)(.*)$" ¦ "\\s" ¦ "(?i)HELLO" ¦ "(" ¦ "" ¦ "\\pL"
        "[[:upper:]]" ¦ "\\b"
    """,
    "cidr": '"10.0.0.0/16" ¦ "192.168.1.77/24" ¦ "10.1.2.3/31" ¦ "fd00:1::/56" ¦ "10.0.0/8"',
    "time": '"2024-02-29T23:04:05Z" ¦ "1999-12-31T12:00:00.5-07:30" ¦ "2023-02-29T00:00:00Z"',
}

FORMS = {
    "str": r"""
        "${<str>}-${<num>}" ¦ "p${<bool>}" ¦ "${<str>}" ¦ "%{if <bool>}${<str>}%{else}no%{endif}"
        "%{for i, x in <strs>} ${i}=${<str:x=str>} %{~ endfor}" ¦ (<bool> ? <str> : <str>) ¦ (<bool> ? <num> : <str>)
        <strs>[<small>] ¦ <map>[<key>] ¦ <map>.a ¦ <obj>.a ¦ <objs>[<small>].a ¦ try(<str>, <str>)
        lower(<str>) ¦ upper(<str>) ¦ title(<str>) ¦ chomp(<str>) ¦ trimspace(<str>) ¦ strrev(<str>)
        trim(<str>, <str>) ¦ trimprefix(<str>, <key>) ¦ trimsuffix(<str>, <key>) ¦ substr(<str>, <small>, <small>)
        join(<str>, <strs>) ¦ join(",", <set>, <nums>) ¦ indent(2, <str>) ¦ basename(<str>) ¦ dirname(<str>)
        replace(<str>, <str>, <str>) ¦ replace(<str>, "/${<pattern>}/", "[$1|$${x}|$0a|$$]") ¦ tostring(<num>)
        format("%s-%d", <str>, <num>) ¦ format("%v|%#v", <any>, <any>) ¦ format("%5s|%-4.2s|%q", <str>, <str>, <str>)
        format("%03d|%+[1]d|%[1]x|%[1]v", <num>) ¦ format("%f|%.2[1]f|%[1]e|%[1]g|%8.3[1]g", <num>)
        format("%t", <bool>)
        element(<strs>, <small>) ¦ lookup(<map>, <key>, <str>) ¦ lookup(<map>, <key>) ¦ coalesce(<str>, <str>)
        coalesce(null, <num>, <str>) ¦ jsonencode(<any>) ¦ yamlencode(<any>) ¦ urlencode(<str>) ¦ core::md5(<str>)
        base64encode(<str>) ¦ base64decode(base64encode(<str>)) ¦ base64decode(<str>) ¦ sha1(<str>) ¦ sha256(<str>)
        base64sha512(<str>) ¦ uuidv5("dns", <str>) ¦ textencodebase64(<str>, "UTF-16LE")
        nonsensitive(sensitive(<key>))
        cidrhost(<cidr>, <num>) ¦ cidrsubnet(<cidr>, <small>, <small>) ¦ cidrnetmask(<cidr>)
        timeadd(<time>, "${<small>}h30m") ¦ formatdate("EEE, D MMM YYYY HH:mm:ss aa ZZZ 'at' Z", <time>)
    """,
    "num": """
        (<num> + <num>) ¦ (<num> - <num> * <num>) ¦ (<num> / <num>) ¦ (<num> % <num>) ¦ (-<num>)
        (<bool> ? <num> : <num>)
        (<str> + 1) ¦ length(<strs>) ¦ length(<set>) ¦ length(<map>) ¦ length(<str>) ¦ length(<objs>) ¦ <obj>.n
        <nums>[<small>] ¦ abs(<num>) ¦ ceil(<num>) ¦ floor(<num>) ¦ signum(<num>) ¦ min(<num>, <num>) ¦ max(<nums>...)
        sum(<nums>) ¦ pow(<small>, <small>) ¦ tonumber(<str>) ¦ parseint(<str>, 16) ¦ index(<strs>, <key>)
        try(<num>, <num>) ¦ timecmp(<time>, <time>)
    """,
    "bool": """
        (<bool> && <bool>) ¦ (<bool> || <bool> && <bool>) ¦ (!<bool>) ¦ (<num> < <num>) ¦ (<num> >= <num>)
        (<str> == <str>) ¦ (<str> != "") ¦ (<any> == <any>) ¦ (<any> != null) ¦ (<strs> == <strs>) ¦ (<map> == {})
        (<bool> == true) ¦ (length(<strs>) > 0) ¦ (<bool> ? <bool> : <bool>) ¦ can(<any>) ¦ can(regex(<pattern>, <str>))
        contains(<strs>, <str>) ¦ contains(<set>, <key>) ¦ contains(<nums>, <num>) ¦ tobool(<str>)
        startswith(<str>, <key>) ¦ endswith(<str>, <key>) ¦ strcontains(<str>, <key>)
        alltrue([for x in <strs> : <bool:x=str>]) ¦ anytrue([<bool>, <bool>])
    """,
    "strs": """
        [<str>] ¦ [<str>, <str>] ¦ (<bool> ? <strs> : <strs>) ¦ (<bool> ? <nums> : <strs>) ¦ <objs>[*].a ¦ <str>[*]
        <objs>.*.a ¦ <obj>.l ¦ [for x in <strs> : <str:x=str>] ¦ [for x in <set> : x if <bool:x=str>]
        [for k, v in <map> : "${k}${<str:v=str>}"] ¦ [for o in <objs> : <str:o=obj> if <bool:o=obj>]
        tolist(<strs>) ¦ tolist(<set>) ¦ tolist([<num>, <bool>, <str>]) ¦ concat(<strs>, <strs>) ¦ compact(<strs>)
        flatten([<strs>, [<set>, <str>]]) ¦ flatten(<objs>[*].l) ¦ distinct(<strs>) ¦ sort(<strs>) ¦ sort(<nums>)
        reverse(<strs>) ¦ slice(<strs>, 0, <small>) ¦ keys(<map>) ¦ values(<map>) ¦ split(<str>, <str>)
        coalescelist(<strs>, <strs>) ¦ formatlist("%s:%s", <strs>, <str>) ¦ try(<strs>, []) ¦ <set>[*]
        matchkeys(<strs>, ["a", "b"], <strs>) ¦ cidrsubnets(<cidr>, 4, 2, <small>) ¦ concat([<strs>, <strs>]...)
    """,
    "nums": """
        [<num>, <num>] ¦ range(<small>) ¦ range(<small>, 4, 0.5) ¦ range(<small>, <small>, <small>) ¦ <objs>[*].n
        [for i, x in <nums> : i + <num:x=num>] ¦ concat(<nums>, <nums>) ¦ tolist(toset(<nums>)) ¦ distinct(<nums>)
    """,
    "set": """
        toset(<strs>) ¦ toset([<str>, <str>]) ¦ setunion(<set>, <strs>) ¦ setintersection(<set>, <set>)
        setsubtract(<set>, <strs>) ¦ (<bool> ? <set> : []) ¦ (<bool> ? [<key>] : <set>) ¦ toset(keys(<map>))
    """,
    "map": """
        {a = <str>, b = <str>} ¦ {(<key>) = <str>, (<str>) = <str>} ¦ merge(<map>, <map>)
        merge(<map>, null, {c = <str>})
        merge([for x in <strs> : {(x) = <str:x=str>}]...) ¦ tomap(<map>) ¦ tomap({a = <num>, b = <str>})
        {for x in <strs> : x => <str:x=str>} ¦ {for k, v in <map> : k => v if <bool:v=str>}
        {for k, v in <set> : k => v}
        {for o in <objs> : o.a => <str:o=obj>} ¦ (<bool> ? <map> : <map>) ¦ (<bool> ? {a = <num>, c = <str>} : {})
        zipmap(["a", <key>], [<str>, <str>]) ¦ zipmap(<strs>, <strs>) ¦ try(<map>, {})
    """,
    "obj": """
        {a = <str>, n = <num>, l = <strs>} ¦ merge(<obj>, {n = <num>}) ¦ (<bool> ? <obj> : <obj>) ¦ <objs>[0]
    """,
    "objs": """
        [<obj>, <obj>] ¦ tolist(<objs>) ¦ tolist(toset(<objs>)) ¦ concat(<objs>, <objs>) ¦ (<bool> ? <objs> : [])
        [for x in <strs> : {a = x, n = <num>, l = <strs:x=str>}] ¦ distinct(<objs>) ¦ <obj>[*]
        [for o in toset(<objs>) : o]
    """,
    "any": r"""
        <str> ¦ <num> ¦ <bool> ¦ <strs> ¦ <nums> ¦ <set> ¦ <map> ¦ <obj> ¦ <objs> ¦ [<any>, <any>] ¦ {a = <any>}
        one(<strs>) ¦ one(<set>) ¦ chunklist(<strs>, <small>) ¦ setproduct(<strs>, <nums>) ¦ setproduct(<set>, <strs>)
        transpose({a = <strs>, b = <strs>}) ¦ {for x in <strs> : <key> => x...} ¦ regex(<pattern>, <str>)
        regexall(<pattern>, <str>) ¦ jsondecode(jsonencode(<any>)) ¦ yamldecode(yamlencode(<any>)) ¦ jsondecode(<str>)
        yamldecode("k: ${<str>}") ¦ csvdecode("h,i\n${<key>},${<str>}") ¦ toset(<objs>) ¦ <any>[*] ¦ try(<any>.a, null)
        (<bool> ? null : <any>) ¦ lookup(<obj>, <key>, null) ¦ toset([<strs>, <strs>]) ¦ tomap({a = <strs>, b = <nums>})
    """,
}

_LEAVES = {kind: _forms(text) for kind, text in LEAVES.items()}
_FORMS = {kind: _forms(text) for kind, text in FORMS.items()}
_HOLE = re.compile(r"<([a-z]+)(?::(\w)=([a-z]+))?>")
_MAX_DEPTH = 4


def expressions(seed, count, ill_typed=0.02):
    """`ill_typed` is the share of places that get an expression of any kind at all."""
    chance = random.Random(seed)

    def grow(kind, depth, bound):
        if chance.random() < ill_typed:
            kind = chance.choice(list(_FORMS))
        names = [name for name, its_kind in bound.items() if its_kind == kind]
        if names and chance.random() < 0.5:
            return chance.choice(names)
        if depth <= 0 or kind not in _FORMS:
            return chance.choice(_LEAVES[kind])

        def fill(hole):
            return grow(hole[1], depth - chance.choice((1, 1, 2)), {**bound, hole[2]: hole[3]} if hole[2] else bound)

        return _HOLE.sub(fill, chance.choice(_FORMS[kind]))

    kinds = chance.choices(list(_FORMS), [len(forms) for forms in _FORMS.values()], k=count)
    return [grow(kind, chance.randint(1, _MAX_DEPTH), {}) for kind in kinds]
