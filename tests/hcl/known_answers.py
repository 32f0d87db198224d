"""What Terraform makes of some expressions. tests/differential/expressions checks this table against the tool."""

from tests.differential.expressions.console import ERROR, Answer

# expression ⇒ its JSON ⇒ which of its collections are lists, sets and maps
_TABLE = r"""
7 - 2 * 3 % 4 ⇒ 5
[-7 % 3, 7 % -3, 5 % 0, 5.5 % 2] ⇒ [-1,1,5,1.5]
[1 / 4, 6 / 3, floor(1 / 3 * 3), "2" + 1] ⇒ [0.25,2,1,3]
123456789012345678901 * 10 ⇒ 1234567890123456789010
0 / 0 ⇒ error
true + 1 ⇒ error
[1 == true, 0 == false, 1 == "1", 1 == 1.0, [1] == [true]] ⇒ [false,false,false,true,false]
[tolist(["a"]) == ["a"], tomap({a = 1}) == {a = 1}, compact([]) == range(0)] ⇒ [false,false,false]
[false && [][0], [][0] && false, [][0] || true, true && null, null || true] ⇒ [false,false,true,false,true]
true && [][0] ⇒ error
false || null ⇒ error
true ? 1 : "a" ⇒ "1"
true ? 1 : false ⇒ error
true ? ["a"] : [] ⇒ ["a"] ⇒ list
true ? ["b", "a", "b"] : toset([]) ⇒ ["a","b"] ⇒ set
true ? {a = 1, b = "x"} : {} ⇒ {"a":"1","b":"x"} ⇒ map
true ? 1 : [][0] ⇒ 1
true ? 1 : "a${[][0]}" ⇒ "1"
true ? [1] : [[][0], "a"] ⇒ ["1"] ⇒ list
true ? [10, 0.1] : sort([]) ⇒ ["10","0.1"] ⇒ list
tomap({a = setsubtract([], ["c"])[*], b = range(1)}) ⇒ {"a":[],"b":["0"]} ⇒ map list list
null ? 1 : 2 ⇒ error
"${1.50}|${true}|%{for i, x in ["a", "b"]}${i}${x}%{endfor}|%{if false}no%{endif}" ⇒ "1.5|true|0a1b|"
"a${null}" ⇒ error
"e${"\u0301"}" == "é" ⇒ true
[["a", "b"]["1"], {1 = "x"}[1], {a = 1, a = 2}.a] ⇒ ["b","x",2]
["a"][-1] ⇒ error
toset(["a"])[0] ⇒ error
[for k, v in {b = 1, a = 2} : "${k}${v}"] ⇒ ["a2","b1"]
{for k, v in toset(["b", "a"]) : k => v if v != "b"} ⇒ {"a":"a"}
{for x in ["a", "b", "a"] : x => 1...} ⇒ {"a":[1,1],"b":[1]}
{for x in ["a", "a"] : x => 1} ⇒ error
[for x in [] : x if tobool("maybe")] ⇒ error
[for x in [] : [][0] if x.a] ⇒ []
[null[*], "a"[*], [{a = [1, 2]}][*].a[0], [{a = [1, 2]}].*.a[0]] ⇒ [[],["a"],[1],[1,2]]
toset([10, 9, null]) ⇒ [9,10,null] ⇒ set
toset([{n = 10}, {n = 9}, {n = 1}]) ⇒ [{"n":10},{"n":1},{"n":9}] ⇒ set
[for x in toset([["é"], ["\u200d"]]) : x[0] == "é"] ⇒ [false,true]
[try({}.a, [][0], 3), can({}.a), can(null)] ⇒ [3,false,true]
max([1, 5]...) ⇒ 5
core::length("e\u0301👩‍👩‍👧\r\n") ⇒ 3
[lookup(tomap({a = "x"}), "b", 1), lookup({a = "x"}, "b", 1), lookup({a = null}, "a", 1)] ⇒ ["1",1,null]
lookup(tomap({a = 1}), "a", "x") ⇒ error
[merge(), merge({a = 1}, null, {a = 2})] ⇒ [{},{"a":2}]
[coalesce("", null, 0, "a"), coalesce(null, 2, {})] ⇒ ["0",2]
concat(tolist([1]), tolist(["a"])) ⇒ ["1","a"] ⇒ list
flatten([[1, [toset([2])]], {a = [3]}]) ⇒ [1,2,{"a":[3]}]
[contains([1], true), contains(["1"], 1), element([1, 2], -1), one([])] ⇒ [false,false,2,null]
setproduct(["a"], [1, 2]) ⇒ [["a",1],["a",2]] ⇒ list
range(1025) ⇒ error
range(1, 3, 0) ⇒ error
signum(123456789012345678901) ⇒ error
[ceil(log(8, 2)), floor(log(1000, 10)), pow(2, 10), parseint("-Zz", 62)] ⇒ [3,2,1024,-3817]
[substr("hello", -2, 0), substr("hello", 1, 0), substr("hello", -9, 2)] ⇒ ["lo","","he"]
[upper("ß"), title("a_b c-d"), dirname("a"), basename("a/b/")] ⇒ ["ß","A_b C-D",".","b"]
[pathexpand("a/../b"), abspath("/a/../b")] ⇒ ["a/../b","/b"]
[replace("baac", "/a*/", "-"), replace("ab", "/(a)/", "$1x|$${1}x")] ⇒ ["-b-c-","|axb"]
regex("(?P<a>x)(?P<b>y)?", "x") ⇒ {"a":"x","b":null}
regex("(?=a)", "a") ⇒ error
regex("\\C", "é") ⇒ error
format("%v %v %[1]s", 1000000, 0.00001) ⇒ "1e+06 1e-05 1000000"
format("%05d %#x %.2f %.3g", -3, 255, 2.675, 1234.5) ⇒ "-0003 0xff 2.67 1.23e+03"
format("a", 1) ⇒ error
jsondecode("[1.0, 1e2, \"\\ud800\"]") ⇒ [1,100,"�"]
jsondecode("NaN") ⇒ error
yamldecode("[n, On, oN, ~, '1']") ⇒ [false,true,"oN",null,"1"]
yamldecode("[010, 0o10, 0x1F, 1_000, 1:30, .5]") ⇒ [10,8,31,"1_000","1:30",0.5]
yamldecode("[2001-1-2, 2001-01-02 03:04:05, 2001-13-02]") ⇒ ["2001-01-02T00:00:00Z","2001-01-02T03:04:05Z","2001-13-02"]
yamldecode("\ufeffyes: 1\r\n1.50: 2\r\n") ⇒ {"1.5":2,"true":1}
yamldecode("a: &x {b: 1}\nc: {b: 2, <<: *x}\nd: {<<: *x, b: 2}") ⇒ {"a":{"b":1},"c":{"b":1},"d":{"b":2}}
yamldecode("# nothing") ⇒ error
yamldecode("a: 1\n---\nb: 2") ⇒ error
yamldecode("a: &x [*x]") ⇒ error
yamldecode("a: !!python/name:os.getcwd ''") ⇒ error
yamlencode({a = [1, {b = null}], c = "x\ny"}) ⇒ "\"a\":\n- 1\n- \"b\": null\n\"c\": |-\n  x\n  y\n"
csvdecode("a,b\r\n1,\"x,y\"\r\n\r\n") ⇒ [{"a":"1","b":"x,y"}] ⇒ list
csvdecode("a\nb\"c") ⇒ error
[cidrhost("010.0.0.5/24", -1), cidrsubnet("fd00::/8", 40, 1)] ⇒ ["10.0.0.255","fd00:0:1::/48"]
cidrsubnets("10.0.0.0/16", 4, 2, 8) ⇒ ["10.0.0.0/20","10.0.64.0/18","10.0.128.0/24"] ⇒ list
formatdate("D MMM YY, H:mm aa 'o''clock'", timeadd("2020-01-31T23:00:00Z", "1.5h")) ⇒ "1 Feb 20, 12:30 am o'clock"
"""

KNOWN_ANSWERS = {
    expression: ERROR if json == "error" else Answer(json, tuple("".join(collections).split()))
    for expression, json, *collections in (line.split(" ⇒ ") for line in _TABLE.strip().splitlines())
}
