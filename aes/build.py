"""The build step that copies a new project's files into the package. pyproject.toml names it."""

import shutil
from pathlib import Path
from runpy import run_path

from setuptools.command.build_py import build_py

TEMPLATE = run_path(str(Path(__file__).with_name("template.py")))  # the package cannot be imported yet


class BuildWithProject(build_py):
    def run(self) -> None:
        super().run()
        for name, file in () if self.editable_mode else TEMPLATE["shipped_files"]().items():
            target = Path(self.build_lib, "aes", TEMPLATE["BUILT"], TEMPLATE["packed"](name))
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)

    def get_source_files(self) -> list[str]:
        return [*super().get_source_files(), *TEMPLATE["shipped_files"]()]
