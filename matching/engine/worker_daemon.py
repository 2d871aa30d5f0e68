"""Spark's Python daemon for a local session, with what every worker needs done once, beforehand."""

import gc
import sys
from importlib import import_module
from importlib.machinery import PathFinder


def _leave_out_archives() -> None:
    """Spark puts its zip files first on the path, and Python reads them anew for every task."""
    folders = [entry for entry in sys.path if not entry.endswith((".zip", ".jar"))]
    if all(PathFinder.find_spec(name, folders) for name in ("pyspark", "py4j")):
        sys.path[:] = folders
        sys.path_importer_cache.clear()


if __name__ == "__main__":
    _leave_out_archives()
    for module in (
        "matching.fields.preparation",
        "matching.scoring.in_windows",
        "matching.clusters.graph",
    ):
        import_module(module)
    daemon = import_module("pyspark.daemon")
    gc.freeze()  # A worker collects garbage after each task; it need not walk the imports.
    daemon.manager()
