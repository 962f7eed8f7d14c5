"""The part of a Confluent-style schema registry that a consumer uses, on a loopback port."""

from __future__ import annotations

import base64
import json
import ssl
import threading
from collections.abc import Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, urlsplit


class MockRegistry:
    def __init__(self, tls: ssl.SSLContext | None = None) -> None:
        self.credentials: str | None = None
        """As `user:password`."""
        self.failing_status: int | None = None
        """Given to every request, with a body that is no registry's."""
        self.answering = threading.Event()
        """Requests hang while this is clear."""
        self.answering.set()
        self.requests: list[str] = []
        self._documents: dict[str, Mapping[str, object]] = {}
        self._last_id = 0
        registry = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                status, body = registry._answer(self.path, self.headers.get("Authorization"))
                self.send_response(status)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_: object) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def __enter__(self) -> MockRegistry:
        return self

    def __exit__(self, *_: object) -> None:
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()

    def register(
        self,
        schema: str | Mapping[str, object],
        subject: str = "ev-value",
        references: Mapping[str, str] | None = None,
    ) -> bytes:
        """Takes Avro as a mapping and Protobuf as text, and returns how its messages start.

        `references` gives the subject for each name, whose last schema is meant.
        """
        document: dict[str, object] = {"schema": schema, "schemaType": "PROTOBUF"}
        if not isinstance(schema, str):
            document = {"schema": json.dumps(schema)}
        if references:
            document["references"] = [
                {"name": name, "subject": other, "version": 1} for name, other in references.items()
            ]
        self._last_id += 1
        self._documents[f"/schemas/ids/{self._last_id}"] = document
        self._documents[f"/subjects/{quote(subject, safe='')}/versions/1"] = document
        return frame(self._last_id)

    def _answer(self, target: str, authorization: str | None) -> tuple[int, bytes]:
        self.requests.append(target)
        self.answering.wait()
        if self.failing_status:
            return self.failing_status, b"<html>Try again later</html>"
        if self.credentials:
            given = base64.b64decode((authorization or "").removeprefix("Basic ")).decode()
            if given != self.credentials:
                return 401, json.dumps({"error_code": 401, "message": f"not {given}"}).encode()
        if document := self._documents.get(urlsplit(target).path):
            return 200, json.dumps(document).encode()
        return 404, b'{"error_code": 40403, "message": "Schema not found"}'


def frame(schema_id: int) -> bytes:
    return b"\0" + schema_id.to_bytes(4, "big")
