"""Keeps what the encoders read on disk, so that a refit or a second measurement takes minutes."""

import hashlib
import pickle
import sqlite3
import threading
from pathlib import Path
from typing import Any

from ragauge.models.runtime.arrays import Reading
from ragauge.models.runtime.encoder import Encoder


def remember_readings(work: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    kept = sqlite3.connect(work / "readings.db", check_same_thread=False, isolation_level=None)
    kept.executescript(
        "pragma synchronous=off; create table if not exists kept (key unique, value)"
    )
    run, lock = Encoder.run, threading.Lock()

    def remembered(encoder: Encoder, *texts: Any, **options: Any) -> Reading:
        key = hashlib.sha256(repr((encoder.stamp, texts, options)).encode()).digest()
        with lock:
            found = kept.execute("select value from kept where key = ?", (key,)).fetchone()
        if found:
            return pickle.loads(found[0])
        reading = run(encoder, *texts, **options)
        with lock:
            kept.execute("replace into kept values (?, ?)", (key, pickle.dumps(reading)))
        return reading

    Encoder.run = remembered
