"""The Jinja environment that the HTML reports and the web app share."""

from datetime import UTC, datetime
from typing import Any

import msgspec
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from ragauge import __version__
from ragauge.report import charts, display, overview
from ragauge.report.marking import mark_row

FILTERS = (
    display.counted,
    display.duration,
    display.figure,
    display.money,
    display.one_line,
    display.short_id,
    display.percent,
    display.signed,
    overview.cause_remedy,
    overview.cause_title,
    overview.dataset_label,
    overview.usage_text,
)
FUNCTIONS = (charts.metric_scale, charts.Scale, display.interval, mark_row)


def make_environment(*packages: str) -> Environment:
    """Templates are looked up in each package's `templates` folder, and then in the reports'."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(name) for name in (*packages, "ragauge.report")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update({function.__name__: function for function in FILTERS})
    environment.filters.update(commas="{:,}".format, utc=_utc, as_text=_as_text)
    environment.globals.update({function.__name__: function for function in FUNCTIONS})
    environment.globals.update(version=__version__, GATE_WORDS=overview.GATE_WORDS)
    return environment


def _utc(moment: datetime | float) -> datetime:
    if isinstance(moment, datetime):
        return moment.astimezone(UTC)
    return datetime.fromtimestamp(moment, UTC)


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return msgspec.json.format(msgspec.json.encode(value, enc_hook=str)).decode()
