# mypy: disable-error-code="name-defined, import"
import os
import shlex
import sys
from pathlib import Path

import lit.formats

here = Path(__file__).resolve().parent
params = lit_config.params
headers = here.parents[1] / "runtime" / "include"

config.name = "shardgrad"
config.test_format = lit.formats.ShTest(execute_external=True)
# C++ inputs end in .hpp, so that the formatter does not move a diagnostic's comment off its line.
config.suffixes = [".ir", ".hpp", ".test"]
config.test_source_root = str(here)
config.test_exec_root = params["work"]
config.environment["PATH"] = f"{params['llvm']}/bin:{os.environ['PATH']}"
config.substitutions += [
    ("%opt-with-softplus", shlex.quote(params["softplus"])),
    ("%lib-includes", shlex.join([f"-I{here.parents[1]}/lib", "-isystem", f"{params['llvm']}/include"])),
    ("%shardgrad-opt", shlex.quote(params["opt"])),
    ("%shardgrad", shlex.quote(params["tool"])),
    ("%cxx", shlex.join([params["cxx"], "-std=c++20", "-Wall", "-Wextra", "-Werror"])),
    ("%include", shlex.quote(f"-I{headers}")),
    ("%expect", shlex.join([sys.executable, str(here / "expect_diagnostics.py")])),
]
