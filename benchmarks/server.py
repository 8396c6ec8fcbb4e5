"""A model of about 1,000 lines is open in the real server, and one size in it is edited again and again. The time runs
from sending an edit to having read the hints of the whole file, and is the median. The generated model is edited 1,000
times, in the size of its input, so that every hint changes. Memory is what that server has resident. The other rows
edit a line that is added in the place that they name. Nearly all the functions of timm's file run that constructor.
`import torch` is the best of five whole processes.
"""

import json
import os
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


class Client:
    """Plain JSON, so that the time is the server's and not that of a client's classes."""

    def __init__(self, requests: IO[bytes], answers: IO[bytes]) -> None:
        self._requests, self._answers = requests, answers

    def tell(self, method: str, params: object, **more: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self._requests.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._requests.flush()

    def ask(self, method: str, params: object) -> Any:
        self.tell(method, params, id=1)
        while True:
            length, *_ = iter(self._answers.readline, b"\r\n")
            if "result" in (message := json.loads(self._answers.read(int(length.split(b":")[1])))):
                return message["result"]


def usage_of(process: int) -> tuple[float, float]:
    """Seconds of CPU, and resident mebibytes."""
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"), int(fields[21]) * os.sysconf(
        "SC_PAGE_SIZE"
    ) / 2**20


def span(line: int, end_line: int) -> dict[str, object]:
    return {"start": {"line": line, "character": 0}, "end": {"line": end_line, "character": 0}}


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    memory: list[float]


def edited(text: str, row: int, edits: int, *, every_hint: bool = False) -> Timing:
    """The line in that row has `(8,`, where the edits put other sizes."""
    lines, command = text.splitlines(), [sys.executable, "-m", "tftypes", "lsp"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=ROOT) as server,
    ):
        assert server.stdin and server.stdout
        client, uri = Client(server.stdin, server.stdout), Path(folder, "model.py").as_uri()
        client.ask("initialize", {"capabilities": {}, "rootUri": Path(folder).as_uri()})
        client.tell(
            "textDocument/didOpen", {"textDocument": {"uri": uri, "languageId": "python", "version": 0, "text": text}}
        )
        seconds, usage = [], []
        for edit in range(1, edits + 1):
            change = {"range": span(row, row + 1), "text": lines[row].replace("(8,", f"({edit + 1},") + "\n"}
            start = time.perf_counter()
            client.tell(
                "textDocument/didChange", {"textDocument": {"uri": uri, "version": edit}, "contentChanges": [change]}
            )
            hints = client.ask("textDocument/inlayHint", {"textDocument": {"uri": uri}, "range": span(0, len(lines))})
            seconds.append(time.perf_counter() - start)
            usage.append(usage_of(server.pid))
            are_new = [
                f"[{edit + 1}, " in hint["label"] for hint in hints if every_hint or hint["position"]["line"] == row
            ]
            if not all(are_new) or len(are_new) < (len(lines) // 5 if every_hint else 1):
                sys.exit("the hints are stale or missing")
        client.ask("shutdown", None)
        client.tell("exit", None)
    return Timing(statistics.median(seconds), (usage[-1][0] - usage[0][0]) / (edits - 1), [one[1] for one in usage])


def with_line(text: str, before: str, indent: int = 8) -> tuple[str, int]:
    """The text with a line added before the first that has these words, and that line's row."""
    lines = text.splitlines()
    row = next(at for at, line in enumerate(lines) if before in line)
    lines.insert(row, " " * indent + "extra = torch.zeros(8, 3)")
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
        "Generated, above its classes": edited(*with_line(text, "@dataclass", 0), fewer),
        "timm's Swin, in `forward`": edited(*with_line(swin, "B_, N, C = x.shape"), fewer),
        "timm's Swin, in the constructor": edited(*with_line(swin, "self.window_area = "), fewer),
    }
    print_table(
        ["Hints after an edit", "By the clock", "Ratio", "CPU, mean", "Ratio"],
        [
            *[
                [name, *beside(one.seconds, torch.seconds), *beside(one.cpu_seconds, torch.cpu_seconds)]
                for name, one in timings.items()
            ],
            ["`import torch`", f"{torch.seconds:.2f} s", "", f"{torch.cpu_seconds:.2f} s", ""],
        ],
    )
    marks = [edits // 10, edits // 2, edits]
    print_table(
        ["After edit", *[f"{mark:,}" for mark in marks]],
        [["Memory", *[f"{generated.memory[mark - 1]:.0f} MiB" for mark in marks]]],
    )


def beside(ours: float, theirs: float) -> tuple[str, str]:
    return f"{1000 * ours:.0f} ms", f"1/{theirs / ours:.{int(theirs < 10 * ours)}f}"


if __name__ == "__main__":
    main()
