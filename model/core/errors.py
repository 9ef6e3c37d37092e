"""The one error that users see, and the list that gathers problems until all are known."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Problem:
    """What is wrong, what to do about it, and where. It never quotes a patient's row."""

    what: str
    remedy: str = ""
    file: Path | str = ""
    place: str = ""
    setting: str = ""  # the one that the remedy is about, for code that must know

    def __str__(self) -> str:
        where = ", ".join(str(part) for part in (self.file, self.place) if part)
        return (f"{where}: " if where else "") + f"{self.what} {self.remedy}".strip()


@dataclass(frozen=True)
class Doubt:
    """Something that was read without a fault, but is unlikely to be so. The config can confirm it."""

    rule: str
    what: str
    remedy: str
    file: Path | str = ""


class AtlasError(Exception):
    """One or more problems that the user can mend. The command line prints it without a traceback."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    @classmethod
    def of(cls, what: str, remedy: str = "", *, file: Path | str = "", place: str = "") -> "AtlasError":
        return cls(Problem(what, remedy, file, place))

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


@dataclass
class Findings:
    """Problems stop a run; notes tell the user each interpretation that was made."""

    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    methods: list[str] = field(default_factory=list)  # sentences for the report's methods
    doubts: list[Doubt] = field(default_factory=list)
    whole: "Findings | None" = None

    def part(self) -> "Findings":
        """Findings that also go here, so that one table can stop at its own problems alone."""
        return Findings([], self.notes, self.methods, self.doubts, self)

    def refuse(
        self, what: str, remedy: str, *, file: Path | str = "", place: str = "", setting: str = ""
    ) -> None:
        self.problems.append(Problem(what, remedy, file, place, setting))
        if self.whole:
            self.whole.refuse(what, remedy, file=file, place=place, setting=setting)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Keep the problems of a step that cannot go on, so that the other steps are still checked."""
        try:
            yield
        except AtlasError as error:
            self.problems.extend(error.problems)

    def raise_problems(self) -> None:
        if self.problems:
            raise AtlasError(*dict.fromkeys(self.problems))
