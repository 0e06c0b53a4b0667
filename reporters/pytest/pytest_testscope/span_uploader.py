"""Uploads spans to the server, with a file as the fallback."""

import base64
import json
import logging
import time
import uuid
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from google.protobuf.json_format import MessageToDict
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import ReadableSpan, SpanProcessor
from opentelemetry.sdk.trace.export import SpanExportResult

from .settings import Settings
from .text import log_warning

_MAX_BATCH_SPANS = 1000
_MAX_BATCH_CHARACTERS = 2_000_000
_BATCH_DELAY_SECONDS = 5
_REQUEST_TIMEOUT_SECONDS = 10
_FALLBACK_DIRECTORY = ".testscope"

Batch = list[ReadableSpan]


def _count_characters(span: ReadableSpan) -> int:
    attributes = [span.attributes, *(event.attributes for event in span.events)]
    return sum(len(str(value)) for mapping in attributes for value in (mapping or {}).values())


def _encode_otlp_json(batch: Batch) -> str:
    """Encodes `batch` as OTLP JSON, which is protobuf JSON with hex instead of base64 ids."""
    request: dict[str, Any] = MessageToDict(encode_spans(batch), use_integers_for_enums=True)
    for resource in request["resourceSpans"]:
        for span in (span for scope in resource["scopeSpans"] for span in scope["spans"]):
            for name in span.keys() & {"traceId", "spanId", "parentSpanId"}:
                span[name] = base64.b64decode(span[name]).hex()
    return json.dumps(request, separators=(",", ":"))


def _export_batch(exporter: OTLPSpanExporter, batch: Batch) -> str | None:
    """Exports `batch`. Returns None on success, else the error that the exporter logged."""
    logger, log_handler = logging.getLogger("opentelemetry.exporter"), BufferingHandler(100)
    logger.addHandler(log_handler)
    try:
        if exporter.export(batch) is SpanExportResult.SUCCESS:
            return None
        return (
            log_handler.buffer[0].getMessage()
            if log_handler.buffer
            else "the OTLP export request failed"
        )
    except Exception as error:  # Tests may have mocked the network modules.
        return str(error)
    finally:
        logger.removeHandler(log_handler)


class SpanUploader(SpanProcessor):
    """Uploads spans in batches, synchronously between tests.

    The SDK's BatchSpanProcessor drops spans on queue overflow or export failure, and its thread
    would use the running test's mocks. After a failure, this processor retries the batches once
    at shutdown, then writes them to a file for `testscope ingest`.
    """

    def __init__(self, settings: Settings) -> None:
        self._output = settings.output
        self._file = (
            settings.output or Path(_FALLBACK_DIRECTORY).absolute()
        ) / f"pytest-{uuid.uuid4()}.otlp.jsonl"
        self._exporter = None
        if settings.server:
            self._exporter = OTLPSpanExporter(
                f"{settings.server}/v1/traces",
                headers=settings.headers,
                timeout=_REQUEST_TIMEOUT_SECONDS,
            )
        self._batch: Batch = []
        self._character_count = 0
        self._flushed_at = time.monotonic()
        self._unsent_batches: list[Batch] = []
        self._error_message: str | None = None

    @property
    def is_upload_complete(self) -> bool:
        """True if every span was uploaded to the server. It is valid only after `shutdown`."""
        return self._exporter is not None and not self._unsent_batches

    def on_end(self, span: ReadableSpan) -> None:
        self._batch.append(span)
        self._character_count += _count_characters(span)

    def flush_if_due(self) -> None:
        is_full = (
            len(self._batch) >= _MAX_BATCH_SPANS or self._character_count >= _MAX_BATCH_CHARACTERS
        )
        if is_full or time.monotonic() - self._flushed_at >= _BATCH_DELAY_SECONDS:
            self._flush_batch()

    def shutdown(self) -> None:
        retry_batches, self._unsent_batches, self._error_message = self._unsent_batches, [], None
        for batch in retry_batches:
            self._send_batch(batch)
        self._flush_batch()
        if self._unsent_batches:
            log_warning(f"could not upload the results: {self._error_message}")
            if self._output or all(map(self._save_batch, self._unsent_batches)):
                log_warning(f"upload them later with: testscope ingest {self._file}")

    def _flush_batch(self) -> None:
        batch, self._batch, self._character_count = self._batch, [], 0
        if batch:
            if self._output:
                self._save_batch(batch)
            self._send_batch(batch)
        self._flushed_at = time.monotonic()

    def _send_batch(self, batch: Batch) -> None:
        if self._exporter is not None:
            self._error_message = self._error_message or _export_batch(self._exporter, batch)
            if self._error_message:
                self._unsent_batches.append(batch)

    def _save_batch(self, batch: Batch) -> bool:
        try:
            if not self._file.parent.exists():
                self._file.parent.mkdir(parents=True, exist_ok=True)
                self._file.with_name(".gitignore").write_text("*\n")
            with self._file.open("a", encoding="utf-8") as file:
                file.write(_encode_otlp_json(batch) + "\n")
        except OSError as error:
            log_warning(f"could not write the results to {self._file}: {error}")
            return False
        return True
