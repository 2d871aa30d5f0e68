"""A process whose parent was killed would keep the port, or work on without the cache's lock."""

import multiprocessing
import os
import threading


def end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent

    def wait() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
