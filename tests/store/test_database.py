import sqlite3
from pathlib import Path

import pytest

from ragauge import StoreError
from ragauge.store import database
from ragauge.store.cache import StoredCache
from ragauge.store.database import Store


def test_the_cache_keeps_any_text(any_store):
    cache = StoredCache(any_store)
    cache.put("key", "old")
    cache.put("key", "nul \0 and 🙂")
    assert (cache.get("key"), cache.get("other")) == ("nul \0 and 🙂", None)


def test_a_new_store_hides_itself_from_git_and_a_users_folder_is_left_alone(store):
    assert Path(".ragauge/.gitignore").read_text() == "*\n"
    Store(".").close()
    assert not Path(".gitignore").exists()


def test_a_store_from_a_newer_release_is_refused(store):
    with store.write() as connection:
        connection.exec_driver_sql("UPDATE ragauge_schema SET version_num = '9999'")
    with pytest.raises(StoreError, match="newer ragauge"):
        Store()


def test_a_damaged_store_is_named():
    Path("broken").mkdir()
    Path("broken/ragauge.db").write_text("not a database" * 100)
    with pytest.raises(StoreError, match="broken cannot be used: file is not a database"):
        Store("broken")


def test_a_locked_store_is_named(store, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_SECONDS", 0.05)
    rival = sqlite3.connect(".ragauge/ragauge.db")
    rival.execute("BEGIN IMMEDIATE")
    with pytest.raises(StoreError, match="locked"):
        StoredCache(Store()).put("key", "value")
    rival.close()


def test_a_full_disk_loses_nothing(store):
    cache = StoredCache(store)
    cache.put("kept", "value")
    with store.read() as connection:
        connection.exec_driver_sql("PRAGMA max_page_count = 1")
    with pytest.raises(StoreError, match="full"):
        cache.put("large", "x" * 1_000_000)
    assert cache.get("kept") == "value"


@pytest.mark.integration
def test_a_password_stays_out_of_messages(postgres_server):
    with pytest.raises(StoreError) as refusal:
        Store(postgres_server.replace("@", ":s3cret@") + "/absent")
    assert "absent" in str(refusal.value)
    assert "s3cret" not in str(refusal.value)
