"""What the Snakefile's rules ask of the planner. Snakemake calls these as it works back from its targets."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aes.errors import AesError
from aes.pipeline.project import Project, load_settings, work_folder
from aes.pipeline.tasks import MEASURING, Task, rule_of

if TYPE_CHECKING:
    from aes.report.draw import Drawing


@contextmanager
def briefly() -> Iterator[None]:
    """A fault that the user can mend ends the run with its message, and no traceback."""
    try:
        yield
    except AesError as error:
        sys.exit(f"aes: {error}")


class Planner:
    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        with briefly():
            self.params, self.studies = load_settings(config)
        self.workflow, self.work = workflow, work_folder(self.params)
        # A dry run clears nothing, so it looks for the marks of drawing where there never are any.
        self.marks = self.work / ("undrawn" if workflow.output_settings.dryrun else "drawn")
        self.targets: list[str] = []
        self._project, self.tasks, self.drawing = cache(self._open), cache(self._tasks), cache(self._drawing)

    def _open(self, look: bool) -> Project:
        graph_only = self.workflow.execution_settings is None  # --dag and --rulegraph show all the work, done or not
        executes = self.workflow.is_main_process and not (graph_only or self.workflow.output_settings.dryrun)
        project = Project(self.params, self.studies, look=look, lock=executes)
        project.tasks.afresh = graph_only
        return project

    def _tasks(self, target: str) -> list[Task]:
        """Those that end the target's work."""
        self.targets.append(target)
        with briefly():
            project = self._project(target != "draw")
            if target == "draw" and project.locked:
                self.drawing(target).check()
            project.schedule(wanted := project.wanted(target))
            return list(dict.fromkeys(filter(None, (project.tasks.by_job.get(job.id) for job in wanted))))

    def outputs(self, target: str) -> list[Path]:
        return [task.output for task in self.tasks(target)]

    def drawn(self, target: str) -> Callable[[Any], Path]:
        """An input function: the mark that a target is drawn. Planning first clears those of earlier runs."""

        def mark(_: Any) -> Path:
            self.tasks(target)
            return self.marks / f"{target}.report"

        return mark

    def records(self, wildcards: Any) -> list[Path]:
        """What a target waits for before it is drawn."""
        tasks = self.tasks(wildcards.target)
        return [task.output.with_suffix(".recorded") if task.rule in MEASURING else task.output for task in tasks]

    def made_by(self, *rules: str) -> Callable[[Any], list[Path]]:
        """An input function: the outputs of these rules that a task reads."""

        def inputs(wildcards: Any) -> list[Path]:
            # A cluster job runs from its description. A finished job asks for no input, whose return would rerun it.
            if not (self.targets and (task := self._project(True).tasks.by_key.get(wildcards.key))):
                return []
            tasks = self._project(True).tasks
            parents = (parent for job in task.jobs for parent in job.parents.values() if rule_of(parent) in rules)
            paths = (
                tasks.by_job[job.id].output if job.id in tasks.by_job else tasks.store.path(job) for job in parents
            )
            return list(dict.fromkeys(paths))

        return inputs

    def description(self, wildcards: Any) -> str:
        return str(self.work / "tasks" / f"{wildcards.key}.json")

    def record(self, key: str) -> None:
        project = self._project(True)
        if task := project.tasks.by_key.get(key):
            targets = (target for target in self.targets if target != "draw")
            project.record(task, (sheet for target in targets for sheet in project.selection(target)))

    def _drawing(self, target: str) -> "Drawing":
        from aes.report.draw import Drawing

        return Drawing(self._project(target != "draw"), target)
