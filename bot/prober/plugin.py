"""A running provider, spoken to over the plugin protocol."""

from __future__ import annotations

import json
import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import grpc  # type: ignore[import-untyped]

from bot.prober.declared import Declared, SchemaReader, schemas_in
from bot.prober.isolation import is_isolated
from bot.prober.offline import Cloud
from bot.prober.shapes import Shape, State, pack, shape_of, unpack
from bot.prober.wire import Fields, Message, encode
from bot.providers.answers import ArgumentPath
from bot.providers.history import PROVIDER_BLOCK

_HANDSHAKE = {
    "PLUGIN_PROTOCOL_VERSIONS": "5,6",
    "TF_PLUGIN_MAGIC_COOKIE": "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
}
_QUIET = dict.fromkeys(("TF_LOG", "TF_LOG_SDK", "TF_LOG_SDK_PROTO", "TF_LOG_SDK_FRAMEWORK", "TF_LOG_PROVIDER"), "off")
_NAMES_IN_6 = {
    "GetSchema": "GetProviderSchema",
    "Configure": "ConfigureProvider",
    "ValidateResourceTypeConfig": "ValidateResourceConfig",
    "ValidateDataSourceConfig": "ValidateDataResourceConfig",
}
_VALIDATIONS = {
    "": "ValidateResourceTypeConfig",
    "data": "ValidateDataSourceConfig",
    "ephemeral": "ValidateEphemeralResourceConfig",
    "action": "ValidateActionConfig",
}
_ERROR, _WARNING = 1, 2
# A plan that takes longer is waiting for an API.
PLAN_SECONDS = 20
START_SECONDS = 120
# Even a sound provider panics on some made-up values.
_MOST_CRASHES, _CALLS_PER_CRASH = 10, 100
_LONGEST_GREETING = 1 << 16


class Broken(Exception):
    """The provider cannot be asked at all."""


class Complaint(NamedTuple):
    path: ArgumentPath
    text: str


class Refused(Exception):
    """The provider answered with an error."""

    def __init__(self, text: str, complaints: Sequence[Complaint] = ()) -> None:
        super().__init__(text)
        self.complaints = complaints


class Crashed(Refused):
    """The provider panicked, or did not answer in time."""


class Plan(NamedTuple):
    state: State
    replacing: list[ArgumentPath]
    legacy: bool


class Plugin:
    """One that crashes is started again for the next call."""

    def __init__(self, binary: Path, cloud: Cloud, start_seconds: float = START_SECONDS) -> None:
        self._binary, self._cloud, self._start_seconds = binary, cloud, start_seconds
        self._running: ExitStack | None = None
        self._schema: Message | None = None
        self._shapes: dict[str, Shape] = {}
        self.is_configured = False
        self.calls = self.crashes = 0

    def __enter__(self) -> Self:
        self._start()
        return self

    def __exit__(self, *_: object) -> None:
        running, self._running = self._running, None
        if running:
            running.close()

    def _start(self) -> None:
        running = self._running = ExitStack()
        try:
            self._connect(running)
            # The schema takes seconds to make, and most providers say that they need not be asked for it twice.
            if not self._schema or not self._schema.message(6).number(2):
                self._schema = self._call("GetSchema", {}, self._start_seconds)
                _raise_errors(self._schema, 4)
            if self.is_configured:
                self.configure()
        except BaseException as error:
            self.__exit__()
            if isinstance(error, Refused):
                raise Broken(f"it did not give its schema: {error}") from None
            raise

    def _connect(self, running: ExitStack) -> None:
        self._log = running.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        environment = self._cloud.environment | _HANDSHAKE | _QUIET | {"GOGC": "400", "GOMAXPROCS": "1"}
        try:
            process = subprocess.Popen(
                [self._binary],
                env=environment,
                cwd=environment["HOME"],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=self._log,
                process_group=0,
            )
        except OSError as error:
            raise Broken(f"it cannot be run: {error.strerror}") from None
        running.enter_context(process)
        running.callback(_end_group, process.pid)
        match self._greeting(process).split("|"):
            case [_, "5" | "6" as protocol, "unix", path, "grpc", *_]:
                self._protocol = int(protocol)
            case _:
                raise Broken("it does not speak version 5 or 6 of Terraform's plugin protocol")
        options = [
            ("grpc.max_receive_message_length", -1),
            ("grpc.enable_http_proxy", 0),
            ("grpc.default_authority", "localhost"),
        ]
        self._channel = running.enter_context(grpc.insecure_channel(f"unix:{path}", options))

    def _greeting(self, process: subprocess.Popen[bytes]) -> str:
        assert process.stdout
        deadline, line = time.monotonic() + self._start_seconds, b""
        while b"\n" not in line and len(line) < _LONGEST_GREETING:
            if not select.select([process.stdout], [], [], max(deadline - time.monotonic(), 0))[0]:
                raise Broken(f"it did not start within {self._start_seconds:g} seconds")
            if not (more := os.read(process.stdout.fileno(), 4096)):
                raise Broken(f"it ended as it started{self._last_words()}")
            line += more
        return line.decode(errors="replace").partition("\n")[0].strip()

    def _last_words(self) -> str:
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - _LONGEST_GREETING, 0))
        text = self._log.read().decode(errors="replace")
        words = text[max(text.find("panic:"), 0) :].strip().partition("\n")[0][:300]
        return f" ({words})" if words else ""

    def _call(self, method: str, fields: Fields, seconds: float = PLAN_SECONDS) -> Message:
        if not self._running:
            self._start()
        self.calls += 1
        name = _NAMES_IN_6.get(method, method) if self._protocol == 6 else method
        try:
            call = self._channel.unary_unary(f"/tfplugin{self._protocol}.Provider/{name}")
            return Message(call(encode(fields), timeout=seconds))
        except grpc.RpcError as error:
            if error.code() is grpc.StatusCode.DEADLINE_EXCEEDED:
                reason = f"it did not answer within {seconds:g} seconds"
            elif error.code() is grpc.StatusCode.UNAVAILABLE:
                reason = f"it crashed{self._last_words()}"
            else:
                raise Refused(error.details()) from None
            self.crashes += 1
            self.__exit__()
            if self.crashes > _MOST_CRASHES + self.calls // _CALLS_PER_CRASH:
                raise Broken(f"it failed {self.crashes} times, and the last time {reason}") from None
            raise Crashed(reason) from None

    def configure(self) -> None:
        """A configured provider calls its API, so that is done only where there is no network."""
        if not is_isolated():
            raise Refused("a provider is configured only in a network namespace that has nothing but loopback")
        shape = shape_of(self.declared(PROVIDER_BLOCK))
        config = shape.complete(self._cloud.settings(shape))
        _raise_errors(self._call("Configure", {1: "1.15.5", 2: pack(config)}, self._start_seconds), 1)
        self.is_configured = True

    @cached_property
    def _schemas(self) -> dict[str, Message]:
        assert self._schema
        return schemas_in(self._schema)

    @cached_property
    def _reader(self) -> SchemaReader:
        return SchemaReader(self._protocol)

    @property
    def kinds(self) -> list[str]:
        """All that a history describes."""
        return sorted(self._schemas)

    @property
    def resource_types(self) -> list[str]:
        return [kind for kind in self.kinds if "." not in kind and kind != PROVIDER_BLOCK]

    def declared(self, kind: str) -> Declared:
        return self._reader.read(self._schemas[kind])

    def shape(self, kind: str) -> Shape:
        if kind not in self._shapes:
            self._shapes = {kind: shape_of(self.declared(kind), lambda: self.is_framework(kind))}
        return self._shapes[kind]

    def is_framework(self, kind: str) -> bool:
        if not self.is_configured or "." in kind:
            return False
        # The older SDK marks even its error about values of the wrong type, and that costs it no plan.
        nothing = dict.fromkeys(self.declared(kind).parts)
        return not self._call("PlanResourceChange", {1: kind, 2: pack(0), 3: pack(nothing)}).number(5)

    def schema_version(self, kind: str) -> int:
        return self._schemas[kind].number(1)

    def validate(self, kind: str, config: State) -> list[Complaint]:
        return self.diagnose(kind, config)[0]

    def diagnose(self, kind: str, config: State) -> tuple[list[Complaint], list[Complaint]]:
        """The errors and the warnings."""
        mode, _, name = kind.rpartition(".")
        # The third field says that write-only arguments are understood.
        answer = self._call(_VALIDATIONS[mode], {1: name, 2: pack(config), **({} if mode else {3: {1: 1}})})
        return _complaints(answer, 1), _complaints(answer, 1, _WARNING)

    def plan(self, kind: str, prior: State | None, config: State) -> Plan:
        proposed = self.shape(kind).proposed(prior, config) if prior else config
        answer = self._call("PlanResourceChange", {1: kind, 2: pack(prior), 3: pack(proposed), 4: pack(config)})
        _raise_errors(answer, 4)
        if not isinstance(state := unpack(answer.message(1)), dict):
            raise Refused("it planned nothing")
        return Plan(state, [_path(path) for path in answer.messages(2)], bool(answer.number(5)))

    @property
    def can_move(self) -> bool:
        return bool(self._schema and self._schema.message(6).number(3))

    def move(self, address: str, source: str, target: str) -> list[Complaint]:
        """The errors for a moved block from an object with nothing in it."""
        version = self.schema_version(source) if source in self._schemas else 0
        fields: dict[int, Any] = {1: address, 2: source, 3: version, 4: {1: json.dumps({"id": "x"})}, 5: target}
        return _complaints(self._call("MoveResourceState", fields), 2)


def _end_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def _path(path: Message) -> ArgumentPath:
    return tuple(step.text(1) or step.text(2) or step.number(3) for step in path.messages(1))


def _complaints(answer: Message, field: int, severity: int = _ERROR) -> list[Complaint]:
    found = (diagnostic for diagnostic in answer.messages(field) if diagnostic.number(1) == severity)
    return [Complaint(_path(each.message(4)), f"{each.text(2)}: {each.text(3)}") for each in found]


def _raise_errors(answer: Message, field: int) -> None:
    if errors := _complaints(answer, field):
        raise Refused(errors[0].text, errors)
