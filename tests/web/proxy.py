"""A real nginx on loopback, with the manual's own configuration."""

import re
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

SECRET = "known-to-the-proxy-alone"
ROLES = "look: [lou]\ndecide: [ann, bo, cy]\npolicy: [pat, Quinn]\n"
MANUAL = Path(__file__).parents[2] / "docs" / "workbench.md"


def signed_in(name):
    return {"username": name, "password": f"{name}'s word"}


@contextmanager
def nginx_before(workbench, folder):
    """Gives the address at which people reach the workbench."""
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not program:
        pytest.skip("needs nginx")
    names = re.findall(r"\w+(?=[,\]])", ROLES)
    people = "".join(f"{name}:{{PLAIN}}{signed_in(name)['password']}\n" for name in names)
    (folder / "people").write_text(people)
    (location,) = re.findall(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    for ours, theirs in {
        "http://127.0.0.1:8100/": workbench,
        "/etc/nginx/people": str(folder / "people"),
        "THE-SECRET": SECRET,
    }.items():
        assert ours in location
        location = location.replace(ours, theirs)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}} http {{ access_log off;"
        + "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
        + f"server {{ listen 127.0.0.1:{port}; {location} }} }}"
    )
    command = [program, "-p", folder, "-c", folder / "nginx.conf", "-e", folder / "errors"]
    with subprocess.Popen(command) as process:
        try:
            while not (folder / "pid").exists():
                assert process.poll() is None, (folder / "errors").read_text()
                time.sleep(0.02)
            yield f"http://127.0.0.1:{port}/stewards/"
        finally:
            process.terminate()
