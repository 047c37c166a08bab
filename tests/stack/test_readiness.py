import time

import pytest

from mien.core.errors import StorageError, UnavailableError
from mien.serving import readiness


def test_a_check_that_fails_or_hangs_makes_a_replica_unready(monkeypatch):
    def check():
        if failures:
            raise failures.pop()

    monkeypatch.setattr(readiness, "STALE_SECONDS", 0.2)
    failures, state = [StorageError("refused")], readiness.Readiness(check)
    with pytest.raises(StorageError):
        state.recheck()
    with pytest.raises(UnavailableError, match="refused"):
        state.ping(None, None)
    state.recheck()
    assert state.problem is None
    time.sleep(0.25)
    assert "does not answer" in state.problem
