"""For editors and type checkers. At run time a name is imported when it is first used."""

from ragauge.api import aevaluate as aevaluate
from ragauge.api import ascore as ascore
from ragauge.api import evaluate as evaluate
from ragauge.api import export as export
from ragauge.api import load_run as load_run
from ragauge.api import score as score
from ragauge.core.errors import InputError as InputError
from ragauge.core.errors import ModelError as ModelError
from ragauge.core.errors import RagaugeError as RagaugeError
from ragauge.core.errors import RunStopped as RunStopped
from ragauge.core.errors import StoreError as StoreError
from ragauge.core.findings import Claim as Claim
from ragauge.core.findings import Evidence as Evidence
from ragauge.core.findings import Findings as Findings
from ragauge.core.findings import Need as Need
from ragauge.core.results import Result as Result
from ragauge.core.sample import Chunk as Chunk
from ragauge.core.sample import Sample as Sample
from ragauge.core.score import Score as Score
from ragauge.generate.testset import agenerate_testset as agenerate_testset
from ragauge.generate.testset import generate_testset as generate_testset
from ragauge.metrics.base import Metric as Metric
from ragauge.metrics.base import metric as metric
from ragauge.metrics.rubrics import Rubric as Rubric
from ragauge.metrics.rules import KeywordDensity as KeywordDensity
from ragauge.metrics.rules import Regex as Regex
from ragauge.runs.run import Run as Run
from ragauge.runs.targets.base import Target as Target
from ragauge.tracing.api import configure_tracing as configure_tracing
from ragauge.tracing.api import current_span as current_span
from ragauge.tracing.api import dropped_spans as dropped_spans
from ragauge.tracing.api import feedback as feedback
from ragauge.tracing.api import flush as flush
from ragauge.tracing.api import span as span
from ragauge.tracing.api import trace as trace
from ragauge.tracing.api import tracer_provider as tracer_provider

__version__: str
