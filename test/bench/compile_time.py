"""Prints the CPU time that the tool, and then the C++ compiler, take on generated models of several shapes."""

import argparse
import random
import resource
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

PREAMBLE = """\
#pragma once
#include <shardgrad/shardgrad.h>
#include <cmath>
#include <vector>
namespace sg = shardgrad;
using Vector = std::vector<double>;
"""

HELPERS = """\
#include <algorithm>
#include <numeric>

inline double softplus(double z) { return z > 0 ? z + std::log1p(std::exp(-z)) : std::log1p(std::exp(z)); }
"""

# Each is one term of a log density. NAME and K are replaced.
TERMS = [
    """
inline double NAME(const Vector& w, const sg::Rows<double>& data) {
  const double scale = softplus(w[K]);
  return sg::map_reduce(data, [&](std::span<const double> row) {
    double z = w[K + 1];
    for (std::size_t j = 1; j < row.size(); ++j) z += w[K + j] * row[j];
    const double residual = (row[0] - z) / scale;
    if (std::abs(residual) > 1.5) return 1.5 * std::abs(residual) - 1.125;
    return 0.5 * residual * residual + std::log(scale);
  });
}
""",
    """
struct NAME_state {
  double prey, predators;
  NAME_state moved(const NAME_state& rate, double step) const {
    return {prey + step * rate.prey, predators + step * rate.predators};
  }
};

inline double NAME(const Vector& w, const sg::Rows<double>&) {
  const auto rate = [&](const NAME_state& s) {
    const double meetings = s.prey * s.predators;
    return NAME_state{w[K] * s.prey - w[K + 1] * meetings, w[K + 2] * meetings - w[K + 3] * s.predators};
  };
  NAME_state state{1, 0.5};
  double misfit = 0;
  for (int step = 0; step < 100; ++step) {
    state = state.moved(rate(state.moved(rate(state), 0.005)), 0.01);
    if (state.prey < 0) break;
    if (step % 10 == 0) misfit += std::pow(state.prey - 1, 2);
  }
  return misfit;
}
""",
    """
inline Vector NAME_layer(const Vector& w, const Vector& input, std::size_t width) {
  Vector output(width);
  for (std::size_t i = 0; i < width; ++i) {
    double z = w[K + i];
    for (std::size_t j = 0; j < input.size(); ++j) z += w[K + i * input.size() + j] * input[j];
    output[i] = std::tanh(z);
  }
  return output;
}

inline double NAME(const Vector& w, const sg::Rows<double>&) {
  const Vector input(w.begin() + K, w.begin() + K + 4);
  const Vector logits = NAME_layer(w, NAME_layer(w, input, 8), 3);
  const double largest = *std::max_element(logits.begin(), logits.end());
  double total = 0;
  for (const double logit : logits) total += std::exp(logit - largest);
  return largest + std::log(total) - logits[0];
}
""",
    """
inline double NAME(const Vector& w, const sg::Rows<double>&) {
  const double persistence = std::tanh(w[K]);
  const double noise = softplus(w[K + 1]);
  double mean = 0, variance = 1, density = 0;
  Vector errors;
  for (int t = 0; t < 50; ++t) {
    mean *= persistence;
    variance = persistence * persistence * variance + noise;
    const double error = std::sin(0.3 * t) - mean;
    const double gain = variance / (variance + 1);
    density += 0.5 * (std::log(variance + 1) + error * error / (variance + 1));
    mean += gain * error;
    variance *= 1 - gain;
    errors.push_back(error);
  }
  return density + std::inner_product(errors.begin() + 1, errors.end(), errors.begin(), 0.0);
}
""",
]
TERMS_PER_GROUP = 10

FORMULAS = [
    "{last} * {weight} + {earlier}",
    "std::tanh({last} + {weight})",
    "0.5 * {last} - {weight} * {earlier}",
    "{last} / (1 + {earlier} * {earlier})",
    "std::sin({last}) * {weight}",
]


def summing_function(head: str, names: Sequence[str]) -> str:
    calls = "".join(f"  total += {name}(w, data);\n" for name in names)
    return f"\n{head} {{\n  double total = 0;\n{calls}  return total;\n}}\n"


def program(lines: int) -> str:
    """One entry point that reaches every line, through groups of terms."""
    offsets = random.Random(0)
    text = PREAMBLE + HELPERS
    groups: list[str] = []
    terms: list[str] = []
    while text.count("\n") + len(groups) < lines:
        terms.append(f"term_{len(groups)}_{len(terms)}")
        template = TERMS[(len(groups) * TERMS_PER_GROUP + len(terms)) % len(TERMS)]
        text += template.replace("NAME", terms[-1]).replace("K", str(offsets.randrange(100)))
        if len(terms) == TERMS_PER_GROUP:
            groups.append(f"group_{len(groups)}")
            text += summing_function(
                f"inline double {groups[-1]}(const Vector& w, const sg::Rows<double>& data)", terms
            )
            terms = []
    head = "SG_DIFFERENTIABLE inline double loss(const Vector& w, SG_CONST const sg::Rows<double>& data)"
    return text + summing_function(head, groups + terms)


def entry_points(count: int, parameters: str, result: str) -> str:
    lines = (
        f"SG_DIFFERENTIABLE inline double f{k}({parameters}) {{ return {result.replace('K', str(k))}; }}\n"
        for k in range(count)
    )
    return PREAMBLE + "".join(lines)


def entries(count: int) -> str:
    """Entry points of one line, each with a map_reduce."""
    return entry_points(
        count,
        "const Vector& w, SG_CONST const sg::Sharded<double>& xs",
        "sg::map_reduce(xs, [&](double x) { return std::exp(w[K] * x) + w[K + 1]; })",
    )


def plain_entries(count: int) -> str:
    """Entry points of one line, with no distributed operation."""
    return entry_points(count, "const Vector& w", "std::exp(w[K]) * w[K + 1]")


def statements(count: int) -> str:
    """Each uses the one before, some earlier one and a parameter. The last is returned."""
    choices = random.Random(0)
    text = "  const double v0 = x;\n"
    for k in range(1, count + 1):
        formula = FORMULAS[k % len(FORMULAS)].format(
            last=f"v{k - 1}", earlier=f"v{choices.randrange(max(0, k - 10), k)}", weight=f"w[{choices.randrange(100)}]"
        )
        text += f"  const double v{k} = {formula};\n"
    return text + f"  return v{count};\n"


def body(lines: int) -> str:
    """One map_reduce with a long body."""
    head = "SG_DIFFERENTIABLE inline double loss(const Vector& w, SG_CONST const sg::Sharded<double>& xs)"
    return f"{PREAMBLE}{head} {{\n  return sg::map_reduce(xs, [&](double x) {{\n{statements(lines)}  }});\n}}\n"


def function(lines: int) -> str:
    """The same statements, with no distributed operation."""
    return f"{PREAMBLE}SG_DIFFERENTIABLE inline double loss(const Vector& w, double x) {{\n{statements(lines)}}}\n"


SHAPES: dict[str, Callable[[int], str]] = {
    shape.__name__: shape for shape in (entries, plain_entries, body, function, program)
}
DEFAULT_MODELS = [
    "entries:1",
    "entries:20",
    "plain_entries:20",
    "body:200",
    "body:2000",
    "function:2000",
    "program:2000",
]


def model(name: str) -> str:
    shape, _, size = name.partition(":")
    if shape not in SHAPES or not size.isdigit():
        raise argparse.ArgumentTypeError(f"'{name}' is not SHAPE:SIZE")
    return name


def cpu_seconds(command: Sequence[str | Path]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="where shardgrad is installed")
    parser.add_argument(
        "models", nargs="*", type=model, default=DEFAULT_MODELS, help=f"SHAPE:SIZE. The shapes are {', '.join(SHAPES)}"
    )
    parser.add_argument("--cxx", default="g++", help="the compiler")
    parser.add_argument("--flags", default="-O3 -DNDEBUG -march=native", help="its flags (default: %(default)s)")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the models and their output there")
    options = parser.parse_intermixed_args()
    flags = ["-std=c++20", f"-I{options.prefix.resolve() / 'include'}", *shlex.split(options.flags)]

    print("| Model | shardgrad, s | Generated lines | Compiler, s |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        for name in options.models:
            shape, _, size = name.partition(":")
            source = folder / f"{shape}_{size}.h"
            source.write_text(SHAPES[shape](int(size)))
            generated = source.with_suffix(".sg.cpp")
            tool = cpu_seconds(
                [options.prefix / "bin" / "shardgrad", source, "-o", folder, "--compiler", options.cxx, "--", *flags]
            )
            compiler = cpu_seconds([options.cxx, *flags, "-c", generated, "-o", source.with_suffix(".o")])
            lines = len(generated.read_text().splitlines())
            print(f"| `{name}` | {tool:.1f} | {lines:,} | {compiler:.1f} |", flush=True)


if __name__ == "__main__":
    main()
