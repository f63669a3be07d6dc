"""Projects: a readable name, and the keys by which a repository is recognised."""

from collections.abc import Iterable
from itertools import count

from byheart.common.repository import Repository
from byheart.store.ledger import Ledger, Store

Projects = dict[str, set[str]]


def load(ledger: Ledger) -> Projects:
    sql = "SELECT name FROM projects WHERE owner = :owner"
    projects: Projects = {name: set() for (name,) in sorted(ledger.rows(sql))}
    for key, name in ledger.rows("SELECT key, project FROM project_keys WHERE owner = :owner"):
        projects.setdefault(name, set()).add(key)
    return projects


def free_name(projects: Projects, wanted: str) -> str:
    """`api`, or else `api-2`. A project that so far has only been named is taken to be this one."""
    names = (wanted if number == 1 else f"{wanted}-{number}" for number in count(1))
    return next(name for name in names if not projects.get(name))


def save(ledger: Ledger, name: str, keys: Iterable[str]) -> None:
    ledger.rows("INSERT INTO projects VALUES (:owner, :name) ON CONFLICT DO NOTHING", name=name)
    for key in keys:
        ledger.rows("INSERT INTO project_keys VALUES (:owner, :key, :name) ON CONFLICT DO NOTHING", key=key, name=name)


def named(store: Store, name: str) -> str:
    with store.read() as ledger:
        if ledger.row("SELECT 1 FROM projects WHERE owner = :owner AND name = :name", name=name):
            return name
    with store.write() as ledger:
        save(ledger, name, ())
    return name


def recognise(store: Store, repository: Repository) -> str:
    """The name of a repository's project, which learns the repository's present keys."""
    with store.read() as ledger:
        projects = load(ledger)
    name = repository.known_as(projects)
    if name and repository.keys <= projects[name] and (repository.remote or repository.roots <= projects[name]):
        return name
    keys = repository.keys | repository.roots
    with store.write() as ledger:
        projects = load(ledger)
        name = repository.known_as(projects) or free_name(projects, repository.name)
        save(ledger, name, keys)
    return name
