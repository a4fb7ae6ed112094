"""Runs the GPU tests, and the six workloads beside JAX and PyTorch, on one GPU.

`--generate TOOL` writes the generated sources, on any machine. After that this needs only nvcc and a C++ compiler.
"""

import argparse
import json
import math
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BENCH, DISTRIBUTED = ROOT / "test" / "bench", ROOT / "test" / "distributed"
FLAGS = ["-std=c++20", f"-I{ROOT}/runtime/include", "-DSHARDGRAD_TEST_MPI=0"]
# How many times its usual number of elements each workload has.
SCALES = {"logreg": 40, "linreg_wide": 50, "gmm": 200, "mlp": 128, "ode": 32, "branchy": 100}
# What one gradient has to read at the usual size, where memory is the limit.
BYTES_READ = {"logreg": 500_000 * 51 * 8, "linreg_wide": 2_000 * 10_001 * 8}


@dataclass(frozen=True)
class Program:
    models: list[Path]
    sources: list[Path]
    flags: list[str] = field(default_factory=list)


def test_in(folder: Path, models: str, *more: Path) -> Program:
    sources = [DISTRIBUTED / "main.cpp", *sorted(folder.glob("*_test.cpp")), *more]
    return Program([folder / f"{name}.h" for name in models.split()], sources)


TESTS = {
    "gpu": test_in(HERE, "models moves"),
    "distributed": test_in(
        DISTRIBUTED, "operations bodies copies tile_memory arguments maps", DISTRIBUTED / "packed_heap.cpp"
    ),
}
PROGRAMS = TESTS | {
    name: Program(
        [BENCH / "kernels" / f"{name}.h"],
        [BENCH / "workload.cpp"],
        [f"-DWORKLOAD={name}", f'-DWORKLOAD_HEADER="{name}.sg.h"'],
    )
    for name in SCALES
}


def run_all(commands: Sequence[Sequence[str | Path]]) -> None:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        if any(list(pool.map(subprocess.call, commands))):
            sys.exit("A step of the build failed.")


def generate(names: Sequence[str], options: argparse.Namespace) -> None:
    shutil.copytree(options.googletest, options.sources / "googletest", dirs_exist_ok=True)
    run_all(
        [
            [options.generate, "--cuda", model, "-o", options.sources / name, "--", *FLAGS]
            for name in names
            for model in PROGRAMS[name].models
        ]
    )


def build(names: Sequence[str], options: argparse.Namespace) -> None:
    nvcc = [options.nvcc, *FLAGS, f"-arch={options.arch}", "-O2", "--expt-relaxed-constexpr", "-Xcompiler=-fopenmp"]
    googletest = options.sources / "googletest"
    commands: dict[Path, list[str | Path]] = {}

    def objects(group: str, sources: Sequence[Path], *flags: str) -> list[Path]:
        (options.work / group).mkdir(parents=True, exist_ok=True)
        outputs = [options.work / group / f"{source.parent.name}-{source.name}.o" for source in sources]
        for source, output in zip(sources, outputs, strict=True):
            commands[output] = [*nvcc, *flags, "-c", source, "-o", output]
        return outputs

    # The files that need zlib or MPI are left out.
    sources = [path for path in ROOT.glob("runtime/src/*/*.cpp") if path.parent.name != "io" and path.stem != "mpi"]
    runtime = objects("runtime", sources, f"-I{ROOT}/runtime/src")
    links: list[list[str | Path]] = [[*nvcc, HERE / "describe.cu", "-o", options.work / "describe"]]
    for name in names:
        folder = options.sources / name
        generated = sorted([*folder.glob("*.sg.cpp"), *folder.glob("*.sg.cu")])
        if not generated:
            sys.exit(f"There are no generated sources in {folder}. Write them with --generate.")
        flags = [*PROGRAMS[name].flags, f"-I{folder}", f"-I{googletest}/include"]
        own = objects(name, [*generated, *PROGRAMS[name].sources], *flags)
        if name in TESTS:
            own += objects("googletest", [googletest / "src" / "gtest-all.cc"], f"-I{googletest}", *flags)
        links.append([*nvcc, *own, *runtime, "-lmvec", "-o", options.work / name / "program"])
    run_all(list(reversed(commands.values())))  # The longest come first.
    run_all(links)


def time_workload(name: str, options: argparse.Namespace) -> dict[str, float]:
    """Seconds for one gradient by each contender that can run. All must agree on the answer."""
    scale = str(math.ceil(SCALES[name] * options.scale))
    peer = [options.python, BENCH / "peers.py", "--device=cuda", "--batches=1", f"--scale={scale}"]
    ours = subprocess.run(
        [options.work / name / "program", scale, "1", "median"],
        env=os.environ | {"SG_STATS": "1"},
        capture_output=True,
        text=True,
    )
    if ours.returncode != 0 or not re.search(r"GPU: ran [1-9]\d* stages and left 0 ", ours.stderr):
        sys.exit(f"{name} did not run wholly on the GPU:\n{ours.stderr}")
    results = {"shardgrad": json.loads(ours.stdout)}
    for backend in ("jax", "torch"):
        done = subprocess.run([*peer, backend, name], capture_output=True, text=True)
        if done.returncode != 0:
            print(f"{name}: no figure for {backend}: {done.stderr.strip().splitlines()[-1:]}", file=sys.stderr)
            continue
        results[backend] = json.loads(done.stdout)
        for key in ("value", "grad_norm"):
            if not math.isclose(results[backend][key], results["shardgrad"][key], rel_tol=1e-7):
                sys.exit(f"{name}: the answers differ: {results}")
    return {contender: result["seconds"] for contender, result in results.items()}


def benchmark(names: Sequence[str], bandwidth: float, options: argparse.Namespace) -> None:
    print("| Workload | Generated (ms) | JAX | PyTorch | Better peer / generated | Of the memory's bandwidth |")
    print("|---|---|---|---|---|---|", flush=True)
    gains = []
    for name in names:
        seconds = time_workload(name, options)
        ours = seconds.pop("shardgrad")
        cells = [f"{1e3 * each:.2f}" if each else "" for each in (ours, seconds.get("jax"), seconds.get("torch"))]
        if seconds:
            gains.append(min(seconds.values()) / ours)
        read = BYTES_READ.get(name, 0) * math.ceil(SCALES[name] * options.scale)
        cells += [f"{gains[-1]:.2f}" if seconds else "", f"{read / ours / bandwidth:.0%}" if read else ""]
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)
    if gains:
        print(f"geometric mean of the better peer / generated, over {len(gains)}: {geometric_mean(gains):.2f}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"some of {', '.join(PROGRAMS)}")
    parser.add_argument("--generate", type=Path, metavar="TOOL", help="only write the sources, with this shardgrad")
    parser.add_argument("--googletest", type=Path, default="/usr/src/googletest/googletest", help="its sources")
    parser.add_argument("--sources", type=Path, default=ROOT / "build" / "gpu-sources", help="the generated ones")
    parser.add_argument("--work", type=Path, default=ROOT / "build" / "gpu", help="where to build")
    parser.add_argument("--built", action="store_true", help="run what is there already")
    parser.add_argument("--nvcc", default="nvcc")
    parser.add_argument("--arch", default="native", help="for nvcc")
    parser.add_argument("--python", default=sys.executable, help="one that has JAX and PyTorch for CUDA")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the workloads' sizes")
    options = parser.parse_args()
    names = options.names or list(PROGRAMS)
    if unknown := set(names) - set(PROGRAMS):
        parser.error(f"there is no test or workload {', '.join(sorted(unknown))}")
    if options.generate:
        generate(names, options)
        return 0
    if not shutil.which(options.nvcc):
        parser.error(f"there is no {options.nvcc} on the PATH")
    if not options.built:
        build(names, options)

    described = subprocess.run([options.work / "describe"], stdout=subprocess.PIPE, text=True)
    if described.returncode != 0:
        return 1
    gpu, bandwidth = described.stdout.splitlines()
    print(f"{gpu}, {float(bandwidth) / 1e9:.0f} GB/s", flush=True)
    os.environ["SG_DEVICE"] = "cuda"
    failed = [
        name
        for name in names
        if name in TESTS and subprocess.call([options.work / name / "program", "--gtest_brief=1"])
    ]
    if workloads := [name for name in names if name in SCALES]:
        benchmark(workloads, float(bandwidth), options)
    if failed:
        print("Failed:", *failed)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
