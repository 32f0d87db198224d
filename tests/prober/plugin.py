"""A running provider, spoken to over the plugin protocol."""

import json
import subprocess
import tempfile
from functools import cached_property
from typing import NamedTuple

import grpc

from tests.prober import wire
from tests.prober.offline import require_isolation
from tests.prober.shapes import pack, read_schema, unpack

_HANDSHAKE = {
    "PLUGIN_PROTOCOL_VERSIONS": "5,6",
    "TF_PLUGIN_MAGIC_COOKIE": "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
}
_QUIET = dict.fromkeys(("TF_LOG", "TF_LOG_SDK", "TF_LOG_SDK_PROTO", "TF_LOG_SDK_FRAMEWORK", "TF_LOG_PROVIDER"), "off")
_NAMES_IN_6 = {
    "GetSchema": "GetProviderSchema",
    "Configure": "ConfigureProvider",
    "ValidateResourceTypeConfig": "ValidateResourceConfig",
}
# A plan that takes longer is waiting for an API.
PLAN_SECONDS = 20


class Refused(Exception):
    """The provider answered with an error."""

    def __init__(self, text, complaints=()):
        super().__init__(text)
        self.complaints = complaints


class Crashed(Refused):
    """The provider panicked, or did not answer in time."""


class Complaint(NamedTuple):
    path: tuple[str | int, ...]
    text: str


class Plan(NamedTuple):
    state: dict
    replacing: list[tuple[str | int, ...]]
    legacy: bool


class Plugin:
    def __init__(self, binary, cloud, configure=True):
        self._binary, self._cloud, self._configures = binary, cloud, configure
        self._process = self._channel = self._schema = None
        self._shapes = {}
        self.calls = 0

    def __enter__(self):
        self._start()
        return self

    def __exit__(self, *_):
        if self._process:
            if self._channel:
                self._channel.close()
            self._process.kill()
            self._process.wait()
            self._process.stdout.close()
            self._log.close()
            self._process = self._channel = None

    def _start(self):
        require_isolation()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        environment = self._cloud.environment | _HANDSHAKE | _QUIET | {"GOGC": "400", "GOMAXPROCS": "1"}
        self._process = subprocess.Popen(
            [self._binary], env=environment, cwd=environment["HOME"], stdout=subprocess.PIPE, stderr=self._log
        )
        try:
            self._connect()
        except BaseException:
            # No `with` block has begun that would end the process, and one that is not configured must not be asked.
            self.__exit__()
            raise

    def _connect(self):
        _, protocol, _, path, *_ = self._process.stdout.readline().decode().split("|")
        self._protocol = int(protocol)
        options = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
        self._channel = grpc.insecure_channel(f"unix:{path}", [*options, ("grpc.default_authority", "localhost")])
        # The schema takes seconds to make, and most providers say that they need not be asked for it twice.
        if not self._schema or not self._schema.message(6).number(2):
            self._schema = self._call("GetSchema", {}, seconds=600)
        if not self._configures:
            return
        config = self.provider_shape.complete(self._cloud.settings(self.provider_shape))
        _raise_errors(self._call("Configure", {1: "1.15.5", 2: pack(config)}, seconds=120), 1)

    def _call(self, method, fields, seconds=PLAN_SECONDS):
        if not self._process:
            self._start()
        self.calls += 1
        name = _NAMES_IN_6.get(method, method) if self._protocol == 6 else method
        try:
            call = self._channel.unary_unary(f"/tfplugin{self._protocol}.Provider/{name}")
            return wire.Message(call(wire.encode(fields), timeout=seconds))
        except grpc.RpcError as error:
            if error.code() not in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED):
                raise Refused(error.details()) from None
            self._log.seek(0)
            panic = self._log.read().decode(errors="replace").partition("panic:")[2]
            self.__exit__()
            raise Crashed(f"{error.code().name}:{panic[:1500]}") from None

    @cached_property
    def provider_shape(self):
        return read_schema(self._schema.message(1), self._protocol)

    @cached_property
    def _schemas(self):
        entries = ((prefix, entry) for prefix, n in (("", 2), ("data.", 3)) for entry in self._schema.messages(n))
        return {prefix + entry.text(1): entry.message(2) for prefix, entry in entries}

    @property
    def kinds(self):
        """Resource types, and data sources as `data.TYPE`."""
        return sorted(self._schemas)

    def shape(self, kind):
        if kind not in self._shapes:
            self._shapes = {kind: read_schema(self._schemas[kind], self._protocol, lambda: self.is_framework(kind))}
        return self._shapes[kind]

    def is_framework(self, kind):
        if not self._configures or kind.startswith("data."):
            return False
        # The older SDK marks even its error about values of the wrong type, and that costs it no plan.
        block = self._schemas[kind].message(2)
        nothing = dict.fromkeys(entry.text(1) for field in (2, 3) for entry in block.messages(field))
        return not self._call("PlanResourceChange", {1: kind, 2: pack(0), 3: pack(nothing)}).number(5)

    def schema_version(self, kind):
        return self._schemas[kind].number(1)

    def validate(self, kind, config):
        return _errors(self._call("ValidateResourceTypeConfig", {1: kind, 2: pack(config)}), 1)

    def plan(self, kind, prior, config):
        proposed = self.shape(kind).proposed(prior, config) if prior else config
        answer = self._call("PlanResourceChange", {1: kind, 2: pack(prior), 3: pack(proposed), 4: pack(config)})
        _raise_errors(answer, 4)
        return Plan(unpack(answer.message(1)), [_path(path) for path in answer.messages(2)], bool(answer.number(5)))

    @property
    def can_move(self):
        return bool(self._schema.message(6).number(3))

    def move(self, address, source, target):
        """The errors for a moved block from an object with nothing in it."""
        version = self.schema_version(source) if source in self._schemas else 0
        fields = {1: address, 2: source, 3: version, 4: {1: json.dumps({"id": "x"})}, 5: target}
        return _errors(self._call("MoveResourceState", fields), 2)


def _path(path):
    return tuple(step.text(1) or step.text(2) or step.number(3) for step in path.messages(1))


def _errors(answer, field):
    errors = (diagnostic for diagnostic in answer.messages(field) if diagnostic.number(1) == 1)
    return [Complaint(_path(error.message(4)), f"{error.text(2)}: {error.text(3)}") for error in errors]


def _raise_errors(answer, field):
    if errors := _errors(answer, field):
        raise Refused(errors[0].text, errors)
