"""Calibrate the default profile and the 21-day scenario to the real market. See docs/concepts/calibration.md."""

import argparse
import sys
from pathlib import Path

from check import check
from fit import calibrate
from market import ROOT, CalibrationError


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 benches/calibrate", description=__doc__)
    parser.add_argument(
        "--check",
        action="store_true",
        help="write nothing: judge the files on held-out seeds, and exit 1 on a miss",
    )
    parser.add_argument(
        "--binary",
        type=Path,
        default=ROOT / "target/release/prelaunch",
        help="the prelaunch to run (default: target/release/prelaunch)",
    )
    args = parser.parse_args()
    try:
        if args.check:
            return 0 if check(args.binary) else 1
        calibrate(args.binary)
    except CalibrationError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
