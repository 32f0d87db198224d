"""What a change destroys or replaces for some values of the variables is still told when no file gives them.

The review with known values is the judge here. Terraform judges that one in `tests/differential`.
"""

import json
import os
import random
import re

import pytest

from tests.reviewing import BACKEND, call, resource, review

ROUNDS = int(os.environ.get("FORESHOCK_ROUNDS", "120"))

# By kind, the forms of an expression. A capital in angle brackets stands for another of that kind.
FORMS = {
    # A string.
    "S": """
        "a" ; "b" ; var.s ; var.t ; var.l[0] ; var.l[1] ; var.o.a.x ; var.o.b.x ; var.o.a.y ; "${<S>}-${<S>}" ;
        (<B> ? <S> : <S>) ; <L>[<N>] ; <M>[<K>] ; <O>[<K>].x ; <O>[<K>].y ; upper(<S>) ; lookup(<M>, <K>, <S>) ;
        try(<M>[<S>], <S>) ; try(<O>[<S>].x, <S>) ; element(<L>, <N>) ; tostring(<N>) ; join("", <L>) ;
        coalesce(<S>, <S>) ; jsonencode(<M>) ; format("%s%s", <S>, <S>) ; <I>[<N>].x ; element(<I>, <N>).y ;
        lookup(<O>, <K>).x ; templatefile("t.tpl", <M>) ; "%{for v in <L>}${v}%{endfor}" ;
        coalesce(null, <S>) ; lookup({}, <S>, <S>) ; lookup(<M>, <K>) ; element(<L>, 0)
    """,
    # A key that every map has.
    "K": """
        "a" ; "b" ; var.k ; (<B> ? <K> : <K>) ; keys(<M>)[<N>]
    """,
    # A small number.
    "N": """
        0 ; 1 ; var.n ; (<B> ? <N> : <N>) ; (length(<L>) - 1) ; (length(<M>) % 2) ; min(<N>, <N>) ;
        (length(<I>) % 2)
    """,
    # A bool.
    "B": """
        var.p ; var.q ; true ; false ; !<B> ; (<B> && <B>) ; (<B> || <B>) ; (<S> == <S>) ; (<N> > <N>) ;
        contains(<L>, <S>) ; can(<M>[<S>]) ; contains(["a", "b"], <S>) ; alltrue([<B>, <B>]) ; anytrue([<B>, <B>]) ;
        (<B> == true) ; (<B> ? <B> : <B>) ; (var.s == "a") ; (var.s != "b")
    """,
    # A list of strings.
    "L": """
        var.l ; var.w ; ["a", "b"] ; [<S>, <S>] ; concat(<L>, <L>) ; keys(<M>) ; values(<M>) ; reverse(<L>) ;
        sort(<L>) ; (<I>[*].x) ; [for v in <L> : v if v != <S>] ; [for v in <L> : "${v}${<S>}"] ;
        [for k, v in <O> : v.x] ; distinct(<L>) ; [for k, v in <O> : k] ; (<B> ? <L> : <L>) ; flatten([<L>, <L>]) ;
        slice(<L>, 0, 2) ; compact(<L>) ; tolist(toset(<L>)) ; [for i, v in <L> : <L>[i]] ; [for v in <I> : v.y] ;
        concat(<L>, []) ; [for k, v in <M> : k if <B>] ; [for v in <L> : v if v != <S> || <B>]
    """,
    # A map of strings.
    "M": """
        var.m ; var.z ; { a = "a", b = "b" } ; { a = <S>, b = <S> } ; merge(<M>, <M>) ;
        { for k, v in <O> : k => v.x } ; { for k, v in <O> : k => v.y } ; { for k, v in <M> : k => <S> } ;
        { for k, v in <M> : k => v if v != <S> } ; (<B> ? <M> : <M>) ; tomap(<M>) ; zipmap(["a", "b"], [<S>, <S>]) ;
        { for v in distinct(<L>) : v => <S> } ; merge([<M>, <M>]...) ; { for k, v in <M> : k => v if <B> } ;
        { for k, v in <O> : v.x => v.y if k != <K> } ; merge(flatten([for v in <L> : [{ (v) = <S> }, <M>]])...) ;
        { for k, v in <M> : k => "${v}${jsonencode(<M>)}" }
    """,
    # A map of objects.
    "O": """
        var.o ; module.e ; local.o ; { for k, v in terraform_data.e : k => v.input } ; merge(<O>, <O>) ;
        { for k, v in <O> : k => v } ; { for k, v in <M> : k => { x = v, y = <S> } } ;
        { for k, v in <O> : k => merge(v, { x = <S> }) } ; (<B> ? <O> : <O>) ; { a = <O>[<K>], b = <O>[<K>] } ;
        { for v in <I> : "${v.x}${v.y}" => v } ; { for i, v in <I> : ["a", "b", "c"][i] => v if i < 3 }
    """,
    # A list of objects.
    "I": """
        module.c ; (terraform_data.c[*].input) ; values(<O>) ; concat(<I>, <I>) ; reverse(<I>) ; [for v in <O> : v] ;
        [for v in <L> : { x = v, y = <S> }] ; [for v in <I> : merge(v, { y = <S> })] ;
        [for v in <I> : v if v.y != <S>] ;
        flatten([for o in <I> : [for v in <L> : { x = o.x, y = v }]]) ; flatten([<I>, { x = <S>, y = <S> }]) ;
        distinct(<I>) ; tolist(toset(<I>)) ; (<B> ? <I> : <I>) ; module.made.list ; tolist(module.made.set)
    """,
    # A string that only the apply gives.
    "A": """
        aws_sqs_queue.named.arn ; try(aws_sqs_queue.counted[0].arn, "") ; module.q.a.arn ; <Q>[<K>].arn ;
        values(<Q>)[<N>].arn ; join("", values(<Q>)[*].arn) ; lookup(<Q>, <K>).arn ; (<B> ? <A> : <A>) ;
        join("", [for q in <Q> : q.arn]) ; "${<A>}${<S>}" ; { for k, q in <Q> : k => q.arn }[<K>] ;
        { a = <A>, b = <A> }[<K>]
    """,
    # A map of queues.
    "Q": """
        aws_sqs_queue.keyed ; module.q ; merge(<Q>, <Q>) ; { for k, q in <Q> : k => q } ;
        { a = <Q>[<K>], b = <Q>[<K>] }
    """,
}
VARIABLES = "stknpqlwmzo"
MODULE = "".join(f'variable "{name}" {{}}\noutput "{name}" {{\n  value = var.{name}\n}}\n' for name in "xy")


CONVERTING = "".join(
    f'variable "{kind}" {{\n  type = {kind}(object({{ x = string, y = string }}))\n}}\n'
    f'output "{kind}" {{\n  value = var.{kind}\n}}\n'
    for kind in ("list", "set")
)


def expression(rng, kind, depth):
    """A form, and the expressions in it."""
    is_nested = depth > 0 and rng.random() < 0.85
    form = rng.choice([each.strip() for each in FORMS[kind].split(";") if ("<" in each) is is_nested])
    return kind, form, [expression(rng, inner, depth - 1) for inner in re.findall("<([A-Z])>", form)]


def written(node):
    parts = iter(node[2])
    return re.sub("<[A-Z]>", lambda _: written(next(parts)), node[1])


def around(rng, node):
    """A larger expression that has this one as a part."""
    while True:
        kind, form, parts = expression(rng, node[0], 1)
        if places := [at for at, part in enumerate(parts) if part[0] == kind]:
            parts[rng.choice(places)] = node
            return kind, form, parts


def edited(rng, node):
    kind, form, parts = node
    if rng.random() < 0.15:
        return around(rng, node)
    if not parts or rng.random() < 0.2:
        return expression(rng, kind, rng.randrange(2))
    chosen = rng.randrange(len(parts))
    return kind, form, [edited(rng, part) if at == chosen else part for at, part in enumerate(parts)]


def configuration(parts):
    text = {name: written(node) for name, node in parts.items()}
    items = f"[for v in var.l : {{ x = v == {text['given']} ? var.s : v, y = v == var.t ? var.s : var.k }}]"
    return {
        "m/main.tf": MODULE,
        "converting/main.tf": CONVERTING,
        "made.tf": call("made", "./converting", list=items, set=items),
        "q/main.tf": 'variable "name" {}\noutput "arn" {\n  value = aws_sqs_queue.inner.arn\n}\n'
        + resource("aws_sqs_queue", "inner", name="var.name"),
        "cascade.tf": call("q", "./q", for_each=text["map"], name=f'"${{each.value}}${{{text["given"]}}}"')
        + resource("aws_sns_topic_subscription", "s", topic_arn="var.s", protocol='"sqs"', endpoint=text["arn"]),
        "t.tpl": "${a}${b}",
        "main.tf": BACKEND
        + "".join(f'variable "{name}" {{}}\n' for name in VARIABLES)
        + f"locals {{\n  o = {{ a = {{ x = {text['given']}, y = var.t }}, b = var.o.b }}\n}}\n"
        + call("e", "./m", for_each="var.m", x="each.value", y=text["given"])
        + call("c", "./m", count="length(var.l)", x=text["given"], y="var.l[count.index]")
        + resource("terraform_data", "e", for_each="var.z", input=f"{{ x = {text['given']}, y = each.value }}")
        + resource(
            "terraform_data", "c", count="length(var.w)", input=f"{{ x = var.w[count.index], y = {text['given']} }}"
        )
        + resource("aws_sqs_queue", "named", name=text["name"])
        + resource("aws_sqs_queue", "counted", count=text["count"])
        + resource("aws_sqs_queue", "switched", count=f"{text['flag']} ? 1 : 0")
        + resource("aws_sqs_queue", "keyed", for_each=text["map"], name="each.value")
        + resource("aws_sqs_queue", "listed", for_each=f"toset({text['list']})"),
    }


def values(rng):
    def texts():
        return rng.sample("abcdef", rng.choice((2, 3)))

    def table():
        return dict(zip(("a", "b", rng.choice("cd")), texts(), strict=False))

    given = {"s": texts()[0], "t": texts()[0], "k": rng.choice("ab"), "n": rng.randrange(2), "l": texts(), "w": texts()}
    given |= {"p": rng.random() < 0.5, "q": rng.random() < 0.5, "m": table(), "z": table()}
    given["o"] = {key: dict(zip("xy", texts(), strict=False)) for key in table()}
    return {"terraform.tfvars.json": json.dumps(given)}


def change(seed):
    rng = random.Random(seed)
    kinds = {"name": "S", "count": "N", "map": "M", "list": "L", "arn": "A", "flag": "B"}
    old = {name: expression(rng, kind, 3) for name, kind in kinds.items()} | {"given": expression(rng, "S", 0)}
    names = ["given"] if rng.random() < 0.3 else rng.sample([*kinds], 3)
    new = old | {name: expression(rng, "S", 0) if name == "given" else edited(rng, old[name]) for name in names}
    old, new = rng.sample([old, new], 2)
    return configuration(old), configuration(new), [values(rng) for _ in range(4)]


def retyping(seed):
    """The expressions stay, and an attribute that some values leave out gets another default."""
    rng = random.Random(seed)
    base, _, trials = change(seed)

    def typed(default):
        declared = f'variable "o" {{\n  type = map(object({{ x = string, y = optional(string, "{default}") }}))\n}}'
        return base | {"main.tf": base["main.tf"].replace('variable "o" {}', declared)}

    def without_some(text):
        return re.sub(r', "y": "."', lambda found: rng.choice(["", found[0]]), text)

    return typed("a"), typed("g"), [{path: without_some(text) for path, text in each.items()} for each in trials]


def lost(report, sure_only):
    lines = (line for root in report.roots for line in root.changes if line.action in ("delete", "replace"))
    return {re.sub(r"\[.*?\]", "", line.address) for line in lines if line.sure or not sure_only}


@pytest.mark.parametrize("seed", range(ROUNDS))
@pytest.mark.parametrize("make", [change, retyping])
def test_a_loss_for_some_values_is_a_maybe_for_unknown_ones(make, seed):
    base, head, trials = make(seed)
    unknown = review(base, head)
    told = lost(unknown, sure_only=False)
    # The plan does not follow an undecided object to those that read it.
    if any(root.undecided for root in unknown.roots):
        told.add("aws_sns_topic_subscription.s")
    for given in trials:
        assert lost(review(base | given, head), sure_only=True) <= told


@pytest.mark.parametrize("form", ['try({}, "none")', 'can({}) ? "some" : "none"'])
def test_a_key_that_only_decides_whether_a_step_fails(form):
    def files(key):
        name = form.format(f'{{ for k, v in var.m : k => "same" }}[var.{key}]')
        return (
            BACKEND + "".join(f'variable "{each}" {{}}\n' for each in "mst") + resource("aws_sqs_queue", "q", name=name)
        )

    assert lost(review(files("s"), files("t")), sure_only=False) == {"aws_sqs_queue.q"}


def test_many_of_the_changes_lose_something():
    losing = [lost(review(base | trials[0], head), sure_only=True) for base, head, trials in map(change, range(20))]
    assert sum(map(bool, losing)) >= 10
