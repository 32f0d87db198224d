"""Small edits of the kinds that people make by mistake. Some do no harm. They work on text that `fmt` has laid out."""

import re

_BODY = r" \{\n(?:(?: .*)?\n)*?\}\n"
_TYPES = ("string", "number", "bool", "list(string)", "map(string)", "set(string)", "object({ name = string })")
_VALUES = ('"text"', "7", "true", "[]", '["a", "b"]', "{}", "{ a = 1 }", "null")


def _any_of(template, choices):
    return lambda match, random: match.expand(template) + random.choice(choices)


# A pattern, and what one of its matches becomes.
SLIPS = {
    "rename a variable": (r'^variable "(\w+)"', r'variable "\1_new"'),
    "delete a variable": (rf'^variable "\w+"{_BODY}', ""),
    "delete a default": (r"^  default += .*[^\[{(\n]\n", ""),
    "change a type": (r"^(  type += ).*[^\[{(\n]$", _any_of(r"\1", _TYPES)),
    "change a default": (r"^(  default += ).*[^\[{(\n]$", _any_of(r"\1", _VALUES)),
    "rename an attribute of a type": (r"^( +)(\w+)( += optional\()", r"\1\2_new\3"),
    "rename a local": (r"^(locals \{\n(?:(?: .*)?\n)*?  )(\w+)( += )", r"\1\2_new\3"),
    "rename a resource": (r'^((?:resource|data) "\w+" "\w+)"', r'\1_new"'),
    "delete a resource": (rf'^(?:resource|data) "\w+" "\w+"{_BODY}', ""),
    "repeat a block": (rf'^(?:resource|data|variable|output|module) [^{{\n]+"{_BODY}', r"\g<0>\n\g<0>"),
    "rename a module call": (r'^(module "\w+)"', r'\1_new"'),
    "rename an output": (r'^(output "\w+)"', r'\1_new"'),
    "misspell a reference": (r"\b((?:var|local|module|aws_\w+)\.\w+)", r"\1x"),
    "misspell an attribute": (r"\b((?:\w+\.value|module\.\w+)\.\w+)", r"\1x"),
    "take a variable for a local": (r"\bvar\.(\w+)", r"local.\1"),
    "leave out `data.`": (r"\bdata\.(aws_\w+)", r"\1"),
    "drop an index": (r"(\baws_\w+\.\w+)\[(?:0|count\.index|each\.key)\]", r"\1"),
    "add an index": (r"(\b(?:aws_\w+|module)\.\w+)\.", r"\1[0]."),
    "delete a repetition": (r"^  (?:count|for_each) += .*[^\[{(\n]\n", ""),
    "add a count": (r"^((?:resource|data|module) [^{\n]+\{\n)(?!  (?:count|for_each))", r"\1  count = 1\n"),
    "turn count into for_each": (r"^  count( += )", r"  for_each\1"),
    "turn for_each into count": (r"^  for_each( += )", r"  count\1"),
    "take `each` for `count`": (r"\bcount\.index\b", "each.key"),
    "take `each` for an iterator": (r"\b(?!each\b)\w+\.value\b", "each.value"),
    "misspell an argument": (r"^(  (?!source\b)\w+)( += )", r"\1x\2"),
    "change a value": (r'^(  (?!source\b|description\b)\w+ += )(?:"[^"\n]*"|true|false|\d+)$', _any_of(r"\1", _VALUES)),
    "misspell a function": (r"(?<![\w.])(merge|length|lookup|element|concat|coalesce|format|try)\(", r"\1s("),
    "drop a function's argument": (r"\b(lookup|element|contains|join|cidrsubnet|slice)\([\w.]+, ", r"\1("),
    "misspell a keyword": (
        r"^( *)(resource|variable|output|locals|module|dynamic|content|lifecycle) (?!=| )",
        r"\1\2z ",
    ),
    "depend on itself": (
        r'^resource "(\w+)" "(\w+)" \{\n(?!(?:(?: .*)?\n)*?  depends_on)',
        r"\g<0>  depends_on = [\1.\2]\n",
    ),
    "feed a module its own output": (r'^(module "(\w+)" \{\n(?:(?: .*)?\n)*?  tags += )local\.tags', r"\1module.\2"),
    "delete a line": (r"^ +\S.*\n", ""),
}


def slipped(files, random):
    """The name of a slip, and the one file that it changes."""
    while True:
        name = random.choice(list(SLIPS))
        pattern, result = SLIPS[name]
        path = random.choice(sorted(files))
        if matches := list(re.finditer(pattern, files[path], re.M)):
            match, text = random.choice(matches), files[path]
            new = result(match, random) if callable(result) else match.expand(result)
            if new != match[0]:
                return name, {path: text[: match.start()] + new + text[match.end() :]}
