"""shardgrad.compile, its cache and its pickles."""

import contextlib
import copy
import ctypes
import io
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path
from unittest import mock

from launching import HERE, LAUNCHER, launch

import shardgrad
from shardgrad import _cache, _commands, _compile, _recipe

# A macro of the model's own leaves out the precompiled header, which the wheel's test covers.
FLAGS = ["-O0", "-D", "OFFSET=10"]
MODEL = """
#include <shardgrad/annotations.h>
#include "scale.h"
enum class Mode { plain };
namespace inner { struct Point { double x; Mode mode; }; }
double cube(double x);
SG_DIFFERENTIABLE double f(inner::Point p) { return scale * cube(p.x) + OFFSET; }
"""


def setUpModule():
    global work
    work = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory(prefix="shardgrad $# ")))
    os.environ["SHARDGRAD_CACHE"] = str(work / "cache")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def builds():
    """Counts them."""
    return mock.patch.object(_recipe.Builder, "build", autospec=True, side_effect=_recipe.Builder.build)


class Models(unittest.TestCase):
    def test_files_are_followed_and_travel_in_a_pickle(self):
        header = write(work / "include" / "scale.h", "constexpr double scale = 2;")
        cube = write(work / "cube.cpp", "double cube(double x) { return x * x * x; }")
        arguments = write(work / "my model.cpp", MODEL), [cube], [header.parent], FLAGS
        with builds() as built:
            model = shardgrad.compile(*arguments)
            g = model.f_grad({"x": 2, "mode": "plain"})
            self.assertEqual((g.value, g.d_p.x), (26, 24))
            header.touch()
            self.assertIs(shardgrad.compile(*arguments), model)
            self.assertEqual(built.call_count, 1)
        self.assertIs(copy.deepcopy(model), model)
        with self.assertRaisesRegex(AttributeError, "no 'g'; it has .*f_grad"):
            model.g()

        pickled = write(work / "pickled", "")
        pickled.write_bytes(pickle.dumps((model.f_grad, g, model.inner.Point(1, model.Mode.plain))))
        header.write_text("constexpr double scale = 3;")
        cube.unlink()
        script = "import pickle, sys; f, g, p = pickle.load(open(sys.argv[1], 'rb'));"
        script += "print(f(p).value, g.value, type(f(p)) is type(g))"
        self.assertIn("12.0 26.0 True", launch(1, "-c", script, pickled))

    def test_a_shared_library_that_cannot_be_loaded_again_is_refused(self):
        def linked_to(folder, scale):
            source = write(work / folder / "scale.c", f"double scale() {{ return {scale}; }}")
            subprocess.run(["c++", "-shared", "-xc++", source, "-o", source.with_name("libscale.so")], check=True)
            time.sleep(0.02)  # for the clock of the files
            return source.with_name("libscale.so")

        first = linked_to("one", 2)
        ctypes.CDLL(str(first))
        recipe = _recipe.Recipe(None, "", [], [], ["-lscale"], False)
        _compile._refuse_stale_libraries(recipe, [str(first)])
        for folder in "another", "one":
            with self.assertRaisesRegex(shardgrad.CompileError, "another version of .*libscale.so"):
                _compile._refuse_stale_libraries(recipe, [str(linked_to(folder, 3))])

    def test_a_stored_pickle_opens(self):
        model, gradient = pickle.loads((HERE / "stored.pickle").read_bytes())
        self.assertEqual(model.square_grad(3), gradient)
        self.assertEqual(gradient.d_x, 6)

    @unittest.skipUnless(LAUNCHER, "needs several ranks")
    def test_a_driver_may_compile_alone(self):
        text = (HERE / "other.h").read_text()
        script = f"import shardgrad as sg; sg.drive(); print(sg.compile({text!r}, flags={FLAGS}).power_grad(2))"
        self.assertIn("d_a=45.0", launch(2, "-c", script))

    def test_refusals_have_the_diagnostics(self):
        text = "#include <shardgrad/annotations.h>\ndouble g(double);\n"
        text += "SG_DIFFERENTIABLE double f(double x) { return g(x); }"
        with self.assertRaisesRegex(shardgrad.CompileError, r"^model-text.h:3:\d+: error: 'g' has no visible body"):
            shardgrad.compile(text, flags=FLAGS)
        with self.assertRaisesRegex(shardgrad.CompileError, "-fno-such-flag"):
            shardgrad.compile(text, flags="-fno-such-flag")
        with (
            mock.patch.dict(os.environ, CXX="no-such-compiler"),
            self.assertRaisesRegex(shardgrad.CompileError, "no C.. compiler"),
        ):
            shardgrad.compile(text)
        with self.assertRaises(FileNotFoundError):
            shardgrad.compile("absent.h")

    def test_the_key_has_the_compilers_view_of_the_processor(self):
        def key(flags):
            wrapper = write(work / "c++", f'#!/bin/sh\nexec c++ "$@" {flags}')
            wrapper.chmod(0o700)
            with mock.patch.dict(os.environ, CXX=f"'{wrapper}'"):
                return _recipe.Builder(_recipe.Recipe(None, "", [], [], [], False)).key

        self.assertEqual(key(""), key(""))
        self.assertNotEqual(key(""), key("-U__SSE2__ -U__ARM_NEON"))


BUILDER = """
import sys, time
from shardgrad import _cache

def build(work):
    print("building", flush=True)
    time.sleep(float(sys.argv[2]))
    (work.folder / "made").write_text("whole")
    work.keep("made")

print((_cache.built("", sys.argv[1], build) / "made").read_text())
"""


class Cache(unittest.TestCase):
    def copy_of(self, source, folders=(), meanwhile=lambda: None):
        """Its text through the cache, and how often that was built."""
        calls = []

        def build(making):
            calls.append((making.folder / "copy").write_text(source.read_text()))
            making.read([str(source)], folders)
            making.keep("copy")
            meanwhile()

        self.entry = _cache.built("a copy", self.id(), build)
        return (self.entry / "copy").read_text(), len(calls)

    def settled(self, path, text):
        write(path, text)
        time.sleep(0.02)  # for the clock of the files
        return path

    def test_each_state_of_the_inputs_is_built_once(self):
        found = [self.copy_of(self.settled(work / "input", text)) for text in "abab"]
        self.assertEqual(found, [("a", 1), ("b", 1), ("a", 0), ("b", 0)])
        (self.entry / "copy").write_text("damaged")
        self.assertEqual(self.copy_of(work / "input"), ("b", 1))

    def test_a_file_that_would_now_be_found_first_counts(self):
        source, folders = self.settled(work / "second" / "a.h", "a"), [str(work / "first"), str(work / "second")]
        self.copy_of(source, folders)
        write(work / "first" / "a.h", "")
        self.assertEqual(self.copy_of(source, folders), ("a", 1))

    def test_an_edit_during_the_build_is_not_lost(self):
        source, edits = self.settled(work / "edited", "old"), ["new"]
        self.assertEqual(
            self.copy_of(source, meanwhile=lambda: edits and self.settled(source, edits.pop())), ("new", 2)
        )

    def test_many_processes_build_once_after_one_is_killed(self):
        def start(seconds):
            return subprocess.Popen([sys.executable, "-c", BUILDER, "key", seconds], stdout=subprocess.PIPE, text=True)

        with start("60") as first:
            first.stdout.readline()
            others = [start("0.2") for _ in range(3)]
            first.send_signal(signal.SIGKILL)
        self.assertEqual(sorted(each.communicate()[0] for each in others), ["building\nwhole\n", "whole\n", "whole\n"])
        self.assertEqual(list(work.glob("cache/*/unfinished-*")), [])

    def test_it_is_private(self):
        self.copy_of(self.settled(work / "secret", ""))
        self.assertEqual((work / "cache").stat().st_mode & 0o077, 0)
        (work / "open").mkdir()
        (work / "open").chmod(0o777)
        with (
            mock.patch.dict(os.environ, SHARDGRAD_CACHE=str(work / "open")),
            self.assertRaisesRegex(PermissionError, "others can write"),
        ):
            self.copy_of(work / "secret")

    def test_a_long_build_shows_progress(self):
        with (
            mock.patch.object(_commands.Progress, "_SILENT_SECONDS", 0),
            contextlib.redirect_stderr(io.StringIO()) as shown,
        ):
            _cache.built("slow.h", "slow", lambda making: making.run("resting", [["sleep", "0.7"]]))
        self.assertRegex(shown.getvalue(), r"^shardgrad: slow.h: resting \(\d+ s\)\n$")


if __name__ == "__main__":
    unittest.main()
