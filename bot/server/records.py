"""What the server keeps beside its jobs, in the queue's database. Losing it costs some analyses, and no verdict."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterable, Mapping

from pydantic import ValidationError
from sqlalchemy import (
    URL,
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Float,
    MetaData,
    Table,
    Text,
    create_engine,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DBAPIError
from sqlalchemy.schema import CreateTable

from bot.forges.base import ForgeName
from bot.review.basis import Basis
from bot.server.database import database_errors

# A repository whose webhook was removed is left alone after this long.
INVITATION_SECONDS = 90 * 24 * 3600
# A stranger can send any number of deliveries that are refused.
DELIVERY_NOTE_SECONDS = 10
# By then no review waits for it.
SURVEY_SECONDS = 24 * 3600
CONNECTIONS = 2
SQLITE_LOCK_SECONDS = 30

_tables = MetaData()
_invitations = Table(
    "foreshock_invitations",
    _tables,
    Column("place", Text, primary_key=True),
    Column("heard", Float, nullable=False),
)
_deliveries = Table(
    "foreshock_deliveries",
    _tables,
    Column("forge", Text, primary_key=True),
    Column("verified", Boolean, primary_key=True),
    Column("latest", Float, nullable=False),
)
_verdicts = Table(
    "foreshock_verdicts",
    _tables,
    Column("place", Text, primary_key=True),
    Column("number", BigInteger, primary_key=True),
    Column("shared", Boolean, nullable=False),
    Column("basis", Text, nullable=False),
)
_calls = Table(
    "foreshock_calls",
    _tables,
    Column("place", Text, primary_key=True),
    Column("entry", Text, nullable=False),
)
_surveys = Table(
    "foreshock_surveys",
    _tables,
    Column("review", Text, primary_key=True),
    Column("round", Text, primary_key=True),
    Column("repository", Text, primary_key=True),
    Column("asked", Float, nullable=False),
    # Null until its job ends.
    Column("survey", Text),
)


class Records:
    """Who has sent webhooks and when, the basis of each open pull request's verdict, and who calls what."""

    def __init__(self, url: URL) -> None:
        on_sqlite = url.drivername == "sqlite"
        self._insert = sqlite.insert if on_sqlite else postgresql.insert
        self._engine = create_engine(
            url if on_sqlite else url.set(drivername="postgresql+psycopg"),
            pool_size=CONNECTIONS,
            max_overflow=0,
            pool_pre_ping=True,
            connect_args={"timeout": SQLITE_LOCK_SECONDS} if on_sqlite else {},
            # The queue's own schema is the one that its user is sure to be allowed to write to.
            execution_options={} if on_sqlite else {"schema_translate_map": {None: "dbos"}},
        )
        self._heard: dict[str, float] = {}
        self._noted: dict[tuple[ForgeName, bool], float] = {}
        # On PostgreSQL, one of two processes that create a table at once gets an error.
        with contextlib.suppress(DBAPIError):
            self._create()
        self._create()

    def _create(self) -> None:
        with self._engine.begin() as connection:
            for table in _tables.sorted_tables:
                connection.execute(CreateTable(table, if_not_exists=True))

    def close(self) -> None:
        self._engine.dispose()

    def invite(self, forge: ForgeName, repository: str) -> None:
        place, now = _place(forge, repository), time.time()
        if self._heard.get(place, 0) < now - INVITATION_SECONDS / 100:
            self._put(_invitations, place=place, heard=now)
            self._heard[place] = now

    def is_invited(self, forge: ForgeName, repository: str) -> bool:
        query = select(_invitations.c.heard).where(_invitations.c.place == _place(forge, repository))
        with database_errors(), self._engine.connect() as connection:
            return bool((connection.scalar(query) or 0) > time.time() - INVITATION_SECONDS)

    def invited(self, forge: ForgeName) -> list[str]:
        """In lower case."""
        prefix = _place(forge, "")
        recent = _invitations.c.place.startswith(prefix) & (_invitations.c.heard > time.time() - INVITATION_SECONDS)
        with database_errors(), self._engine.connect() as connection:
            return [
                place.removeprefix(prefix) for place in connection.scalars(select(_invitations.c.place).where(recent))
            ]

    def is_news(self, forge: ForgeName, verified: bool) -> bool:
        """Whether such a delivery is worth a write."""
        noted = self._noted.get((forge, verified), 0)
        follows_a_refusal = verified and noted < self._noted.get((forge, False), 0)
        return follows_a_refusal or noted < time.time() - DELIVERY_NOTE_SECONDS

    def note_delivery(self, forge: ForgeName, verified: bool) -> None:
        self._noted[forge, verified] = now = time.time()
        self._put(_deliveries, forge=forge, verified=verified, latest=now)

    def last_delivery(self, forge: ForgeName, verified: bool) -> float:
        """A timestamp, or 0."""
        query = select(_deliveries.c.latest).where(_deliveries.c.forge == forge, _deliveries.c.verified == verified)
        with database_errors(), self._engine.connect() as connection:
            return connection.scalar(query) or 0

    def keep(self, forge: ForgeName, repository: str, basis: Basis) -> None:
        place, number = _place(forge, repository), basis.position.number
        self._put(_verdicts, place=place, number=number, shared=bool(basis.peers), basis=basis.model_dump_json())

    def advance(self, forge: ForgeName, repository: str, basis: Basis, tip: str) -> None:
        """Notes that the verdict holds at a later tip too, unless a review has replaced it meanwhile."""
        row = _row(forge, repository, basis.position.number)
        with database_errors(), self._engine.begin() as connection:
            stored = connection.scalar(select(_verdicts.c.basis).where(row))
            if stored and _read(stored) == basis:
                later = basis.model_copy(update={"base_sha": tip}).model_dump_json()
                connection.execute(_verdicts.update().where(row, _verdicts.c.basis == stored).values(basis=later))

    def forget(self, forge: ForgeName, repository: str, numbers: Iterable[int]) -> None:
        with database_errors(), self._engine.begin() as connection:
            for number in numbers:
                connection.execute(_verdicts.delete().where(_row(forge, repository, number)))

    def basis(self, forge: ForgeName, repository: str, number: int) -> Basis | None:
        return self._bases(_row(forge, repository, number)).get(number)

    def bases(self, forge: ForgeName, repository: str, only_shared: bool = False) -> dict[int, Basis]:
        here = _verdicts.c.place == _place(forge, repository)
        return self._bases(here & _verdicts.c.shared if only_shared else here)

    def _bases(self, condition: ColumnElement[bool]) -> dict[int, Basis]:
        with database_errors(), self._engine.connect() as connection:
            stored = connection.scalars(select(_verdicts.c.basis).where(condition)).all()
        return {basis.position.number: basis for basis in map(_read, stored) if basis}

    def index(self, forge: ForgeName, repositories: Iterable[str]) -> dict[str, str]:
        """The entries that there are, by name in lower case."""
        query = select(_calls).where(_calls.c.place.in_([_place(forge, name) for name in repositories]))
        with database_errors(), self._engine.connect() as connection:
            return {place.partition(":")[2]: entry for place, entry in connection.execute(query)}

    def keep_index(self, forge: ForgeName, repository: str, entry: str) -> None:
        self._put(_calls, place=_place(forge, repository), entry=entry)

    def expect_surveys(self, review: str, round: str, surveys: Mapping[str, str | None]) -> None:
        """One that a job has stored meanwhile stays."""
        rows = [
            {"review": review, "round": round, "repository": name, "asked": time.time(), "survey": survey}
            for name, survey in surveys.items()
        ]
        with database_errors(), self._engine.begin() as connection:
            connection.execute(_surveys.delete().where(_surveys.c.asked < time.time() - SURVEY_SECONDS))
            connection.execute(self._insert(_surveys).on_conflict_do_nothing(), rows)

    def keep_survey(self, review: str, round: str, repository: str, survey: str) -> None:
        row = _round(review, round) & (_surveys.c.repository == repository)
        with database_errors(), self._engine.begin() as connection:
            connection.execute(_surveys.update().where(row).values(survey=survey))

    def surveys(self, review: str, round: str) -> dict[str, str]:
        query = select(_surveys.c.repository, _surveys.c.survey).where(
            _round(review, round), _surveys.c.survey.is_not(None)
        )
        with database_errors(), self._engine.connect() as connection:
            return {row.repository: row.survey for row in connection.execute(query)}

    def awaited(self, review: str, round: str) -> list[str]:
        """The repositories whose surveys are still to come."""
        query = select(_surveys.c.repository).where(_round(review, round), _surveys.c.survey.is_(None))
        with database_errors(), self._engine.connect() as connection:
            return list(connection.scalars(query))

    def forget_surveys(self, review: str) -> None:
        with database_errors(), self._engine.begin() as connection:
            connection.execute(_surveys.delete().where(_surveys.c.review == review))

    def _put(self, table: Table, **values: object) -> None:
        statement = (
            self._insert(table).values(values).on_conflict_do_update(index_elements=table.primary_key, set_=values)
        )
        with database_errors(), self._engine.begin() as connection:
            connection.execute(statement)


def _place(forge: ForgeName, repository: str) -> str:
    return f"{forge}:{repository}".lower()


def _row(forge: ForgeName, repository: str, number: int) -> ColumnElement[bool]:
    return (_verdicts.c.place == _place(forge, repository)) & (_verdicts.c.number == number)


def _round(review: str, round: str) -> ColumnElement[bool]:
    return (_surveys.c.review == review) & (_surveys.c.round == round)


def _read(stored: str) -> Basis | None:
    """None for one that a later release wrote, whose pull request is then simply reviewed again."""
    try:
        return Basis.model_validate_json(stored)
    except ValidationError:
        return None
