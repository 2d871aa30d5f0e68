"""The archives that spark-submit ships: the library, the packages it needs, and a policy."""

import hashlib
import os
import sys
import tarfile
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from ruamel.yaml import YAML, YAMLError

import matching
from matching.engine.jars import cache_folder
from matching.errors import MatchlakeError

Files = dict[str, Path]  # by name within the archive


def library_archive(folder: Path) -> Path:
    root = Path(matching.__file__).parent
    return _write(folder / "library.tar.gz", _named(root.rglob("*"), root.parent))


def packages_archive() -> Path:
    """This environment's own copies, so that driver and workers agree. Built once and kept."""
    packages = _required_by("matchlake")
    packages |= {wheel.name: wheel for wheel in metadata.distributions(name="graphframes-py")}
    versions = sorted((name, package.version) for name, package in packages.items())
    fingerprint = hashlib.sha256(repr((sys.prefix, sys.version, versions)).encode()).hexdigest()
    archive = cache_folder() / "bundles" / f"packages-{fingerprint[:16]}.tar.gz"
    if not archive.is_file():
        files = {
            file.as_posix(): Path(str(file.locate()))
            for package in packages.values()
            for file in package.files or ()
            if ".." not in file.parts
        }
        _write(archive, files)
    return archive


def policy_archive(policy: Path, folder: Path) -> Path:
    return _write(folder / "policy.tar.gz", policy_files(policy))


def passwords_archive(passwords: dict[str, str], folder: Path) -> Path:
    """`folder` is private to this user, and is removed when the job ends."""
    files = {name: folder / f"password-{name}" for name in passwords}
    for name, file in files.items():
        file.touch(0o600)
        file.write_text(passwords[name], encoding="utf-8")
    return _write(folder / "passwords.tar.gz", files)


def policy_files(policy: Path) -> Files:
    """The policy, the files that it names and, if it names a function, the modules beside it."""
    home = policy.absolute().parent
    try:
        document = YAML(typ="safe").load(policy)
    except (OSError, YAMLError):
        raise MatchlakeError(f"Cannot read {policy}. Try `matchlake check` on it.") from None
    found = [home / policy.name]
    for text in _texts(document):
        module, colon, _ = text.partition(":")
        package = home / module.split(".")[0]
        if os.path.isfile(home / text):
            found.append(_within(home, text))
        elif colon and package.name.isidentifier() and _is_module(package):
            found += [*home.glob("*.py"), *package.rglob("*.py")]
    return _named(found, home)


def _is_module(path: Path) -> bool:
    return os.path.isdir(path) or os.path.isfile(f"{path}.py")


def _within(home: Path, name: str) -> Path:
    if Path(name).is_absolute() or ".." in Path(name).parts:
        raise MatchlakeError(
            f'The policy names "{name}", which cannot travel with it to a driver on the cluster. '
            "Put the file in the policy's folder or under it, and name it by a relative path."
        )
    return home / name


def _texts(node: object) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _texts(child)


def _required_by(name: str) -> dict[str, metadata.Distribution]:
    found: dict[str, metadata.Distribution] = {}
    waiting = [metadata.distribution(name)]
    while waiting:
        for requirement in map(Requirement, waiting.pop().requires or ()):
            key = canonicalize_name(requirement.name)
            applies = not requirement.marker or requirement.marker.evaluate({"extra": ""})
            if applies and key not in found:
                found[key] = metadata.distribution(key)
                waiting.append(found[key])
    return found


def _named(paths: Iterable[Path], root: Path) -> Files:
    return {path.relative_to(root).as_posix(): path for path in paths}


def _write(archive: Path, files: Files) -> Path:
    archive.parent.mkdir(parents=True, exist_ok=True)
    partial = archive.with_suffix(f".{os.getpid()}")
    with tarfile.open(partial, "w:gz", compresslevel=1, dereference=True) as tar:
        for name, path in sorted(files.items()):
            if path.is_file() and path.suffix != ".pyc":
                tar.add(path, name)
    return partial.replace(archive)
