"""Prints what shardgrad_differentiate adds to the first build of a library of many files, of which five matter."""

import argparse
import os
import resource
import subprocess
import tempfile
import time
from pathlib import Path

USED = 5

HEADER = """\
#pragma once
#include <memory>
#include <string>
#include <vector>

class PartK {
public:
  explicit PartK(double rate);
  ~PartK();
  double advance(const std::vector<double>& x);

private:
  struct State;
  std::unique_ptr<State> state;
};
"""

SOURCE = """\
#include "partK.h"

#include <cmath>
#include <stdexcept>

namespace {
long calls = 0;
double soften(double x) { return std::sqrt(x * x + K); }
}

struct PartK::State {
  double rate;
  std::vector<double> history;
};

PartK::PartK(double rate) : state(new State{rate, {}}) {}
PartK::~PartK() = default;

double PartK::advance(const std::vector<double>& x) {
  if (x.empty()) throw std::invalid_argument("no input in call " + std::to_string(calls));
  ++calls;
  double level = 0;
  for (const double each : x) {
    level += std::tanh(state->rate) * (soften(each) - level);
    state->history.push_back(level);
  }
  return level + state->history.front();
}
"""

PROJECT = """\
cmake_minimum_required(VERSION 3.25)
project(many CXX)
find_package(shardgrad REQUIRED)
file(GLOB sources part*.cpp)
add_library(parts STATIC ${sources})
add_executable(fit main.cpp)
target_link_libraries(fit parts shardgrad::runtime)
if(DIFFERENTIATE)
  shardgrad_differentiate(fit model.h)
  target_compile_definitions(fit PRIVATE DIFFERENTIATE)
endif()
"""

MAIN = """\
#ifdef DIFFERENTIATE
#include "model.sg.h"
int main() { return f_check_grad({0.5, 1.5, -1}) ? 0 : 1; }
#else
#include "model.h"
int main() { return f({0.5, 1.5, -1}) > 0 ? 0 : 1; }
#endif
"""


def write_project(folder: Path, files: int) -> None:
    for k in range(files):
        (folder / f"part{k}.h").write_text(HEADER.replace("K", str(k)))
        (folder / f"part{k}.cpp").write_text(SOURCE.replace("K", str(k)))
    includes = "".join(f'#include "part{k}.h"\n' for k in range(USED))
    terms = " + ".join(f"Part{k}(x[0]).advance(x)" for k in range(USED))
    entry = f"SG_DIFFERENTIABLE inline double f(const std::vector<double>& x) {{ return {terms}; }}\n"
    (folder / "model.h").write_text(f"#pragma once\n#include <shardgrad/shardgrad.h>\n{includes}{entry}")
    (folder / "main.cpp").write_text(MAIN)
    (folder / "CMakeLists.txt").write_text(PROJECT)


def seconds(*commands: list[str | Path]) -> tuple[float, float]:
    """CPU time and wall time."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    for command in commands:
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, time.monotonic() - start


def show(title: str, cpu: float, wall: float) -> None:
    print(f"| {title} | {cpu:.1f} | {wall:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="where shardgrad is installed")
    parser.add_argument("--files", type=int, default=200, help="in the library (default: %(default)s)")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="that the build runs at once")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the project and its builds there")
    options = parser.parse_args()
    if options.files < USED:
        parser.error(f"--files must be at least {USED}")

    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        write_project(folder, options.files)
        settings = ["-GNinja", "-DCMAKE_BUILD_TYPE=Release", f"-DCMAKE_PREFIX_PATH={options.prefix.resolve()}"]

        def configure(build: str, differentiate: bool) -> list[str | Path]:
            return [
                "cmake",
                "--fresh",
                "-S",
                folder,
                "-B",
                folder / build,
                *settings,
                f"-DDIFFERENTIATE={differentiate}",
            ]

        def ninja(build: str, *targets: str) -> list[str | Path]:
            return ["ninja", "-C", folder / build, f"-j{options.jobs}", *targets]

        print("| | CPU, s | Wall, s |\n|---|---|---|")
        plain = seconds(configure("plain", False), ninja("plain"))
        show("First build, without the step", *plain)
        setup = seconds(configure("differentiated", True))
        step = seconds(ninja("differentiated", "fit.sg/model.sg.manifest"))
        whole = [sum(each) for each in zip(setup, step, seconds(ninja("differentiated")), strict=True)]
        subprocess.run([folder / "differentiated" / "fit"], check=True, stdout=subprocess.DEVNULL)
        show("With it", *whole)
        show("Added", whole[0] - plain[0], whole[1] - plain[1])
        show("The tool's run alone", *step)
        edited = folder / "part0.cpp"
        edited.write_text(edited.read_text().replace("std::tanh", "std::sin"))
        show("The build after an edit to one of the five", *seconds(ninja("differentiated")))


if __name__ == "__main__":
    main()
