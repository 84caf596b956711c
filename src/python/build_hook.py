"""Builds libgpumat for the wheel. NVCC and BUILD come from the environment."""

import os
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PLACE = "gpumat/libgpumat.so.0"


class LibraryHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        build = os.environ.get("BUILD", "build")
        make = ["make", f"-j{len(os.sched_getaffinity(0))}", f"{build}/lib/libgpumat.so"]
        subprocess.run(make, cwd=self.root, check=True)
        library = Path(self.root, build, "lib/libgpumat.so").resolve()
        if version == "editable":
            link = Path(self.root, "src/python", PLACE)
            link.unlink(missing_ok=True)
            link.symlink_to(library)
        else:
            build_data["force_include"][str(library)] = PLACE
        # ctypes loads the library, so one wheel serves every version of Python.
        build_data["tag"] = f"py3-none-{sysconfig.get_platform().replace('-', '_')}"
        build_data["pure_python"] = False
