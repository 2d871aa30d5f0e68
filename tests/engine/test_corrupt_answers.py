"""A relay between the client and the embedded engine flips one bit of the engine's answers."""

import random
import shutil
import socket
import threading
from contextlib import contextmanager, suppress

import pytest

import matching
from matching.engine import embedded
from matching.engine.delta.tables import DeltaTables
from matching.engine.failures import plain_failures
from matching.errors import EngineError
from matching.store import health
from matching.store.runs import find_run
from tests.store.nights import FIRST, SECOND
from tests.stores import contacts, contents, people

pytest.importorskip("pysail")
client = pytest.importorskip("pyspark.sql.connect.client")


class Relay:
    """After a flip in a length the client waits for ever, so silence ends the connection."""

    def __init__(self, patience):
        self.patience, self.passed, self.flip_at = patience, 0, None

    def address_for(self, engine):
        listener = socket.create_server(("127.0.0.1", 0))
        far = socket.create_connection(("127.0.0.1", int(engine.rpartition(":")[2])))

        def serve():
            with listener, far, listener.accept()[0] as near:
                for end in (near, far):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=self._requests, args=(near, far), daemon=True).start()
                with suppress(OSError):
                    self._answers(far, near)
                with suppress(OSError):
                    near.shutdown(socket.SHUT_RDWR)

        threading.Thread(target=serve, daemon=True).start()
        return f"sc://127.0.0.1:{listener.getsockname()[1]}"

    def _requests(self, near, far):
        with suppress(OSError):
            while chunk := near.recv(2**16):
                far.sendall(chunk)

    def _answers(self, far, near):
        while chunk := bytearray(far.recv(2**16)):
            if self.flip_at is not None and 0 <= self.flip_at - self.passed < len(chunk):
                chunk[self.flip_at - self.passed] ^= 1 << self.flip_at % 8
                far.settimeout(self.patience)
            self.passed += len(chunk)
            near.sendall(chunk)


@contextmanager
def relayed(flip_at=None, patience=0.3):
    """An embedded engine of its own, started as the product starts it."""
    relay, builder = Relay(patience), client.DefaultChannelBuilder
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            client, "DefaultChannelBuilder", lambda url, own: builder(relay.address_for(url), own)
        )
        session = embedded._start.__wrapped__()
    relay.passed, relay.flip_at = 0, flip_at
    try:
        yield session, relay
    finally:
        session.client.close()


@pytest.fixture
def first_night(tmp_path):
    spark = matching.embedded_session()
    matching.run(contacts(), people(spark, FIRST), tmp_path / "first", spark=spark)
    return tmp_path / "first"


def test_every_answer_carries_a_checksum():
    matching.embedded_session()

    @plain_failures
    def answer(session):
        return session.range(0, 300, 1, 1).selectExpr("xxhash64(id)").toArrow()

    with relayed() as (session, relay):
        answer(session)
    # Random numbers do not compress, so the middle of the answer is values and nothing else.
    for position in range(relay.passed // 2, relay.passed // 2 + 8):
        with relayed(position) as (session, _), pytest.raises(EngineError, match="connection"):
            answer(session)


def test_a_corrupt_answer_is_not_taken_for_damage_to_the_store(first_night):
    with relayed() as (session, relay):
        tables = DeltaTables(session, str(first_night))
        run = find_run(tables)
        relay.flip_at = relay.passed + 120
        with pytest.raises(EngineError):
            health.unreadable(tables, run, "records")


@pytest.mark.long
def test_a_corrupt_answer_can_fail_a_run_but_not_change_it(first_night, tmp_path):
    def second_night(session, store):
        matching.run(contacts(), people(session, SECOND), store, spark=session)

    with relayed() as (session, relay):
        second_night(session, clean := shutil.copytree(first_night, tmp_path / "clean"))
    failures = 0
    for position in random.Random(1).sample(range(relay.passed), 6):
        store = shutil.copytree(first_night, tmp_path / str(position))
        with relayed(position, patience=10) as (session, _):
            try:
                second_night(session, store)
            except Exception:
                failures += 1
                second_night(matching.embedded_session(), store)
        assert contents(store) == contents(clean)
    assert failures
