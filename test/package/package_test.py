"""Uses an existing build from projects outside the checkout, through each kind of package."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = Path(os.environ["SHARDGRAD_BUILD"])
HAS_GLOO = os.environ["SHARDGRAD_GLOO"] == "ON"


def run(*command: str | Path, cwd: Path | None = None) -> str:
    done = subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if done.returncode != 0:
        raise AssertionError(f"{' '.join(map(str, command))} exited with {done.returncode}:\n{done.stdout}")
    return done.stdout


def modification_times(folder: Path) -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for pattern in ("*.sg.h", "*.o") for path in folder.rglob(pattern)}


class PackageTest(unittest.TestCase):
    def setUp(self) -> None:
        self.work = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="shardgrad-")))

    def copy(self, project: str, to: str) -> Path:
        shutil.copytree(HERE / project, self.work / to)
        return self.work / to

    def pack(self, generator: str, pattern: str) -> Path:
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", self.work / "packed")
        (package,) = (self.work / "packed").glob(pattern)
        return package

    def check_simple(self, prefix: Path, program: Path) -> None:
        self.assertEqual(run("mpirun", "-n", "2", program, cwd=self.work / "simple"), "21 -14\n")
        if HAS_GLOO:
            launcher = prefix / "bin" / "shardgrad-run"
            self.assertEqual(run(launcher, "-n", "2", program, cwd=self.work / "simple"), "[0] 21 -14\n")

    def check_awkward(self, prefix: Path, generator: str) -> None:
        source, build = self.copy("awkward", "my project"), self.work / "my build"
        run("cmake", "-S", source, "-B", build, "-G", generator, f"-DCMAKE_PREFIX_PATH={prefix}")
        run("cmake", "--build", build)
        self.assertEqual(run(build / "first"), "5 4 12 8\n")
        self.assertEqual(run(build / "second"), "13\n")

        before = modification_times(build)
        run("cmake", build)
        self.assertNotIn("Differentiating", run("cmake", "--build", build))
        self.assertEqual(modification_times(build), before)

        included = source / "include" / "scale.h"
        included.write_text(included.read_text().replace("= 3", "= 4"))
        run("cmake", "--build", build, "--target", "second")
        self.assertEqual(run(build / "second"), "14\n")

        project = source / "CMakeLists.txt"
        project.write_text(project.read_text().replace("OFFSET=10", "OFFSET=20"))
        run("cmake", "--build", build, "--target", "second")
        self.assertEqual(run(build / "second"), "24\n")


class Prefix(PackageTest):
    def test_moved_prefix_with_ninja(self) -> None:
        run("cmake", "--install", BUILD, "--prefix", self.work / "installed")
        prefix = (self.work / "installed").rename(self.work / "moved prefix")
        for path in [*prefix.rglob("*.cmake"), *prefix.rglob("*.pc")]:
            for folder in (ROOT, BUILD, self.work):
                self.assertNotIn(f"{folder}/", path.read_text(), path)
        self.check_awkward(prefix, "Ninja")
        # Files and ranks need the libraries that the package must find again.
        source = self.copy("simple", "simple")
        run("cmake", "-S", source, "-B", source / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
        run("cmake", "--build", source / "build")
        self.check_simple(prefix, source / "build" / "simple")
        # Only configured: the examples' own tests compile them. Each folder has the same form as one of these.
        for name in ("logistic", "network"):
            run("cmake", "-S", ROOT / "examples" / name, "-B", self.work / name, f"-DCMAKE_PREFIX_PATH={prefix}")


class Makefiles(PackageTest):
    def test_an_edit_lowers_one_file(self) -> None:
        run("cmake", "--install", BUILD, "--prefix", self.work / "prefix")
        source, build = self.copy("libraries", "my project"), self.work / "my build"
        settings = (f"-DCMAKE_PREFIX_PATH={self.work / 'prefix'}", "-DLIBRARIES_OPTIONS=--report")
        run("cmake", "-S", source, "-B", build, "-G", "Unix Makefiles", *settings)
        make = ("cmake", "--build", build, "--target", "libraries")
        run(*make)
        self.assertEqual(run(build / "libraries"), "8 3 24 9 6 12 20 13 16 after 2 1\n")

        before = modification_times(build)
        self.assertNotIn("Differentiating", run(*make))
        self.assertEqual(modification_times(build), before)

        edited = source / "core" / "polynomial.cpp"
        edited.write_text(edited.read_text().replace("return x *", "return 2 * x *"))
        output = run(*make)
        self.assertEqual(re.findall("lowered '(.*)'", output), [str(edited)])
        self.assertEqual(run(build / "libraries"), "8 3 24 18 6 12 20 13 16 after 2 1\n")
        changed = {path.name for path, time in modification_times(build).items() if time != before[path]}
        self.assertEqual(changed, {"polynomial.cpp.o", "model.sg.cpp.o"})


class Tarball(PackageTest):
    def test_with_make(self) -> None:
        run("tar", "-xf", self.pack("TGZ", "*.tar.gz"), "-C", self.work)
        (prefix,) = self.work.glob("shardgrad-*")
        tool, version = prefix / "bin" / "shardgrad", prefix.name.split("-")[1]
        self.assertEqual(run(tool, "--version"), f"shardgrad {version}\n")
        self.assertIn("model.h [-- compiler flags]", run(tool, "--help"))
        self.assertIn("Apache License", (prefix / "share" / "doc" / "shardgrad" / "LICENSE").read_text())
        self.check_awkward(prefix, "Unix Makefiles")


class Debian(PackageTest):
    def test_with_pkg_config(self) -> None:
        package = self.pack("DEB", "*.deb")
        depends = run("dpkg-deb", "--field", package, "Depends")
        for needed in ("libclang-cpp", "libclang-common", "libopenmpi-dev", "zlib1g-dev"):
            self.assertIn(needed, depends)
        # Into a root of its own, whose record of packages is this machine's, so that dpkg checks the dependencies.
        root = self.work / "root"
        (root / "var/lib/dpkg").mkdir(parents=True)
        for name in "status", "arch":
            if Path("/var/lib/dpkg", name).exists():
                shutil.copy(Path("/var/lib/dpkg", name), root / "var/lib/dpkg")
        dpkg = "dpkg", f"--root={root}", f"--log={self.work / 'log'}", "--force-not-root,bad-path", "--no-triggers"
        run(*dpkg, "--install", package)
        (description,) = (root / "usr").rglob("shardgrad.pc")
        source = self.copy("simple", "simple")
        run("env", f"PKG_CONFIG_PATH={description.parent}", "make", cwd=source)
        self.check_simple(root / "usr", source / "simple")
        run(*dpkg, "--purge", "shardgrad")
        self.assertFalse((root / "usr").exists() and any(path.is_file() for path in (root / "usr").rglob("*")))


class Wheel(PackageTest):
    def test_the_readme_with_only_a_compiler(self) -> None:
        run(sys.executable, "-m", "venv", self.work / "venv")
        python = self.work / "venv" / "bin" / "python"
        # The tool is this build's, and the runtime is not optimised, since both would take minutes.
        settings = f"SHARDGRAD_STANDALONE={BUILD / 'standalone'}", "SHARDGRAD_TOOL=OFF", "CMAKE_CXX_FLAGS_RELEASE=-O0"
        run(
            python,
            "-m",
            "pip",
            "wheel",
            "--no-deps",
            "-w",
            self.work,
            *(f"--config-settings=cmake.define.{each}" for each in settings),
            ROOT,
        )
        run(python, "-m", "pip", "install", "--no-compile", *self.work.glob("shardgrad-*-py3-none-*.whl"))

        (self.work / "bin").mkdir()
        for name in "c++", "as", "ld":
            (self.work / "bin" / name).symlink_to(shutil.which(name) or name)
        example = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[0]
        home = f"HOME={self.work}"
        printed = run("env", "-i", home, f"PATH={self.work / 'bin'}", python, "-c", example, cwd=self.work)
        self.assertEqual(printed.splitlines()[-1], example.rpartition("# ")[2].strip())
        (tool,) = self.work.glob("venv/lib/*/site-packages/shardgrad/toolchain/bin/shardgrad")
        used = run("ldd", tool, *self.work.rglob("library.so"), tool.parents[2] / "libshardgrad_core.so")
        used += "".join(path.read_text() for path in self.work.rglob("inputs.json"))
        self.assertNotRegex(used.replace(str(self.work), ""), r"libLLVM|libclang|/llvm-|libmpi|libgloo")

        launch = "env", "-u", "CXX", "-u", "XDG_CACHE_HOME", home, "mpirun", "-n", "2", python, "-c", example
        self.assertEqual(run(*launch, cwd=self.work).count("loss_gradient(value=20.0, d_w=-16.0)"), 2)
        self.assertRegex(run(python.with_name("shardgrad-run"), "--version"), "^shardgrad-run ")


class Subproject(PackageTest):
    def setUp(self) -> None:
        super().setUp()
        # A repository of the working tree, so that uncommitted changes are tested too.
        repository = self.work / "repository"
        for folder in ("cmake", "lib", "runtime", "tool"):
            shutil.copytree(ROOT / folder, repository / folder)
        shutil.copy(ROOT / "CMakeLists.txt", repository)
        run("git", "init", "-b", "main", cwd=repository)
        run("git", "add", ".", cwd=repository)
        run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "--no-gpg-sign", "-m", "test", cwd=repository)
        self.copy("simple", "simple")
        self.build = self.work / "build"
        self.configure = ("cmake", "-GNinja", "-S", self.copy("parent", "parent"), "-B", self.build)
        self.repository = f"-DREPOSITORY={repository.as_uri()}"

    def test_adds_no_settings_tests_or_install_rules(self) -> None:
        run(*self.configure, self.repository)
        self.assertIn("Total Tests: 0", run("ctest", "--test-dir", self.build, "-N"))
        run("cmake", "--install", self.build, "--prefix", self.work / "prefix")
        self.assertFalse((self.work / "prefix").exists())
        self.assertFalse((self.build / "CPackConfig.cmake").exists())

    def test_runtime_needs_neither_llvm_nor_a_transport(self) -> None:
        absent = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("Clang", "LLVM", "MPI", "GTest")]
        tool = f"-DPREBUILT_TOOL={os.environ['SHARDGRAD_TOOL']}"
        without = [f"-DSHARDGRAD_{part}=OFF" for part in ("TOOL", "MPI", "GLOO")]
        # No other test has Clang compile the runtime.
        compiler = f"-DCMAKE_CXX_COMPILER={os.environ['CLANG']}", "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror"
        run(*self.configure, self.repository, tool, *compiler, *without, *absent)
        run("cmake", "--build", self.build)
        self.assertEqual(run(self.build / "simple" / "simple", cwd=self.work / "simple"), "21 -14\n")
        with self.assertRaisesRegex(AssertionError, "the launcher started 2 ranks, but this build has no Gloo"):
            run("env", "RANK=0", "WORLD_SIZE=2", self.build / "simple" / "simple", cwd=self.work / "simple")


if __name__ == "__main__":
    unittest.main()
