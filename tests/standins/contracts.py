"""Checks traffic against the forges' published descriptions and examples, in the directory $FORESHOCK_CONTRACTS.

A request must be valid in full. An answer or a webhook may leave fields out, but each field that it has must be in the
contract with that type, so the bot cannot come to rely on something that only a stand-in sends.
"""

import functools
import json
import os
import re
from pathlib import Path

import jsonschema

# Documented endpoints that the descriptions in that directory leave out.
UNDESCRIBED = re.compile(
    r"GET /api/v3/(installation/repositories|user/repos|repos/.+/(git/matching-refs|statuses)/.+)"
    r"|GET /api/v3/repos/.+/(hooks|branches/.+)"
    r"|GET /api/v4/(projects|users/\d+|projects/[^/]+/(hooks|merge_trains|members/\d+))"
    r"|POST /api/graphql"
)


@functools.cache
def load(name):
    return json.loads((Path(os.environ["FORESHOCK_CONTRACTS"]) / name).read_text())


def _without_nullable(schema):
    if isinstance(schema, list):
        return [_without_nullable(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    plain = {key: _without_nullable(value) for key, value in schema.items() if key != "discriminator"}
    return {"anyOf": [plain, {"type": "null"}]} if schema.get("nullable") is True else plain


def strays(value, example, where):
    """The fields of `value` that `example` lacks, or has with another type."""
    if value is None or example is None:
        return []
    if type(value) is not type(example):
        return [f"{where} is {type(value).__name__}, not {type(example).__name__}"]
    if isinstance(value, list):
        return [stray for item in value for stray in strays(item, example[0], f"{where}[]")] if example else []
    if not isinstance(value, dict):
        return []
    found = [f"{where}.{key} is not in the example" for key in value.keys() - example.keys()]
    return found + [
        s for key in value.keys() & example.keys() for s in strays(value[key], example[key], f"{where}.{key}")
    ]


class Contract:
    def __init__(self, forge, prefix):
        self.forge, self.prefix = forge, prefix

    @property
    def active(self):
        return bool(os.environ.get("FORESHOCK_CONTRACTS"))

    @property
    def description(self):
        return load(f"{self.forge}-openapi-subset.json")

    def check_example(self, value, name, also=None):
        """`also` holds documented fields that this example happens to lack."""
        return strays(value, _merged(load(f"{self.forge}/{name}.json"), also or {}), name) if self.active else []

    def check_call(self, request, status, answer):
        if not self.active or UNDESCRIBED.fullmatch(f"{request.method} {request.path}"):
            return []
        path, method = request.path.removeprefix(self.prefix), request.method.lower()
        for template, item in self.description["paths"].items():
            if method in item and re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", template), path):
                problems = [
                    *self._check_request(item[method], request),
                    *self._check_answer(item[method], status, answer),
                ]
                return [f"{request.method} {template}: {problem}" for problem in problems]
        return [f"{request.method} {path} is not in the contract"]

    def _resolve(self, node):
        while "$ref" in node:
            node = functools.reduce(dict.get, node["$ref"].split("/")[1:], self.description)
        return node

    def _check_request(self, operation, request):
        known = {self._resolve(parameter)["name"] for parameter in operation.get("parameters", ())}
        yield from (f"unknown parameter {name}" for name in request.args.keys() - known)
        if request.get_data() and "requestBody" in operation:
            [content, *_] = self._resolve(operation["requestBody"])["content"].values()
            schema = self._resolve(content["schema"])
            validator = jsonschema.Draft4Validator(
                {**_without_nullable(schema), "components": self.description["components"]}
            )
            yield from (error.message[:300] for error in validator.iter_errors(request.json))
            yield from self._undescribed(request.json, schema, "request")

    def _check_answer(self, operation, status, answer):
        # GitLab's description has the wrong types for its answers, so its stand-in compares them with examples.
        if self.forge == "github":
            if str(status) not in operation["responses"]:
                yield f"answers {status}"
            elif content := self._resolve(operation["responses"][str(status)]).get("content"):
                yield from self._undescribed(answer, content["application/json"]["schema"], "answer")

    def _alternatives(self, schema):
        schema = self._resolve(schema)
        parts = [part for key in ("allOf", "anyOf", "oneOf") for part in schema.get(key, ())]
        return [schema, *(found for part in parts for found in self._alternatives(part))]

    def _undescribed(self, value, schema, where):
        schemas = self._alternatives(schema)
        if value is None:
            if not any(each.get("nullable") for each in schemas):
                yield f"{where} may not be null"
            return
        rules = [{key: each[key] for key in ("type", "enum") if key in each} for each in schemas if "type" in each]
        if rules and not any(jsonschema.Draft4Validator(rule).is_valid(value) for rule in rules):
            yield f"{where} is not {rules}"
        elif isinstance(value, list):
            for item in value:
                yield from self._undescribed(item, {"anyOf": [s["items"] for s in schemas if "items" in s]}, where)
        elif isinstance(value, dict):
            for key, item in value.items():
                described = [each["properties"][key] for each in schemas if key in each.get("properties", ())]
                if described:
                    yield from self._undescribed(item, {"anyOf": described}, f"{where}.{key}")
                elif not any(each.get("additionalProperties") for each in schemas):
                    yield f"{where}.{key} is not described"


def _merged(example, also):
    if not (isinstance(example, dict) and isinstance(also, dict)):
        return also or example
    return example | {key: _merged(example.get(key), value) for key, value in also.items()}
