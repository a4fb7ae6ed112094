"""Times generated gradients beside the plain serial functions, or beside hand-tuned code, JAX and PyTorch.

The programs take turns, and each result is checked. Compare only within a run, with nothing else running.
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
LOOPS = sorted(path.stem for path in (HERE / "loops").glob("*.h"))
KERNELS = ["logreg", "linreg_wide", "gmm", "mlp", "ode", "branchy"]
# These measure one feature each, and are left out of the mean.
SPECIAL = ["wave", "clicks", "transformer"]
# Those in Eigen, each with the name of the same model in peers.py and, if it is there, in plain loops.
IN_EIGEN = {"gaussian_process": "gaussian_process", "eigen_mlp": "mlp", "eigen_branchy": "branchy"}
NEIGHBOURS = ["heat", "heat_unsplit", "graph", "graph_rows", "lookup"]
OVERHEADS = ["latency", "tasks"]
PEERS = {"JAX": "jax", "PyTorch": "torch"}
CALLS_PER_ROUND = 5
SWITCHES = ["--no-batch", "--no-fuse", "--no-contract", "--no-raise", "--no-checkpoint"]
MOST_TIME_LOST, MOST_MEMORY_LOST = 1.1, 2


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


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="test/bench/run", description=__doc__)
    parser.add_argument("prefix", type=Path, help="where shardgrad is installed")
    parser.add_argument(
        "names",
        nargs="*",
        help=f"of the workloads {', '.join(WORKLOADS)} (the default); the kernels {', '.join(KERNELS)}, or 'kernels' "
        f"for all of those; {', '.join(IN_EIGEN)}, or 'eigen'; {', '.join(LOOPS)}, or 'loops'; "
        f"{', '.join(NEIGHBOURS)}, or 'neighbours'; "
        f"and {', '.join([*SPECIAL, *OVERHEADS])}",
    )
    parser.add_argument("--tuned", action="store_true", help="compare the kernels with their hand-tuned gradients")
    parser.add_argument("--peers", metavar="PYTHON", help="the same, and with JAX and PyTorch, which that Python has")
    parser.add_argument("--ranks", action="store_true", help="also run on 2 ranks")
    parser.add_argument("--threads", action="store_true", help="also run on 2 threads")
    parser.add_argument("--reproducible", action="store_true", help="also run in reproducible mode")
    parser.add_argument("--large", action="store_true", help="also run ten times the elements, and show peak memory")
    parser.add_argument("--switches", action="store_true", help="fail if the default loses to a pass being off")
    parser.add_argument("--rounds", type=int, help="runs of each program (default: 3, or 5 beside hand-tuned code)")
    parser.add_argument("--cxx", default="g++", help="the compiler")
    parser.add_argument("--build", type=Path, help="where to build (default: build/bench-CXX)")
    options = parser.parse_intermixed_args()

    everything = [*WORKLOADS, *KERNELS, *LOOPS, *SPECIAL]
    names = options.names or (
        everything if options.switches else KERNELS if options.tuned or options.peers else WORKLOADS
    )
    groups = {"kernels": KERNELS, "eigen": list(IN_EIGEN), "loops": LOOPS, "neighbours": NEIGHBOURS}
    options.names = [name for given in names for name in groups.get(given, [given])]
    options.eigen = all(name in IN_EIGEN for name in options.names)
    options.neighbours = all(name in NEIGHBOURS for name in options.names)
    has_own_report = options.eigen or options.neighbours or options.names == ["transformer"]
    options.tuned |= options.peers is not None and not has_own_report
    known = KERNELS if options.tuned else [*everything, *OVERHEADS, *IN_EIGEN]
    known = NEIGHBOURS if options.neighbours and not options.tuned else known
    if unknown := set(options.names).difference(known):
        parser.error(f"there is no {'hand-tuned ' if options.tuned else ''}{', '.join(sorted(unknown))}")
    if options.rounds is None:
        options.rounds = 5 if options.tuned else 3
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    options.build = options.build or HERE.parents[1] / "build" / f"bench-{Path(options.cxx).name}"
    return options


def output_of(command: list[str], **variables: str) -> str:
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    sys.stderr.write(done.stderr)
    return done.stdout


def configure(options: argparse.Namespace, folder: Path, switch: str = "") -> None:
    # Without -U, the folder would keep the install that it found first.
    settings = ["-Ushardgrad_DIR", f"-DCMAKE_PREFIX_PATH={options.prefix.resolve()}", f"-DBENCH_SWITCH={switch}"]
    output_of(["cmake", "-S", str(HERE), "-B", str(folder), f"-DCMAKE_CXX_COMPILER={options.cxx}", *settings])


def build(options: argparse.Namespace) -> None:
    configure(options, options.build)
    targets = {"bench_overheads" if name in OVERHEADS else f"bench_{name}" for name in options.names}
    if options.tuned:
        targets.add("bench_tuned")
    targets |= {f"bench_{IN_EIGEN[name]}" for name in options.names if name in IN_EIGEN}
    output_of(["cmake", "--build", str(options.build), "-j", str(os.cpu_count()), "--target", *sorted(targets)])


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
            earlier = best.get(mode, result)
            best[mode] = {key: min(figure, earlier[key]) or earlier[key] for key, figure in result.items()}
    return best


def print_row(name: str, cells: list[str]) -> None:
    print(f"{name:16}" + "".join(f"{cell:>16}" for cell in cells), flush=True)


def report_workloads(names: list[str], options: argparse.Namespace) -> None:
    others = [mode for option, mode in MODES.items() if getattr(options, option)]
    memory_modes = [SERIAL, MODES["large"]] if options.large else []
    memory_labels = [f"{mode.scale}x data+MB" for mode in memory_modes]
    print_row(
        "milliseconds",
        ["plain", "gradient", "ratio", "hvp/gradient", "MB", *(mode.label for mode in others), *memory_labels],
    )
    ratios = []
    for name in names:
        best = measure(options.build / f"bench_{name}", [SERIAL, *others], options.rounds)
        plain, gradient = best[SERIAL]["plain"], best[SERIAL]["gradient"]
        if name not in SPECIAL:
            ratios.append(gradient / plain)
        cells = [
            f"{1e3 * plain:.3g}",
            f"{1e3 * gradient:.3g}",
            f"{gradient / plain:.2f}",
            f"{best[SERIAL]['hvp'] / gradient:.2f}" if best[SERIAL]["hvp"] else "",
            f"{best[SERIAL]['extra_megabytes']:.0f}",
        ]
        cells += [f"{1e3 * best[mode]['gradient']:.1f}" for mode in others]
        cells += ["{data_megabytes:.0f}+{extra_megabytes:.1f}".format_map(best[mode]) for mode in memory_modes]
        print_row(name, cells)
    if ratios:
        print_row("geometric mean", ["", "", f"{statistics.geometric_mean(ratios):.2f}"])


def timed_alone(name: str, options: argparse.Namespace, scale: int = 1) -> list[str]:
    return [str(options.build / f"bench_{name}"), str(scale), "1", "median"]


def compare_kernel(name: str, options: argparse.Namespace) -> dict[str, float]:
    generated = timed_alone(name, options)
    runs = {
        "Generated": (generated, SERIAL),
        "2 ranks": (generated, MODES["ranks"]),
        "2 threads": (generated, MODES["threads"]),
        "Hand-tuned": ([str(options.build / "bench_tuned"), name], SERIAL),
    }
    for label, backend in PEERS.items() if options.peers else ():
        runs[label] = ([options.peers, str(HERE / "peers.py"), backend, name], SERIAL)
    return best_medians(name, runs, options.rounds)


def best_medians(
    name: str, runs: dict[str, tuple[list[str], Mode]], rounds: int, tolerance: float = 1e-9
) -> dict[str, float]:
    """The best median of each implementation, in seconds. All must agree on the value and the gradient's norm."""
    best = dict.fromkeys(runs, math.inf)
    first = None
    for _ in range(rounds):
        for label, (command, mode) in runs.items():
            result = json.loads(launch(command, mode).splitlines()[-1])
            first = first or result
            if not all(math.isclose(result[key], first[key], rel_tol=tolerance) for key in ("value", "grad_norm")):
                sys.exit(f"{name}: {label} gives {result}, but generated code gives {first}")
            best[label] = min(best[label], result["seconds"])
    return best


def report_kernels(options: argparse.Namespace) -> None:
    against_tuned, against_peers = [], []
    for name in options.names:
        best = compare_kernel(name, options)
        if not against_tuned:
            print_row("milliseconds", [*best, "ratio"])
        against_tuned.append(best["Generated"] / best["Hand-tuned"])
        if options.peers:
            against_peers.append(min(best[peer] for peer in PEERS) / best["Generated"])
        print_row(name, [*(f"{1e3 * seconds:.1f}" for seconds in best.values()), f"{against_tuned[-1]:.2f}"])
    print(f"geometric mean of generated / hand-tuned: {statistics.geometric_mean(against_tuned):.2f}")
    if against_peers:
        print(f"geometric mean of the better peer / generated: {statistics.geometric_mean(against_peers):.2f}")


def report_eigen(options: argparse.Namespace) -> None:
    labels = ["Eigen", "Plain loops", "JAX"]
    print_row("milliseconds", [*labels, "MB in all"])
    for name in options.names:
        twin = IN_EIGEN[name]
        runs = {"Eigen": (timed_alone(name, options), SERIAL)}
        if twin in KERNELS:
            runs["Plain loops"] = (timed_alone(twin, options), SERIAL)
        if options.peers:
            runs["JAX"] = ([options.peers, str(HERE / "peers.py"), "jax", twin], SERIAL)
        best = best_medians(name, runs, options.rounds)
        memory = measure(options.build / f"bench_{name}", [SERIAL], 1)[SERIAL]
        cells = [f"{1e3 * best[label]:.1f}" if label in best else "" for label in labels]
        print_row(name, [*cells, f"{memory['data_megabytes'] + memory['extra_megabytes']:.0f}"])


def report_transformer(options: argparse.Namespace) -> None:
    print_row("milliseconds", ["Generated", "JAX"])
    # JAX takes four sequences at a time.
    for scale, batches in [(1, 1), (8, 8)]:
        jax = [options.peers, str(HERE / "peers.py"), "jax", "transformer", f"--scale={scale}", f"--batches={batches}"]
        runs = {"Generated": (timed_alone("transformer", options, scale), SERIAL), "JAX": (jax, SERIAL)}
        best = best_medians("transformer", runs, options.rounds, tolerance=1e-4)
        print_row(f"batch of {4 * scale}", [f"{1e3 * seconds:.2f}" for seconds in best.values()])


def report_neighbours(options: argparse.Namespace) -> None:
    columns = ["Generated", "2 ranks", "2 threads", "Unsplit", "JAX"]
    print_row("milliseconds", columns)
    for name in (name for name in options.names if name not in ("heat_unsplit", "lookup")):
        generated = timed_alone(name, options)
        runs = {"Generated": (generated, SERIAL)} | {
            MODES[m].label: (generated, MODES[m]) for m in ("ranks", "threads")
        }
        if f"{name}_unsplit" in options.names:
            runs["Unsplit"] = (timed_alone(f"{name}_unsplit", options), SERIAL)
        if options.peers:
            runs["JAX"] = ([options.peers, str(HERE / "peers.py"), "jax", name], SERIAL)
        best = best_medians(name, runs, options.rounds)
        print_row(name, [f"{1e3 * best[label]:.1f}" if label in best else "" for label in columns])
    if "heat" in options.names:
        for ranks in (1, 2, 4):
            result = json.loads(launch([str(options.build / "bench_heat"), "4", "1", "unchecked"], Mode("", ranks)))
            print(
                f"four times the rows on {ranks} ranks: the gradient takes {result['extra_megabytes']:.0f} MB on each"
            )
    if "lookup" in options.names:
        for mode in (SERIAL, MODES["ranks"]):
            print(launch([str(options.build / "bench_lookup")], mode), end="", flush=True)


def programs_with_switches(options: argparse.Namespace) -> dict[str, dict[str, Path]]:
    """For each workload, the programs that a switch changes."""
    programs: dict[str, dict[str, Path]] = {name: {} for name in options.names}
    for switch in SWITCHES:
        folder = Path(f"{options.build}{switch[1:]}")
        configure(options, folder, switch)
        make = ["cmake", "--build", str(folder), "-j", str(os.cpu_count()), "--target"]
        output_of([*make, *(f"bench_{name}.sg-slots" for name in options.names)])
        for name in options.names:
            generated = f"bench_{name}.sg/**/{name}.sg.cpp"
            default, switched = (next(each.glob(generated)).read_text() for each in (options.build, folder))
            if default.partition("SG_BEGIN_GENERATED")[2] != switched.partition("SG_BEGIN_GENERATED")[2]:
                programs[name][switch] = folder / f"bench_{name}"
        if changed := [f"bench_{name}" for name in options.names if switch in programs[name]]:
            output_of([*make, *changed])
    return programs


def loss_to(default: Path, switched: Path, rounds: int) -> tuple[float, float]:
    """The default's time and peak memory, as multiples of the other's. It measures for longer before it sees a loss."""
    seconds, megabytes = [math.inf] * 2, [math.inf] * 2
    for turn in range(4 * rounds):
        for k, program in enumerate((default, switched)):
            result = json.loads(launch([str(program), "1", str(CALLS_PER_ROUND), "unchecked"], SERIAL))
            seconds[k] = min(seconds[k], result["gradient"])
            megabytes[k] = min(megabytes[k], result["data_megabytes"] + result["extra_megabytes"])
        if turn + 1 >= rounds and seconds[0] <= MOST_TIME_LOST * seconds[1]:
            break
    return seconds[0] / seconds[1], megabytes[0] / megabytes[1]


def check_switches(options: argparse.Namespace) -> None:
    programs = programs_with_switches(options)
    print_row("time, memory", SWITCHES)
    lost = []
    for name, switched in programs.items():
        losses = {key: loss_to(options.build / f"bench_{name}", path, options.rounds) for key, path in switched.items()}
        print_row(name, ["{:.2f}, {:.2f}".format(*losses[switch]) if switch in losses else "" for switch in SWITCHES])
        # A checkpoint is meant to spend time, if that at least halves the memory.
        if losses.get("--no-checkpoint", (1, 1))[1] <= 1 / MOST_MEMORY_LOST:
            del losses["--no-checkpoint"]
        lost += [
            f"{name} to {switch}"
            for switch, (time, memory) in losses.items()
            if time > MOST_TIME_LOST or memory > MOST_MEMORY_LOST
        ]
    if lost:
        sys.exit(f"the default loses: {', '.join(lost)}")


def main() -> None:
    options = parse_options()
    build(options)
    if options.switches:
        check_switches(options)
        return
    if options.peers and options.names == ["transformer"]:
        report_transformer(options)
        return
    if options.neighbours:
        report_neighbours(options)
        return
    if options.eigen:
        report_eigen(options)
        return
    if options.tuned:
        report_kernels(options)
        return
    if workloads := [name for name in options.names if name not in OVERHEADS]:
        report_workloads(workloads, options)
    for name, ranks in [("latency", 2), ("tasks", 3), ("tasks", 8)]:
        if name in options.names:
            print(launch([str(options.build / "bench_overheads"), name], Mode(name, ranks=ranks)), end="", flush=True)


if __name__ == "__main__":
    main()
