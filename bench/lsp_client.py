"""Talks to `qc lsp` as an editor does."""

import json
import subprocess
from pathlib import Path
from typing import Any

Json = Any


class Client:
    def __init__(self, qc: Path | str, *options: str) -> None:
        self.process = subprocess.Popen([qc, "lsp", *options], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.process.stdin and self.process.stdout
        self.input, self.output = self.process.stdin, self.process.stdout
        self.count = 0
        self.diagnostics: dict[str, Json] = {}  # The latest of each file.

    def write(self, raw: bytes) -> None:
        self.input.write(raw)
        self.input.flush()

    def send(self, method: str, params: Json = None, **more: Json) -> None:
        self.write(framed(json.dumps({"jsonrpc": "2.0", "method": method, "params": params or {}, **more})))

    def receive(self) -> Json:
        field, length = self.output.readline().split()
        assert (field, self.output.readline()) == (b"Content-Length:", b"\r\n")
        message = json.loads(self.output.read(int(length)))
        if message.get("method") == "textDocument/publishDiagnostics":
            self.diagnostics[message["params"]["uri"]] = message["params"]["diagnostics"]
        return message

    def reply(self, method: str, params: Json = None) -> Json:
        self.count += 1
        self.send(method, params, id=self.count)
        while (message := self.receive()).get("id") != self.count:
            assert "method" in message, message
        return message

    def start(self, root: str | None = None) -> None:
        self.reply("initialize", {"processId": None, "rootUri": root, "capabilities": {}})
        self.send("initialized")

    def edit(self, uri: str, text: str) -> Json:
        """Opens or changes a buffer, and waits for its diagnostics."""
        self.count += 1
        document = {"uri": uri, "version": self.count}
        if uri in self.diagnostics:
            self.send(
                "textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]}
            )
        else:
            self.send(
                "textDocument/didOpen", {"textDocument": document | {"languageId": "quasar", "text": text}}
            )
        while self.receive()["params"].get("version") != self.count:
            pass
        return self.diagnostics[uri]

    def ask(self, method: str, uri: str, line: int = 0, character: int = 0) -> Json:
        params = {"textDocument": {"uri": uri}, "position": {"line": line, "character": character}}
        return self.reply(f"textDocument/{method}", params)["result"]

    def stop(self) -> int:
        self.reply("shutdown")
        self.send("exit")
        return self.process.wait()

    def resident_mb(self) -> float:
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) / 256


def framed(body: str) -> bytes:
    return b"Content-Length: %d\r\n\r\n%s" % (len(body.encode()), body.encode())
