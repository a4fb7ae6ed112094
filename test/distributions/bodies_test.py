"""Checks that bodies stay fused and batched, and that what shared parameters alone decide is computed before them."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

HEADERS = Path(__file__).resolve().parents[2] / "runtime" / "include"

# A term of the element y, or of its row, and how many calls of lgamma depend on that.
TERMS = {
    "normal_lpdf(y, a, b) + sg::normal_lpdf(y, 0, 1)": 0,
    "student_t_lpdf(y, a, b, c) + sg::von_mises_lpdf(y, a, b)": 0,
    "gamma_lpdf(y, a, b) + sg::beta_lpdf(y, b, c) + sg::weibull_lpdf(y, a, c)": 0,
    "lognormal_lccdf(y, a, b) + sg::gamma_lccdf(y, a, b)": 0,
    "student_t_lcdf(y, a, b, c)": 0,
    "poisson_lpmf(y, a) + sg::bernoulli_lpmf(y, b)": 1,
    "neg_binomial_2_lpmf(y, a, b)": 2,
    "categorical_logit_lpmf(y, v)": 0,
    "ordered_logistic_lpmf(y, a * y, v)": 0,
    "dirichlet_lpdf(row, v)": 0,
    "multi_normal_cholesky_lpdf(row, v, L)": 0,
}
ENTRY = """SG_DIFFERENTIABLE inline double f{number}(double a, double b, double c, const std::vector<double>& v,
    const std::vector<double>& L, SG_CONST const sg::Rows<double>& rows) {{
  return sg::map_reduce(rows, [&](std::span<const double> row) {{ double y = row[0]; return sg::{term}; }});
}}
"""
PREAMBLE = "#include <shardgrad/distributions.h>\n#include <shardgrad/shardgrad.h>\nnamespace sg = shardgrad;\n"


class Bodies(unittest.TestCase):
    def test_shared_work_leaves_the_tiles(self):
        work = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="shardgrad-")))
        entries = "".join(ENTRY.format(number=number, term=term) for number, term in enumerate(TERMS))
        (work / "model.h").write_text(PREAMBLE + entries)
        # An installed header is a system header, whose functions the tool would otherwise call natively on data.
        command = [os.environ["SHARDGRAD_TOOL"], "model.h", "--report", "--no-raise", "--", "-isystem", HEADERS]
        report = subprocess.check_output(command, cwd=work, text=True, stderr=subprocess.STDOUT)
        self.assertEqual(report.count("remark: fused with its adjoint: one pass"), len(TERMS), report)
        self.assertEqual(report.count("remark: batched"), len(TERMS), report)
        code = (work / "model.sg.cpp").read_text()
        for number, (term, lgammas) in enumerate(TERMS.items()):
            with self.subTest(term):
                tile = re.search(
                    rf"^void f{number}_forward\([^;]*?{{$.*?SG_TILE_BODY(.*?)^    }}\);", code, re.M | re.S
                )[1]
                # Calls on lanes have no `std::`.
                self.assertNotRegex(tile, r"std::(log|log1p|exp|lgamma)\(")
                self.assertEqual(tile.count("lgamma("), lgammas)


if __name__ == "__main__":
    unittest.main()
