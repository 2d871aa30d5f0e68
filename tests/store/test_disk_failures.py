import os
import shutil
import subprocess
import sys

import pytest

from benchmarks.lookup_server import MATCHLAKE
from matching.engine.delta.log import DeltaLog
from tests.processes import finish
from tests.stores import command, contents, files_of

# Tries to write from Python and from the command, and prints what it is told.
ATTEMPTS = """
import sys, matching
from matching.cli.app import main

store, night = sys.argv[1:]
spark = matching.embedded_session()
{prepare}
for attempt in (
    lambda: matching.run(None, night, store, spark=spark, changes=True, progress=print),
    lambda: matching.open_store(store, spark).merge("a", "e"),
):
    try:
        attempt()
    except matching.MatchlakeError as error:
        print("told:", error)
main(["run", "--store", store, "--input", night, "--changes", "--engine", "embedded"])
"""


@pytest.fixture
def night(tmp_path):
    file = tmp_path / "night.csv"
    file.write_text("id,name,phone,email\nf,fay,5,\n")
    return file


def bound_by_permissions():
    """Root writes anywhere, unless it gives that up."""
    if os.geteuid():
        return []
    prefix = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    if not shutil.which("setpriv") or subprocess.run([*prefix, "true"], check=False).returncode:
        pytest.skip("needs a user who is not root, or setpriv")
    return prefix


def messages(done):
    assert "Traceback" not in done.stderr
    told = [line for line in done.stdout.splitlines() if line.startswith("told:")]
    return [*told, done.stderr.splitlines()[-1]]


def test_a_read_only_store_is_refused_before_the_work(store, night):
    prefix, before = bound_by_permissions(), files_of(store)
    folders = list(store.glob("*/_delta_log"))
    for folder in folders:
        folder.chmod(0o555)
    try:
        done = finish(
            *prefix, sys.executable, "-c", ATTEMPTS.format(prepare=""), store, night, status=2
        )
    finally:
        for folder in folders:
            folder.chmod(0o755)
    run, decision, from_command = messages(done)
    assert "cannot be written: Permission denied" in run and from_command in run
    assert "Permission was denied" in decision
    assert "prepare" not in done.stdout
    assert before.items() <= files_of(store).items()


@pytest.mark.long
def test_a_disk_that_takes_no_more(spark, store, night, tmp_path):
    undisturbed = shutil.copytree(store, tmp_path / "undisturbed")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))"
    done = finish(
        sys.executable, "-B", "-c", ATTEMPTS.format(prepare=limit), store, night, status=2
    )
    assert ["larger than the system allows" in one for one in messages(done)] == [True] * 3
    for one in (store, undisturbed):
        assert command("run", "--store", one, "--input", night, "--changes") == 0
    assert contents(store) == contents(undisturbed)


@pytest.mark.long
def test_vacuum_frees_a_full_disk(spark, store, tmp_path):
    private_mounts = ["unshare", "--map-root-user", "--mount"]
    (disk := tmp_path / "disk").mkdir()
    mount = f"mount -t tmpfs -o size=2m tmpfs {disk}"
    if not shutil.which("unshare") or subprocess.call([*private_mounts, *mount.split()]):
        pytest.skip("needs a mount namespace, for a small disk")
    # As a run leaves it that died of the full disk. Temporary files are on that disk too.
    script = f"""{mount} && cp -a {store} {disk} && cd {disk} &&
        ! cat /dev/zero > store/links/a.parquet &&
        TMPDIR={disk} "$@" vacuum store --keep-days 0 && "$@" verify store"""
    finish(*private_mounts, "sh", "-c", script, "sh", *MATCHLAKE, MATCHLAKE_ENGINE="embedded")


def test_vacuum_deletes_before_it_writes(spark, store):
    before, old = contents(store), set(DeltaLog(store, "records").files(0))
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)); "
    finish(
        sys.executable,
        "-B",
        "-c",
        limit + MATCHLAKE[-1],
        "vacuum",
        store,
        "--keep-days",
        0,
        status=2,
        MATCHLAKE_ENGINE="embedded",
    )
    assert old and not old & set(files_of(store))
    assert command("vacuum", store, "--keep-days", 0) == command("verify", store) == 0
    assert contents(store) == before
