"""Prints the tool's CPU time and output size on generated models, beside the time that Clang takes to parse them."""

import argparse
import random
import resource
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

PREAMBLE = """\
#pragma once
#include <shardgrad/shardgrad.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>
namespace sg = shardgrad;
using Vector = std::vector<double>;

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


def summing_function(head: str, names: Sequence[str]) -> str:
    calls = "".join(f"  total += {name}(w, data);\n" for name in names)
    return f"\n{head} {{\n  double total = 0;\n{calls}  return total;\n}}\n"


def model(lines: int) -> str:
    """One entry point that reaches every line, through groups of terms."""
    offsets = random.Random(0)
    text = PREAMBLE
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


def cpu_seconds(command: Sequence[str | Path]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", type=Path, help="the shardgrad executable")
    parser.add_argument("--lines", type=int, nargs="+", default=[1000, 3000, 10000], help="the models' sizes")
    arguments = parser.parse_args()
    include = Path(__file__).resolve().parents[2] / "runtime" / "include"

    print("| Lines | shardgrad, s | clang++ -fsyntax-only, s | Ratio | Output lines | Output, kB |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "model.h"
        for lines in arguments.lines:
            text = model(lines)
            source.write_text(text)
            tool = cpu_seconds([arguments.tool, source, "-o", folder])
            clang = cpu_seconds(["clang++-19", "-std=c++20", "-fsyntax-only", f"-I{include}", "-xc++-header", source])
            output = source.with_suffix(".sg.cpp").read_text()
            cells = [len(text.splitlines()), f"{tool:.2f}", f"{clang:.2f}", f"{tool / clang:.1f}"]
            print("|", " | ".join(map(str, [*cells, len(output.splitlines()), len(output) // 1000])), "|", flush=True)


if __name__ == "__main__":
    main()
