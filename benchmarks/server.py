"""A model of about 1,000 lines is open in the real server, and one size in it is edited again and again. Times run from
sending an edit to having read the hints of the whole file, and are medians. After a long run the server has the editor
ask again, and "final" counts that too. "Right at first" is the share of the final hints that the first answer had.
The generated model's input is edited 1,000 times, and memory is what that server has resident. Its input and its width
change every hint; the other rows edit a line that is added. Nearly all the functions of timm's file run that
constructor. `import torch` is the best of five whole processes.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from importlib import metadata
from pathlib import Path
from typing import IO, Any, NamedTuple

from benchmarks.harness import ROOT, cost_of, print_table
from benchmarks.shapes import model

CAPABILITIES = {"workspace": {"inlayHint": {"refreshSupport": True}}}


class Client:
    """Plain JSON, so that the time is the server's and not that of a client's classes."""

    def __init__(self, requests: IO[bytes], answers: IO[bytes]) -> None:
        self._requests, self._answers = requests, answers
        self.refreshes = 0

    def tell(self, method: str, params: object, **more: object) -> None:
        self._send(method=method, params=params, **more)

    def _send(self, **message: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._requests.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._requests.flush()

    def ask(self, method: str, params: object) -> Any:
        self.tell(method, params, id=1)
        while True:
            length, *_ = iter(self._answers.readline, b"\r\n")
            if "result" in (message := json.loads(self._answers.read(int(length.split(b":")[1])))):
                return message["result"]
            if message["method"] == "workspace/inlayHint/refresh":
                self.refreshes += 1
                self._send(id=message["id"], result=None)


def usage_of(process: int) -> tuple[float, float]:
    """Seconds of CPU, and resident mebibytes."""
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"), int(fields[21]) * os.sysconf(
        "SC_PAGE_SIZE"
    ) / 2**20


def span(line: int, end_line: int) -> dict[str, object]:
    return {"start": {"line": line, "character": 0}, "end": {"line": end_line, "character": 0}}


class Timing(NamedTuple):
    first_seconds: float
    final_seconds: float
    right_at_first: float
    cpu_seconds: float
    memory: list[float]


def edited(text: str, row: int, edits: int, size: str = "(8,", *, every_hint: bool = False) -> Timing:
    """The line in that row has this size, and the edits put others there."""
    lines, command = text.splitlines(), [sys.executable, "-m", "tftypes", "lsp"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=ROOT) as server,
    ):
        assert server.stdin and server.stdout
        client, uri = Client(server.stdin, server.stdout), Path(folder, "model.py").as_uri()
        client.ask("initialize", {"capabilities": CAPABILITIES, "rootUri": Path(folder).as_uri()})
        client.tell(
            "textDocument/didOpen", {"textDocument": {"uri": uri, "languageId": "python", "version": 0, "text": text}}
        )
        everything = {"textDocument": {"uri": uri}, "range": span(0, len(lines))}
        beyond = {"textDocument": {"uri": uri}, "position": {"line": len(lines) + 1, "character": 0}}
        final, figures, usage = client.ask("textDocument/inlayHint", everything), [], []
        for edit in range(1, edits + 1):
            line = lines[row].replace(size, re.sub(r"\d+", str(8 * (edit + 10)), size))
            changes = [{"range": span(row, row + 1), "text": line + "\n"}]
            before, refreshes, start = final, client.refreshes, time.perf_counter()
            client.tell(
                "textDocument/didChange", {"textDocument": {"uri": uri, "version": edit}, "contentChanges": changes}
            )
            final = first = client.ask("textDocument/inlayHint", everything)
            final_seconds = first_seconds = time.perf_counter() - start
            client.ask("textDocument/hover", beyond)  # It waits for the end of the run.
            if client.refreshes > refreshes:
                final, final_seconds = client.ask("textDocument/inlayHint", everything), time.perf_counter() - start
            figures.append((first_seconds, final_seconds, len(labels(first) & labels(final)) / len(final)))
            usage.append(usage_of(server.pid))
            changed = {at for at, _ in labels(final) - labels(before)}
            if len(changed) < len(lines) // 5 if every_hint else row not in changed:
                sys.exit("the hints are stale or missing")
        client.ask("shutdown", None)
        client.tell("exit", None)
    firsts, finals, shares = map(statistics.median, zip(*figures, strict=True))
    return Timing(firsts, finals, shares, (usage[-1][0] - usage[0][0]) / (edits - 1), [one[1] for one in usage])


def labels(hints: list[Any]) -> set[tuple[int, str]]:
    return {(hint["position"]["line"], hint["label"]) for hint in hints}


def row_of(text: str, words: str) -> int:
    return text.count("\n", 0, text.index(words))


def with_line(text: str, before: str) -> tuple[str, int]:
    """The text with a line added before the first that has these words, and that line's row."""
    lines, row = text.splitlines(), row_of(text, before)
    lines.insert(row, "        extra = torch.zeros(8, 3)")
    return "\n".join(lines) + "\n", row


def main() -> None:
    """`python -m benchmarks.server EDITS` makes a shorter run."""
    edits = int(sys.argv[1]) if sys.argv[1:] else 1000
    torch = min(cost_of(sys.executable, "-c", "import torch") for _ in range(5 if edits >= 1000 else 1))
    text, fewer = model(62, 0), max(edits // 20, 3)
    generated = edited(text, text.count("\n") - 1, edits, every_hint=True)
    path = metadata.distribution("timm").locate_file("timm/models/swin_transformer.py")
    swin = Path(str(path)).read_text().replace("from .", "from timm.models.")
    timings = {
        "Generated, in its input": generated,
        "Generated, in a constructor": edited(*with_line(text, "super().__init__()"), fewer),
        "Generated, in its width": edited(text, row_of(text, "width: int"), fewer, "= 16", every_hint=True),
        "timm's Swin, in `forward`": edited(*with_line(swin, "B_, N, C = x.shape"), fewer),
        "timm's Swin, in the constructor": edited(*with_line(swin, "self.window_area = "), fewer),
    }
    rows = [
        [
            name,
            beside(one.first_seconds, torch.seconds),
            f"{one.right_at_first:.0%}",
            beside(one.final_seconds, torch.seconds),
            beside(one.cpu_seconds, torch.cpu_seconds),
        ]
        for name, one in timings.items()
    ]
    peer = ["`import torch`", f"{torch.seconds:.2f} s", "", "", f"{torch.cpu_seconds:.2f} s"]
    print_table(["Hints after an edit", "First answer", "Right at first", "Final", "CPU, mean"], [*rows, peer])
    marks = [edits // 10, edits // 2, edits]
    print_table(
        ["After edit", *[f"{mark:,}" for mark in marks]],
        [["Memory", *[f"{generated.memory[mark - 1]:.0f} MiB" for mark in marks]]],
    )


def beside(ours: float, theirs: float) -> str:
    return f"{1000 * ours:.0f} ms (1/{theirs / ours:.{int(theirs < 10 * ours)}f})"


if __name__ == "__main__":
    main()
