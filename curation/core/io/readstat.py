"""SPSS's and Stata's files. ReadStat can crash on a damaged one, so this file runs as a program of its own."""

import json
import subprocess
import sys
from io import BytesIO
from typing import Any, TypedDict


class Variable(TypedDict):
    name: str
    values: list[Any]  # None or NaN where the file declares a value missing
    labels: list[tuple[Any, str]]  # of its codes


def read_variables(content: bytes, suffix: str) -> list[Variable]:
    """Raises ValueError, with ReadStat's reason, for a file that it cannot read."""
    # Without -P, this folder's numbers.py would hide Python's own.
    done = subprocess.run([sys.executable, "-P", __file__, suffix], input=content, capture_output=True)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().splitlines()
        raise ValueError(said[-1] if said else "it is damaged")
    return json.loads(done.stdout)


def _main(suffix: str) -> None:
    import pyreadstat

    read = pyreadstat.read_dta if suffix == ".dta" else pyreadstat.read_sav
    columns, about = read(BytesIO(sys.stdin.buffer.read()), output_format="dict")
    variables = [
        Variable(name=name or "", values=list(values), labels=list(about.variable_value_labels.get(name, {}).items()))
        for name, values in columns.items()
    ]
    json.dump(variables, sys.stdout, default=str)


if __name__ == "__main__":
    _main(sys.argv[1])
