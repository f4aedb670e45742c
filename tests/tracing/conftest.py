import pytest

from ragauge.tracing import api
from tests.tracing.spans import Collector


@pytest.fixture(autouse=True)
def fresh_tracing(monkeypatch):
    monkeypatch.setattr(api, "_tracing", None)


@pytest.fixture
def finished():
    """A function that gives the spans so far, by name."""
    collector = Collector()
    api.configure_tracing(exporters=[collector])

    def by_name():
        assert api.flush()
        return {span.name: span for span in collector.spans}

    by_name.all = collector.spans
    return by_name
