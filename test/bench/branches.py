"""Times the branches example on one core, two threads and two ranks, in turn. Run it with nothing else running."""

import argparse
import re
import statistics

from gradient_time import MODES, Mode, launch


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=30, help="runs in each mode")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="the example's program, and its options")
    options = parser.parse_args()
    if not options.command or options.rounds < 1:
        parser.error("it needs the program, and at least one round")
    serial = Mode("1 core")
    times: dict[Mode, list[float]] = {mode: [] for mode in (serial, MODES["threads"], MODES["ranks"])}
    for _ in range(options.rounds):
        for mode, found in times.items():
            found += map(float, re.findall(r"time per gradient: (\S+) ms", launch(options.command, mode)))
    for mode, found in times.items():
        figures = (
            f"{name} {pick(found):6.1f} ms, {pick(times[serial]) / pick(found):.2f} times"
            for name, pick in (("best", min), ("median", statistics.median))
        )
        print(f"{mode.label:10}", *figures, sep="   ")


if __name__ == "__main__":
    main()
