"""Builds podplan._core with CMake. PODPLAN_BUILD_DIR names a build folder to reuse."""

import importlib.util
import os
import re
import subprocess
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parent


class BuildWithCMake(build_ext):
    def build_extension(self, ext: Extension) -> None:
        folder = os.environ.get("PODPLAN_BUILD_DIR", self.build_temp)
        options = ["-DPODPLAN_PYTHON=ON", f"-DPython_EXECUTABLE={sys.executable}"]
        if "PODPLAN_BUILD_DIR" not in os.environ:
            options += ["-DPODPLAN_TESTS=OFF", "-DPODPLAN_TOOLS=OFF"]
        if importlib.util.find_spec("pybind11"):
            import pybind11

            options.append(f"-Dpybind11_DIR={pybind11.get_cmake_dir()}")
        prefix = Path(self.get_ext_fullpath(ext.name)).resolve().parents[1]
        for arguments in (
            ["-S", str(ROOT), "-B", folder, *options],
            ["--build", folder, "--target", "_core", "--parallel", str(os.cpu_count() or 1)],
            ["--install", folder, "--component", "python", "--prefix", str(prefix), "--strip"],
        ):
            subprocess.run(["cmake", *arguments], check=True)


setup(
    version=re.findall(r"project\(podplan VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0],
    ext_modules=[Extension("podplan._core", sources=[])],
    cmdclass={"build_ext": BuildWithCMake},
    options={"build": {"build_base": "build-python"}},
)
