"""For a scheduler or worker that Dask's own tools start: `--preload crucible.cluster.preload`."""

from typing import Any

from crucible.cluster.nodes import configure_dask


def dask_setup(node: Any) -> None:
    """Close the HTTP server, which Dask serves outside its TLS. A worker's is yet to start."""
    if server := getattr(node, "http_server", None):
        server.stop()
    node.start_http_server = lambda *_, **__: None
    configure_dask()
