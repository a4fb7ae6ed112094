"""Checks the derivatives of seeded random programs against dual numbers, with the optional passes on and off."""

import argparse
import re
import shlex
import sys
from pathlib import Path

from array_loops import generate_array_loops
from batch import Checker, Program
from generator import generate

EVERY_PASS_OFF = "--no-fuse --no-contract --no-batch --no-raise --no-checkpoint"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", type=Path, required=True, help="the shardgrad executable")
    parser.add_argument("--compiler", required=True, help="a compiler, with flags that find the runtime's headers")
    parser.add_argument("--libraries", required=True, help="flags that link the runtime")
    parser.add_argument("--folder", type=Path, required=True, help="where to build, and to leave failing programs")
    parser.add_argument("--seed", type=int, default=0, help="the first program")
    parser.add_argument("--count", type=int, default=100, help="how many programs")
    parser.add_argument("--batch", type=int, default=50, help="how many programs in each file")
    parser.add_argument("--options", action="append", help="flags for one run of the tool; may be repeated")
    parser.add_argument("--second-order", action="store_true", help="also check f_jvp and f_hvp")
    parser.add_argument("--arrays", action="store_true", help="make nests of loops over arrays")
    parser.add_argument("--checkpoints", action="store_true", help="put SG_CHECKPOINT before the loops")
    return parser.parse_args()


def program_for(seed: int, arrays: bool, checkpoints: bool) -> Program:
    source = generate_array_loops(seed) if arrays else generate(seed)
    if checkpoints:
        source = re.sub(r"\b(?=(for|while) \([^\n{}]*\{\n|do \{\n)", f"SG_CHECKPOINT({seed % 3}) ", source)
    return Program(seed, source)


def main() -> int:
    arguments = parse_arguments()
    checker = Checker(
        arguments.tool,
        shlex.split(arguments.compiler),
        shlex.split(arguments.libraries),
        arguments.folder.resolve(),
        [options.split() for options in arguments.options or ["", EVERY_PASS_OFF]],
        arguments.second_order,
    )
    checker.precompile_headers()
    seeds = range(arguments.seed, arguments.seed + arguments.count)
    failed = 0
    for first in range(0, len(seeds), arguments.batch):
        batch = seeds[first : first + arguments.batch]
        programs = [program_for(seed, arguments.arrays, arguments.checkpoints) for seed in batch]
        for fault in checker.check(programs):
            path = checker.folder / f"program_{fault.program.seed}.h"
            path.write_text(fault.program.source)
            print(f"{path}: {fault.message}", flush=True)
            failed += 1
    print(
        f"{failed} of {len(seeds)} programs failed. Compared {checker.compared_points} points,",
        f"and skipped {checker.fragile_points} where rounding could decide the answer.",
    )
    return 0 if failed == 0 and checker.compared_points > checker.fragile_points else 1


if __name__ == "__main__":
    sys.exit(main())
