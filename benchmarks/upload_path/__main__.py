"""The CPU time of an upload through gateway, Kafka, processor and database, over that of another checkout.

Both run at once, and take turns at the same load, so that whatever else the machine does falls on both.
The load is that of 100,000 residents, sent by fewer who upload more often. Settling is not included.
"""

import argparse
import json
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import uvloop

from benchmarks import fleet
from benchmarks.capacity.load import Load
from benchmarks.usage import cpu_seconds
from hearthwatch.clock import SECOND
from hearthwatch.store.connection import connect

DESIGNS = 10
PERIOD_SECONDS = 6  # between a resident's uploads, each of which spans five
WARMING_TURNS = 2  # in which models are read and kernels compiled


@dataclass(slots=True)
class Stack:
    port: int
    url: str
    pids: dict[str, int]
    turns: list[Counter[str]] = field(default_factory=list)  # microseconds an upload, by process

    def take_turn(self, designs: Sequence[fleet.Design], residents: int) -> None:
        with connect(self.url) as db:
            before = {name: cpu_seconds(pid) for name, pid in self.pids.items()}
            load = Load(designs, residents, self.port, PERIOD_SECONDS * SECOND, len(self.turns))
            uvloop.run(load.run(PERIOD_SECONDS, db))
            used = {name: cpu_seconds(pid) - before[name] for name, pid in self.pids.items()}
        if load.refused and len(self.turns) >= WARMING_TURNS:
            raise SystemExit(f"uploads were refused: {dict(load.refused)}")
        self.turns.append(Counter({name: round(1e6 * each / residents) for name, each in used.items()}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="a checkout with its own .venv")
    parser.add_argument("--residents", type=int, default=10_000)
    parser.add_argument("--turns", type=int, default=15)
    arguments = parser.parse_args()
    designs = fleet.design_homes(DESIGNS)
    with ExitStack() as stack:
        pythons = (arguments.other, arguments.other / ".venv/bin/python"), (Path.cwd(), Path(sys.executable))
        starting = [stack.enter_context(_started(*each, arguments.residents)) for each in pythons]
        theirs, ours = (Stack(**json.loads(next(lines))) for lines in starting)
        for _ in range(WARMING_TURNS + arguments.turns):
            for each in (theirs, ours):
                each.take_turn(designs, arguments.residents)
    _report(theirs.turns[WARMING_TURNS:], ours.turns[WARMING_TURNS:])


@contextmanager
def _started(checkout: Path, python: Path, residents: int) -> Iterator[Iterator[bytes]]:
    """Gives the lines that `stack` prints."""
    text = Path(__file__).with_name("stack.py").read_text()
    command = [str(python.absolute()), "-c", text, str(residents), str(DESIGNS)]
    with subprocess.Popen(command, cwd=checkout, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        yield process.stdout


def _report(theirs: list[Counter[str]], ours: list[Counter[str]]) -> None:
    print(f"{'µs of CPU an upload':20} {'other':>8} {'this':>8} {'ratio':>8}")
    for name in (*ours[0], None):
        other, this = (
            sum(turn[name] if name else turn.total() for turn in turns) / len(turns)
            for turns in (theirs, ours)
        )
        print(f"{name or 'in all':20} {other:8.0f} {this:8.0f} {this / other:8.2f}")
    ratios = [this.total() / other.total() for other, this in zip(theirs, ours, strict=True)]
    print(f"By turn: {min(ratios):.2f} to {max(ratios):.2f}, with a median of {median(ratios):.2f}")


if __name__ == "__main__":
    main()
