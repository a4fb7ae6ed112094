"""Runs and compiles the manual's code, and compares its pages with the product. docs/contributing.md has the rules."""

import os
import re
import subprocess
import tempfile
import unittest
from collections.abc import Iterable
from pathlib import Path

from pages import PAGES, ROOT, TUTORIAL, Block, anchors_of, blocks_of, cpp_blocks, prose_of

HERE = Path(__file__).resolve().parent
HEADERS = ROOT / "runtime" / "include"


class DocsTest(unittest.TestCase):
    def setUp(self) -> None:
        self.work = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="shardgrad-")))
        self.environment = {**os.environ, "PREFIX": str(self.work / "prefix"), "HEADERS": str(HEADERS)}

    def shell(self, command: str) -> str:
        done = subprocess.run(
            command,
            shell=True,
            cwd=self.work,
            env=self.environment,
            input="",
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, 0, f"{command}\n{done.stdout}{done.stderr}")
        return done.stdout


class Programs(DocsTest):
    def setUp(self) -> None:
        super().setUp()
        self.shell('cmake --install "$SHARDGRAD_BUILD" --prefix "$PREFIX"')

    def test_the_tutorial_prints_what_it_shows(self) -> None:
        compared = 0
        for block in blocks_of(TUTORIAL):
            if block.file:
                (self.work / block.file).write_text(block.text)
                continue
            self.assertEqual(block.language, "console", f"line {block.line} is neither a file nor commands")
            for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", block.text, re.MULTILINE):
                printed = self.shell(command)
                if shown:
                    self.assertEqual(printed, shown, command)
                    compared += 1
        self.assertGreater(compared, 0)

    def test_other_programs_print_the_same_on_two_ranks(self) -> None:
        (description,) = (self.work / "prefix").rglob("shardgrad.pc")
        self.environment["PKG_CONFIG_PATH"] = str(description.parent)
        programs = cpp_blocks(with_main=True)
        self.assertTrue(programs)
        for block in programs:
            (self.work / "program.cpp").write_text(located(block, 0, block.text))
            self.shell("mpicxx -Wall -Wextra -Werror program.cpp $(pkg-config --cflags --libs shardgrad) -o program")
            printed = self.shell("./program")
            self.assertTrue(printed)
            self.assertEqual(self.shell("mpirun -n 2 ./program"), printed)


def located(block: Block, lines_before: int, text: str) -> str:
    """Makes the compiler's errors point into the page."""
    return f'#line {block.line + lines_before} "{block.page}"\n{text}\n'


def split_fragment(block: Block) -> tuple[str, str]:
    """Its declarations and its statements."""
    text = re.sub(r"^#(include|pragma).*", "", block.text, flags=re.MULTILINE).replace("{ ... }", "{}")
    # An entry point that is shown without a body gets one.
    text = re.sub(r"^(SG_DIFFERENTIABLE [^{;]*\));", r"\1 { return {}; }", text, flags=re.MULTILINE)
    starts = list(re.finditer(r"^(SG_DIFFERENTIABLE|SG_\w+_OF|template) ?.*?(\n\n(?=\S)|\Z)", text, re.M | re.S))
    end = starts[-1].end() if starts else 0
    return located(block, 0, text[:end]), located(block, text[:end].count("\n"), text[end:])


class Fragments(DocsTest):
    def test_they_pass_the_tool_and_the_compiler(self) -> None:
        header = f'#pragma once\n#include <Eigen/Cholesky>\n#include <mpi.h>\n#include "{HERE / "context.h"}"\n'
        source = '#include "fragments.sg.h"\n#include "fragments.sg.cpp"\n'
        for number, block in enumerate(cpp_blocks(with_main=False)):
            declarations, statements = split_fragment(block)
            # Every page may call the README's model.
            scope = 'extern "C++"' if block.page.name == "README.md" else f"namespace block{number}"
            header += f"{scope} {{\n{declarations}}}\n"
            source += f"{scope} {{\nvoid statements{number}() {{\n{statements}}}\n}}\n"
        (self.work / "fragments.h").write_text(header)
        (self.work / "statements.cpp").write_text(source)
        libraries = "-isystem$(pkg-config --variable=prefix eigen3)/include/eigen3"
        libraries += " -DOMPI_SKIP_MPICXX $(pkg-config --cflags mpi)"
        self.shell(f'"$SHARDGRAD_TOOL" fragments.h -- {libraries}')
        self.assertIn("loss_grad", (self.work / "fragments.sg.h").read_text())
        flags = f'-std=c++20 -Wall -Wextra -Wno-unused -Werror -fsyntax-only -I"$HEADERS" {libraries}'
        self.shell(f'"$CXX" {flags} statements.cpp')

    def test_the_ir_is_what_the_tool_prints(self) -> None:
        blocks = blocks_of(ROOT / "docs" / "ir.md")
        model = next(block.text for block in blocks if block.language == "cpp")
        (self.work / "model.h").write_text(f'#include "{HERE / "context.h"}"\n{model}')
        printed = shapes_of(self.shell('"$SHARDGRAD_TOOL" model.h --no-raise --print-ir 2>&1'))
        shown = shapes_of("".join(block.text for block in blocks if block.language == "ir"))
        self.assertEqual(shown - printed, {"..."})

    def test_the_op_is_the_one_that_is_tested(self) -> None:
        (op,) = (block.text for block in blocks_of(ROOT / "docs" / "contributing.md") if block.language == "cc")
        self.assertIn(op, (ROOT / "test" / "lit" / "softplus.cpp").read_text())


def shapes_of(ir: str) -> set[str]:
    """Its lines, without their locations and the names of values."""
    return {re.sub(r"%[\w.]+| at #\d+| !\d+|(?<=pair=)\d+|\.\d+(?= \{)", "", line).strip() for line in ir.splitlines()}


def matches_in(pattern: str, paths: Iterable[Path]) -> set[str]:
    return {match for path in paths for match in re.findall(pattern, path.read_text())}


class Coverage(DocsTest):
    def assert_described(self, names: set[str], pages: list[Path]) -> None:
        code = " ".join(span for page in pages for span in re.findall(r"`([^`]+)`", prose_of(page)))
        self.assertTrue(names)
        self.assertEqual(names - set(re.findall(r"(?:--[\w-]*)?\w+|-\w\b", code)), set())

    def test_public_names_are_in_the_reference(self) -> None:
        (self.work / "all.cpp").write_text("#include <shardgrad/shardgrad.h>\n#include <shardgrad/ad/results.h>\n")
        listed = self.shell('"$CLANG" -std=c++20 -fsyntax-only -Xclang -ast-list -I"$HEADERS" all.cpp')
        names = set(re.findall(r"^shardgrad::(\w+)$", listed, re.MULTILINE)) - {"detail"}
        names |= matches_in(r"#define (\w+)", [HEADERS / "shardgrad" / "annotations.h"])
        names |= matches_in(r'_from_environment\("(SG_\w+)"', (ROOT / "runtime").rglob("*.[ch]*"))
        self.assert_described(names, [ROOT / "docs" / "reference.md"])

    def test_flags_and_cmake_names_are_described(self) -> None:
        flags = set(re.findall(r"^ +(--?\w[\w-]*)", self.shell('"$SHARDGRAD_TOOL" --help'), re.MULTILINE))
        self.assert_described(flags - {"--help-list"}, PAGES)
        lists = [ROOT / "CMakeLists.txt", ROOT / "lib" / "CMakeLists.txt", *(ROOT / "cmake").glob("*.cmake")]
        public = [path for path in lists if path.name != "ShardgradTesting.cmake"]
        self.assert_described(matches_in(r"(?:option|function)\(((?:SHARDGRAD|shardgrad)_\w+)", public), PAGES)

    def test_links_lead_somewhere(self) -> None:
        for page in [*PAGES, *(ROOT / "examples").glob("README.md"), *(ROOT / "examples").glob("*/README.md")]:
            for path, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", re.sub(r"`.*?`", "", prose_of(page))):
                target = page.parent / path if path else page
                with self.subTest(f"{page.relative_to(ROOT)}: {path}#{anchor}"):
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors_of(target))


if __name__ == "__main__":
    unittest.main()
