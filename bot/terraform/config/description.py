"""How a root is run, in one form whichever tool runs it."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

from msgspec import Struct, field

from bot.hcl.values import Unknown, Value
from bot.records import Identified
from bot.sources.trees.tree import Unavailable
from bot.terraform.config.files import Site

# The type of a backend that a wrapper computes from what the files do not give.
UNKNOWN_BACKEND = "unknown"
# Environment variables, each with its value.
Environment: TypeAlias = tuple[tuple[str, str], ...]


class Assignment(Identified, frozen=True):
    """A value from the command line or the environment, as it is written."""

    name: str
    # None if only the pipeline knows it.
    text: str | None
    site: Site | None = None
    # Whether it comes from `-var`, which overrides variable files, and not from TF_VAR_, which they override.
    is_flag: bool = False
    # Whether the variable has no default.
    is_required: bool = False

    @property
    def identity(self) -> Hashable:
        return self.name, self.text, self.is_flag


class Deployment(Identified, frozen=True):
    name: str = ""
    # None if it is not known.
    workspace: str | None = None
    # Lowest precedence first. A file that a pipeline names may be missing from the repository.
    var_files: tuple[str, ...] = ()
    # Whether the evidence allows another reading, in which the root is not run like this.
    guessed: bool = False
    # Where it comes from, which is no part of what it is.
    reason: str = ""
    # Lowest precedence first.
    assignments: tuple[Assignment, ...] = ()
    # What `init` is given with `-backend-config`.
    backend_files: tuple[str, ...] = ()
    backend_settings: tuple[Assignment, ...] = ()
    # The file of each command that is known to run it; and whether all the options of those commands are known.
    scripts: tuple[str, ...] = ()
    is_whole: bool = False
    # For a wrapper, the environment variables that choose its files.
    environment: Environment = ()

    @property
    def identity(self) -> Hashable:
        backend = self.backend_files, self.backend_settings
        return self.name, self.workspace, self.var_files, self.guessed, self.assignments, backend, self.environment

    def without_guess(self) -> Deployment:
        return Deployment() if self.guessed else self


class Generated(Struct, frozen=True):
    """A file that a wrapper writes before it runs Terraform. It replaces a file of that name."""

    # From the working directory, or absolute.
    path: str
    # What cannot be computed stands as a reference `unknown.u<digest>`, which is equal where the value is.
    text: bytes
    # `line` is that of the text's first line. Lines of a computed text may run past `end_line`.
    site: Site

    @property
    def is_at_top(self) -> bool:
        """Whether it lies in the working directory itself, and so belongs to the root module."""
        return "/" not in self.path


class SetupError(NamedTuple):
    """Something in the tool's own configuration that could not be worked out."""

    site: Site
    reason: str
    # The tool that runs the root cannot read the file either.
    fatal_syntax: bool = False


class Lacking(Struct, frozen=True):
    """A line that needs a file, and the paths at which there is none."""

    site: Site
    paths: tuple[str, ...]


class MistakeKind(Enum):
    REFERENCE = auto()
    EXPRESSION = auto()
    SETTING = auto()


class Mistake(Struct, frozen=True):
    """A line at which a wrapper surely stops. In both sentences {0} is the line, and the parts follow."""

    kind: MistakeKind
    # With the first part, it tells this mistake from others.
    code: str
    site: Site
    text: str
    cure: str
    parts: tuple[object, ...]
    # A file whose change may have made it one.
    cause: str = ""

    @property
    def key(self) -> str:
        return f"{self.code} {self.parts[0]}"


class Dependency(Struct, frozen=True):
    """A line that reads an output of another wrapped root, and has nothing to fall back on."""

    directory: str
    output: str
    site: Site
    # Whether a plan has mock outputs, and whether this is among them. They count only while the state has no outputs.
    has_mocks: bool = False
    is_mocked: bool = False


class Opaque(NamedTuple):
    """Something whose effect cannot be worked out. That is a gap where the other commit has no equal one."""

    path: str
    reason: str
    digest: str
    # Set for a file that it is ordinary to add, such as new secrets, and that only an edit makes a gap.
    if_edited: bool = False
    # Whether it leaves some value unknown, which an undecided object may then hang on.
    hides_values: bool = True


class RootDescription(Struct, frozen=True):
    """What Terraform is handed in one deployment. With `errors`, nothing follows from what the other fields lack."""

    directory: str
    deployment: str = ""
    # None if it is not known.
    workspace: str | None = None
    # Whether OpenTofu runs it and not Terraform. With None, its own files decide.
    tofu: bool | None = None
    # The tool that copies the module and this directory's files elsewhere, and runs Terraform there.
    wrapper: str = ""
    # The file that makes the directory a root, if that is not Terraform's own configuration.
    declared_at: Site | None = None
    # Whether its own files were fetched from where some who read the review may not look.
    is_private: bool = False
    source: str | None = None
    # Set for a source within the repository, and for a root without a source, which is its own module.
    module_directory: str | None = None
    # The revision of this repository at which `module_directory` is read, if not the root's own.
    own_ref: str | None = None
    # The `source` line, then what went into it.
    source_sites: tuple[Site, ...] = ()
    # They reach Terraform as TF_VAR_ variables, so any variable file overrides them.
    inputs: Mapping[str, Value] = field(default_factory=dict)
    input_sites: Mapping[str, Site] = field(default_factory=dict)
    # Set if there may be inputs beyond `inputs`.
    open_inputs: Unknown | None = None
    # The repository's paths that stand in `inputs`, which the module may read.
    named_paths: frozenset[str] = frozenset()
    # The inputs that come from `-var`, and so override variable files after all.
    overriding: frozenset[str] = frozenset()
    # Lowest precedence first.
    var_files: tuple[str, ...] = ()
    # Whether a variable file that the repository lacks is supplied by the pipeline, rather than skipped.
    needs_var_files: bool = False
    # The variable files to leave out, so as to see what the others give.
    set_aside: frozenset[str] = frozenset()
    generated: tuple[Generated, ...] = ()
    # The paths in `generated` that give way to a file of a fetched module.
    kept_if_present: frozenset[str] = frozenset()
    # Whether some generated configuration cannot be computed.
    generates_unknown: bool = False
    opaque: frozenset[Opaque] = frozenset()
    backend: tuple[str, Mapping[str, Value]] | None = None
    backend_site: Site | None = None
    # The file into which the wrapper writes that backend. It is empty if there is none, and None if that is not known.
    backend_file: str | None = None
    # What `init` adds to the backend block; and whether no other deployment of the root is given the same.
    backend_config: Mapping[str, Value] = field(default_factory=dict)
    has_own_backend: bool = False
    errors: tuple[SetupError, ...] = ()
    # Why the root's own files, which a stack fetches, could not be had.
    unavailable: Unavailable | None = None
    # Whether it is written to be copied, as a catalogue's unit is, and cannot run where it stands.
    lacks_values: bool = False
    lacking: tuple[Lacking, ...] = ()
    mistakes: tuple[Mistake, ...] = ()
    dependencies: tuple[Dependency, ...] = ()
    # The wrapped roots whose real outputs it is given.
    producers: frozenset[str] = frozenset()
    # The wrapped roots that it is run after, whether or not it reads their outputs.
    prerequisites: Mapping[str, Site] = field(default_factory=dict)
    # The AWS role that the wrapper assumes before it runs Terraform.
    role: tuple[Value, Site] | None = None
    # The files that the wrapper reads as its own configuration.
    wrapper_files: frozenset[str] = frozenset()
    # Every attribute and file that went into it.
    trail: tuple[Site, ...] = ()

    def opaque_since(self, earlier: RootDescription) -> list[Opaque]:
        had = {each.path for each in earlier.opaque}
        return sorted(each for each in self.opaque - earlier.opaque if not each.if_edited or each.path in had)
