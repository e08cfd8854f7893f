import tomllib
from importlib.metadata import version

from django.core.management import call_command
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.servers import ROOT


def test_the_migrations_match_the_models(db):
    assert call_command("makemigrations", check=True, dry_run=True, verbosity=0) is None


def test_every_dependency_is_pinned():
    needed = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    pinned = {Requirement(line).name for line in (ROOT / "requirements.txt").read_text().splitlines()}
    for requirement in needed:
        assert canonicalize_name(requirement.name) in pinned
        assert version(requirement.name) in requirement.specifier
