"""The command line, the portal and the API change nothing by themselves: they call `hearthwatch.actions`."""

import ast
import re
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
WRITES = re.compile(r"\b(INSERT INTO|DELETE FROM|UPDATE \w+( \w+)?\s+SET)\b")

# These set up simulated residents, tables and Grafana's logins, on nobody's behalf.
INSTALLERS = {"demo.py", "replay.py", "migrate.py", "grafana.py"}
FRONT_ENDS = sorted(
    path
    for folder in ("services/portal", "services/cli")
    for path in (ROOT / folder).rglob("*.py")
    if path.name not in INSTALLERS
)


def module_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts)


def names_used(path, node):
    """The full name of everything that this part of the file mentions."""
    imported = imports_of(path)
    for part in ast.walk(node):
        if isinstance(part, ast.Name | ast.Attribute):
            first, dot, rest = ast.unparse(part).partition(".")
            yield imported.get(first, f"{module_of(path)}.{first}") + dot + rest


@cache
def imports_of(path):
    imports = (node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.ImportFrom))
    return {name.asname or name.name: f"{node.module}.{name.name}" for node in imports for name in node.names}


@cache
def library():
    """Each function, class and constant of the library: its source, and the names that it uses."""
    found = {}
    for path in (ROOT / "hearthwatch").rglob("*.py"):
        for node in ast.parse(path.read_text()).body:
            name = ast.unparse(node.targets[0]) if isinstance(node, ast.Assign) else getattr(node, "name", "")
            source = ast.unparse(node).replace("\\n", " ")
            found[f"{module_of(path)}.{name}"] = source, set(names_used(path, node))
    return found


def users_of(names):
    """Those names, and all in the library that leads to one of them."""
    while more := {name for name, (_, used) in library().items() if used & names} - names:
        names = names | more
    return names


@cache
def writers():
    return users_of({name for name, (source, _) in library().items() if WRITES.search(source)})


def test_writers_are_found_however_far_they_are_from_the_sql():
    assert {"hearthwatch.store.people.watches.pair_watch", "hearthwatch.alerts.lifecycle.resolve"} < writers()
    assert "hearthwatch.store.people.households.resident" not in writers()


@pytest.mark.parametrize("path", FRONT_ENDS, ids=module_of)
def test_a_page_or_a_command_writes_only_through_an_action(path):
    used = set(names_used(path, ast.parse(path.read_text())))
    assert {name for name in used & writers() if not name.startswith("hearthwatch.actions.")} == set()
    assert not WRITES.search(path.read_text())


def test_every_action_that_writes_for_an_actor_records_it():
    acting = {name for name in writers() if re.match(r"def [a-z]\w*\([^)]*actor: Actor", library()[name][0])}
    recording = users_of({name for name, (source, _) in library().items() if "actor.record" in source})
    assert len(acting) > 25
    assert acting - recording == set()
