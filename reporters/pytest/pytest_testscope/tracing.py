"""A tracer that is independent of the OpenTelemetry set-up of the application under test."""

import os
import secrets
from collections.abc import Mapping

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import SpanLimits, TracerProvider
from opentelemetry.sdk.trace.id_generator import IdGenerator
from opentelemetry.sdk.trace.sampling import ALWAYS_ON
from opentelemetry.trace import Tracer

from .settings import Settings
from .span_uploader import SpanUploader


class _SecureIdGenerator(IdGenerator):
    """Generates ids with `secrets`. The SDK uses `random`, whose ids repeat if tests seed it."""

    def generate_span_id(self) -> int:
        return secrets.randbits(64) or 1

    def generate_trace_id(self) -> int:
        return secrets.randbits(128) or 1


def start_tracing(
    settings: Settings, resource: Mapping[str, str | int | bool]
) -> tuple[Tracer, SpanUploader]:
    # OTEL_* variables could disable the SDK, truncate attributes or add unrelated credentials.
    otel_variables = {
        name: os.environ.pop(name) for name in list(os.environ) if name.startswith("OTEL_")
    }
    try:
        span_uploader = SpanUploader(settings)
        provider = TracerProvider(
            sampler=ALWAYS_ON,
            resource=Resource(resource),
            id_generator=_SecureIdGenerator(),
            span_limits=SpanLimits(max_events=1000, max_span_attributes=SpanLimits.UNSET),
            shutdown_on_exit=False,
        )
        provider.add_span_processor(span_uploader)
        return provider.get_tracer("pytest-testscope"), span_uploader
    finally:
        os.environ.update(otel_variables)
