"""Counts and latencies of calls, for Prometheus."""

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Counter, Histogram, generate_latest
from starlette.requests import Request
from starlette.responses import Response

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10)


class Metrics:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        self._calls = Counter("dayloom_calls", "Tool calls.", ["tool", "outcome"], registry=self._registry)
        self._seconds = Histogram(
            "dayloom_call_seconds",
            "Time to answer a call.",
            ["tool"],
            buckets=_BUCKETS,
            registry=self._registry,
        )

    def observe(self, tool: str, outcome: str, seconds: float) -> None:
        self._calls.labels(tool, outcome).inc()
        self._seconds.labels(tool).observe(seconds)

    async def page(self, _: Request) -> Response:
        return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
