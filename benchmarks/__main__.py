"""Every speed figure, with the peers in the same run. Run it from the checkout, on an idle machine.

python -m benchmarks [--peer-python PYTHON] [--cases FOLDER] [--release FOLDER] [--only PART ...]
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import commands, sampler

COMMANDS = ("overhead", "national", "twelve", "large", "trend", "memory", "start_up", "demo")
SCRIPTS = (
    "case_list",
    "person_time",
    "geography",
    "clusters",
    "outputs",
    "dashboard",
    "readers",
)  # each prints its own table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--peer-python", type=Path, help="an interpreter with pymc and nutpie")
    parser.add_argument("--cases", type=Path, help="a folder of sampler cases, in place of generated maps")
    parser.add_argument("--release", type=Path, help="a checkout of another version, to time beside this one")
    parts = ("sampler", *COMMANDS, *SCRIPTS)
    parser.add_argument(
        "--only", nargs="+", choices=parts, default=parts, metavar="PART", help=", ".join(parts)
    )
    options = parser.parse_args()

    print("| What | Result |\n|---|---|")
    medium = None
    for row in sampler.rows(options.cases, options.peer_python) if "sampler" in options.only else ():
        result = f"{row['seconds']:.2f} s of CPU, and {row['call_seconds']:.2f} s for the whole call"
        if "ratio" in row:
            about = "about " * bool(row["rough"])
            result += f"; nutpie {about}{row['peer_seconds']:.1f} s, {row['ratio']:.0f} and "
            result += f"{row['peer_seconds'] / row['call_seconds']:.0f} times as long"
            medium = row["peer_seconds"] if row["case"].endswith("medium") else medium
        print(f"| ESS 1,000 on {row['case']}, {row['areas']:,} areas | {result} |", flush=True)
    for part in filter(options.only.__contains__, COMMANDS):
        with tempfile.TemporaryDirectory() as scratch:
            peer = {"national": {"peer_seconds": medium}, "twelve": {"release": options.release}}.get(
                part, {}
            )
            for what, result in getattr(commands, part)(Path(scratch) / part, **peer):
                print(f"| {what} | {result} |", flush=True)
    for script in filter(options.only.__contains__, SCRIPTS):
        print(f"\n{script}", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{script}"], check=True)


if __name__ == "__main__":
    main()
