"""The cases of `gpumat bench sweep`, cut down to those that take milliseconds."""

import csv
import subprocess
from typing import NamedTuple

ELEMENT_BYTES = {"s": 4, "d": 8, "c": 8, "z": 16}


class Case(NamedTuple):
    """op(A) is m x k and op(B) is k x n, but in had and gedot both are m x n."""

    letter: str
    routine: str
    transa: str
    transb: str
    uplo: str
    m: int
    n: int
    k: int
    batch: int
    pad: int
    beta: int
    row_major: bool
    # Only Python has these.
    a_step: int = 1  # along the axis that would be contiguous
    b_part: str = ""  # "row", "column" or "matrix", if that is broadcast

    @property
    def is_product(self) -> bool:
        return not self.routine.startswith(("had", "gedot"))

    @property
    def flops(self) -> int:
        return (8 if self.letter in "cz" else 2) * self.m * self.n * self.k * self.batch

    @property
    def bytes(self) -> int:
        """At least those of each array."""
        m, n, k = self.m + self.pad, self.n + self.pad, self.k + self.pad
        return ELEMENT_BYTES[self.letter] * self.batch * max(m * n, m * k, k * n)

    def __str__(self) -> str:
        layout = "row" if self.row_major else "col"
        return (
            f"{self.letter}{self.routine} {self.m}x{self.n}x{self.k} {self.transa}{self.transb} "
            f"{layout} batch={self.batch} pad={self.pad} beta={self.beta}"
            + (f" a_step={self.a_step}" if self.a_step > 1 else "")
            + (f" b={self.b_part}" if self.b_part else "")
        )


def _case_of(row: dict[str, str]) -> Case:
    letter, routine = row["routine"][0], row["routine"][1:]
    sizes, flags, uplo = [int(size) for size in row["shape"].split("x")], row["trans"], "L"
    if routine in ("syrk", "herk"):
        uplo, flag = flags[0], flags[1]
        sizes.insert(0, sizes[0])
        flags = flag + ("N" if flag != "N" else "C" if routine == "herk" else "T")
    elif routine == "gemv":
        rows, cols = sizes if flags == "N" else reversed(sizes)
        sizes = [rows, 1, cols]
    m, n, k = [*sizes, 1][:3]
    transa, transb = [*flags, "N", "N"][:2]
    batch, pad, beta = (int(row[name]) for name in ("batch", "pad", "beta"))
    return Case(
        letter, routine, transa, transb, uplo, m, n, k, batch, pad, beta, row["layout"] == "row"
    )


def draw(command: str, seed: int, count: int, most_bytes: float, most_flops: float) -> list[Case]:
    listing = [command, "bench", "sweep", "--list", f"--seed={seed}", f"--cases={10 * count}"]
    lines = subprocess.check_output(listing, text=True).splitlines()
    cases = map(_case_of, csv.DictReader(lines))
    return [c for c in cases if c.bytes <= most_bytes and c.flops <= most_flops][:count]
