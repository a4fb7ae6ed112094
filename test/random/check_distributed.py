"""Checks seeded random distributed programs against dual numbers, under the sanitizers."""

import argparse
import shlex
import sys
from pathlib import Path

from batch import Program
from distributed.build import Builder
from distributed.compare import Checker, Setting
from distributed.generator import generate


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", required=True, help="the shardgrad executable")
    parser.add_argument("--compiler", required=True, help="a compiler, with flags that find the runtime's headers")
    parser.add_argument("--libraries", required=True, help="flags that link the runtime")
    parser.add_argument("--launcher", default="mpirun -n", help="the command that a number of ranks follows")
    parser.add_argument("--folder", type=Path, required=True, help="where to build, and to leave failing programs")
    parser.add_argument("--seed", type=int, default=0, help="the first program")
    parser.add_argument("--count", type=int, default=100, help="how many programs")
    parser.add_argument("--programs", type=Path, nargs="+", help="check these files instead, such as failing programs")
    parser.add_argument("--batch", type=int, default=500, help="how many programs in each file")
    parser.add_argument("--options", default="", help="flags for the tool")
    parser.add_argument("--second-order", action="store_true", help="also check f_jvp and f_hvp")
    parser.add_argument("--on", nargs="+", default=["1x1"], help="RANKSxTHREADS[/N][:DEVICE], for every Nth program")
    parser.add_argument("--prepared", action="store_true", help="reuse the headers and drivers built in the folder")
    return parser.parse_args()


def setting_for(text: str, launcher: str) -> Setting:
    counts, _, device = text.partition(":")
    ranks, threads, *every = map(int, counts.replace("/", "x").split("x"))
    return Setting(shlex.split(launcher), ranks, threads, every[0] if every else 1, device or "cpu")


def main() -> int:
    arguments = parse_arguments()
    builder = Builder(
        [arguments.tool, *arguments.options.split()],
        shlex.split(arguments.compiler),
        shlex.split(arguments.libraries),
        arguments.folder.resolve(),
        arguments.second_order,
    )
    if not arguments.prepared:
        builder.prepare()
    checker = Checker(builder, [setting_for(text, arguments.launcher) for text in arguments.on])
    if arguments.programs:
        programs = [Program(int(path.stem.removeprefix("program_")), path.read_text()) for path in arguments.programs]
    else:
        programs = [Program(seed, generate(seed)) for seed in range(arguments.seed, arguments.seed + arguments.count)]
    failed = 0
    for first in range(0, len(programs), arguments.batch):
        for fault in checker.check(programs[first : first + arguments.batch]):
            path = builder.folder / f"program_{fault.program.seed}.h"
            path.write_text(fault.program.source)
            print(f"{path}: {fault.message}", flush=True)
            failed += 1
    print(f"{failed} of {len(programs)} programs failed.")
    print("Checked", ", ".join(f"{count} {name}" for name, count in checker.counts.items()))
    print("Processor seconds:", ", ".join(f"{name} {seconds:.1f}" for name, seconds in builder.seconds.items()))
    return 0 if failed == 0 and checker.counts["returning points"] > checker.counts["fragile points"] else 1


if __name__ == "__main__":
    sys.exit(main())
