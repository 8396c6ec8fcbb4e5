"""Planning time against the number of devices. Run with `python -m benchmarks.sharding`."""

from functools import partial

from benchmarks.harness import best_seconds, print_table
from tftypes import TensorSpec
from tftypes.sharding import Layout, Mesh, plan_save

TENSORS = 10_000
WAYS = 8


def plan(specs: dict[str, TensorSpec], devices: int, balance: bool) -> None:
    mesh = Mesh({"copies": devices // WAYS, "model": WAYS})
    plan_save(specs, {name: Layout(["model", None], mesh) for name in specs}, balance=balance)


def main() -> None:
    rows = []
    for label, shapes, balance in (
        ("100 shapes", 100, False),
        ("all shapes differ", TENSORS, False),
        ("balanced", 100, True),
    ):
        specs = {f"w{n}": TensorSpec([WAYS * 128, 1 + n % shapes]) for n in range(TENSORS)}
        few, many = best_seconds({str(n): partial(plan, specs, n, balance) for n in (8, 4096)}, 1, rounds=5).values()
        rows.append((label, f"{few * 1e3:.0f} ms", f"{many * 1e3:.0f} ms", f"{many / few:.2f}x"))
    print_table([f"Planning {TENSORS:,} tensors, cut {WAYS} ways", "8 devices", "4,096 devices", "ratio"], rows)


if __name__ == "__main__":
    main()
