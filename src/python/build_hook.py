"""Builds libgpumat and the extension module. NVCC and BUILD come from the environment."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

BINARIES = "libgpumat.so.0", "_native.abi3.so"


class LibraryHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        make = ["make", f"-j{len(os.sched_getaffinity(0))}", f"PYTHON={sys.executable}", "python"]
        subprocess.run(make, cwd=self.root, check=True)
        for name in BINARIES:
            built = Path(self.root, os.environ.get("BUILD", "build"), "lib", name).resolve()
            if version == "editable":
                link = Path(self.root, "src/python/gpumat", name)
                link.unlink(missing_ok=True)
                link.symlink_to(built)
            else:
                build_data["force_include"][str(built)] = f"gpumat/{name}"
        build_data["tag"] = f"cp310-abi3-{sysconfig.get_platform().replace('-', '_')}"
        build_data["pure_python"] = False
