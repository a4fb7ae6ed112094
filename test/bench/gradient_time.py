"""Times each workload's generated value and gradient beside the plain serial function, and checks the gradient.

Each figure is the best of several calls, taken in turn. Compare only within a run, with nothing else running.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
WORKLOADS = sorted(path.stem for path in (HERE / "workloads").glob("*.h"))
# These measure one feature each, and are left out of the mean.
SPECIAL = ["wave", "clicks"]
OVERHEADS = ["latency", "tasks"]
CALLS_PER_ROUND = 5


@dataclass(frozen=True)
class Mode:
    label: str
    ranks: int = 1
    threads: int = 1
    reproducible: bool = False
    scale: int = 1


SERIAL = Mode("gradient")
MODES = {
    "ranks": Mode("2 ranks", ranks=2),
    "threads": Mode("2 threads", threads=2),
    "reproducible": Mode("reproducible", reproducible=True),
    "large": Mode("10x elements", scale=10),
}


def annotated_headers(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*.h") if "SG_DIFFERENTIABLE" in path.read_text())


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="test/bench/run", description=__doc__)
    parser.add_argument("prefix", type=Path, help="where shardgrad is installed")
    parser.add_argument(
        "names", nargs="*", help=f"of {', '.join(WORKLOADS)} (the default), {', '.join([*SPECIAL, *OVERHEADS])}"
    )
    parser.add_argument(
        "--kernels",
        type=Path,
        help="a folder of other workloads: NAME.h has objective, make_data and make_theta in namespace NAME",
    )
    parser.add_argument("--ranks", action="store_true", help="also run on 2 ranks")
    parser.add_argument("--threads", action="store_true", help="also run on 2 threads")
    parser.add_argument("--reproducible", action="store_true", help="also run in reproducible mode")
    parser.add_argument("--large", action="store_true", help="also run ten times the elements, and show peak memory")
    parser.add_argument("--rounds", type=int, default=3, help=f"runs of each program, of {CALLS_PER_ROUND} calls each")
    parser.add_argument("--cxx", default="g++", help="the compiler")
    parser.add_argument("--build", type=Path, help="where to build (default: build/bench-CXX)")
    options = parser.parse_intermixed_args()
    workloads = [path.stem for path in annotated_headers(options.kernels)] if options.kernels else WORKLOADS
    if not workloads:
        parser.error(f"no header in {options.kernels} has SG_DIFFERENTIABLE")
    if unknown := set(options.names) - {*workloads, *SPECIAL, *OVERHEADS}:
        parser.error(f"there is no {', '.join(sorted(unknown))}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    options.names = options.names or workloads
    options.build = options.build or HERE.parents[1] / "build" / f"bench-{Path(options.cxx).name}"
    return options


def output_of(command: list[str], **variables: str) -> str:
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    sys.stderr.write(done.stderr)
    return done.stdout


def build(options: argparse.Namespace) -> None:
    # Without -U, the folder would keep the install that it found first.
    settings = ["-Ushardgrad_DIR", f"-DCMAKE_PREFIX_PATH={options.prefix.resolve()}"]
    headers = annotated_headers(options.kernels.resolve()) if options.kernels else []
    settings.append(f"-DKERNELS={';'.join(map(str, headers))}")
    output_of(["cmake", "-S", str(HERE), "-B", str(options.build), f"-DCMAKE_CXX_COMPILER={options.cxx}", *settings])
    targets = {"bench_overheads" if name in OVERHEADS else f"bench_{name}" for name in options.names}
    output_of(["cmake", "--build", str(options.build), "--target", *sorted(targets)])


def launch(command: list[str], mode: Mode) -> str:
    variables = {"OMP_NUM_THREADS": str(mode.threads), "SG_REPRODUCIBLE": str(int(mode.reproducible))}
    if mode.ranks == 2:
        command = ["mpirun", "--bind-to", "core", "--mca", "mpi_yield_when_idle", "0", "-n", "2", *command]
    elif mode.ranks > 2:
        command = ["mpirun", "-n", str(mode.ranks), *command]
    return output_of(command, **variables)


def measure(program: Path, modes: list[Mode], rounds: int) -> dict[Mode, dict[str, float]]:
    best: dict[Mode, dict[str, float]] = {}
    for turn in range(rounds):
        for mode in modes:
            check = "checked" if turn == 0 and mode.scale == 1 else "unchecked"
            result = json.loads(launch([str(program), str(mode.scale), str(CALLS_PER_ROUND), check], mode))
            if not math.isclose(result["value"], result["plain_value"], rel_tol=1e-5):
                sys.exit(f"{program.name}, {mode.label}: the gradient's value is not the plain function's: {result}")
            best[mode] = {key: min(figure, best.get(mode, result)[key]) for key, figure in result.items()}
    return best


def print_row(name: str, cells: list[str]) -> None:
    print(f"{name:16}" + "".join(f"{cell:>14}" for cell in cells), flush=True)


def report_workloads(names: list[str], options: argparse.Namespace) -> None:
    others = [mode for option, mode in MODES.items() if getattr(options, option)]
    memory_modes = [SERIAL, MODES["large"]] if options.large else []
    memory_labels = [f"{mode.scale}x data+MB" for mode in memory_modes]
    print_row(
        "milliseconds", ["plain", "gradient", "ratio", "hvp/gradient", *(mode.label for mode in others), *memory_labels]
    )
    ratios = []
    for name in names:
        best = measure(options.build / f"bench_{name}", [SERIAL, *others], options.rounds)
        plain, gradient = best[SERIAL]["plain"], best[SERIAL]["gradient"]
        if name not in SPECIAL:
            ratios.append(gradient / plain)
        cells = [
            f"{1e3 * plain:.1f}",
            f"{1e3 * gradient:.1f}",
            f"{gradient / plain:.2f}",
            f"{best[SERIAL]['hvp'] / gradient:.2f}",
        ]
        cells += [f"{1e3 * best[mode]['gradient']:.1f}" for mode in others]
        cells += ["{data_megabytes:.0f}+{extra_megabytes:.1f}".format_map(best[mode]) for mode in memory_modes]
        print_row(name, cells)
    if ratios:
        print_row("geometric mean", ["", "", f"{statistics.geometric_mean(ratios):.2f}"])


def main() -> None:
    options = parse_options()
    build(options)
    if workloads := [name for name in options.names if name not in OVERHEADS]:
        report_workloads(workloads, options)
    for name, ranks in [("latency", 2), ("tasks", 3), ("tasks", 8)]:
        if name in options.names:
            print(launch([str(options.build / "bench_overheads"), name], Mode(name, ranks=ranks)), end="", flush=True)


if __name__ == "__main__":
    main()
