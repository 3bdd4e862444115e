"""Bringing a database to the format of this release. Every database that has a format uses this runner."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

Connection = TypeVar("Connection")


class NewerFormatError(Exception):
    def __init__(self) -> None:
        super().__init__("it is from a newer Dayloom, so upgrade to use it")


@dataclass(frozen=True)
class Migrations(Generic[Connection]):
    """A database's formats are numbered from 1. An empty database has format 0."""

    create: Callable[[Connection], None]  # Makes the latest format in an empty database.
    upgrades: Sequence[Callable[[Connection], None]]  # The first leads from format 1 to 2, and so on.
    # Each kind of database keeps its number where older releases look for it, so that they refuse a newer one.
    read_format: Callable[[Connection], int]
    write_format: Callable[[Connection, int], None]

    def pending(self, connection: Connection) -> Sequence[Callable[[Connection], None]]:
        """The steps that the database still needs. Raises if a newer release wrote it."""
        stored = self.read_format(connection)
        if stored > len(self.upgrades) + 1:
            raise NewerFormatError
        return self.upgrades[stored - 1 :] if stored else [self.create]

    def apply(self, connection: Connection) -> bool:
        """Run the pending steps, and say whether there were any: another process may have been quicker.

        The caller holds the write lock and commits, so a database is migrated whole or not at all.
        """
        steps = self.pending(connection)
        for step in steps:
            step(connection)
        if steps:
            self.write_format(connection, len(self.upgrades) + 1)
        return bool(steps)
