import os

import pytest

from ragauge.models.chat import server
from ragauge.models.chat.providers import PROVIDERS


@pytest.fixture(autouse=True)
def no_keys_and_short_waits(monkeypatch):
    for name in list(os.environ):
        if name.lower().startswith((*PROVIDERS, "google_api")):
            monkeypatch.delenv(name)
    monkeypatch.setattr(server, "FIRST_WAIT", 0.005)
