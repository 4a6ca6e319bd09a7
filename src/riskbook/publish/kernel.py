"""Run notebooks with papermill, all in one kernel.

Importing Keras takes seconds, in the kernel and again in each of the runner's workers. One kernel
pays that once; its namespace is emptied between notebooks, so none can lean on another.
"""

import logging
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import papermill
from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import Engine, papermill_engines

from riskbook.publish.source import BuildError, Chapter, has_tag

_RESET = """\
get_ipython().run_line_magic("reset", "-f")
if "matplotlib.pyplot" in __import__("sys").modules:
    __import__("matplotlib.pyplot").pyplot.close("all")
"""
_COLOUR_CODES = re.compile(r"\x1b\[[0-9;]*m")
_TRACEBACK_LINES = 45


class _SharedKernel(Engine):
    """A papermill engine that leaves its kernel running, and leaves errors to the caller."""

    @classmethod
    def execute_managed_notebook(cls, nb_man: Any, kernel_name: str, **options: Any) -> None:
        client = PapermillNotebookClient(
            nb_man, km=options["km"], timeout=None, record_timing=False
        )
        try:
            client.start_new_kernel_client()
            assert client.kc is not None
            client.wait_for_reply(client.kc.execute(_RESET, silent=True))
            client.execute()
        finally:
            if client.kc is not None:
                client.kc.stop_channels()
        _raise_for_errors(nb_man.nb, options["chapter"])


papermill_engines.register("riskbook", _SharedKernel)
# It warns about parameters whose lines its own parser cannot read; Chapter.defaults checks them.
logging.getLogger("papermill").setLevel(logging.ERROR)
# After an interrupt nothing awaits the running cell, and asyncio would print its end as an error.
logging.getLogger("asyncio").addFilter(
    lambda record: DeadKernelError not in (record.exc_info or ())
)


class Kernel:
    """A kernel of this Python, started when the first notebook needs it."""

    def __init__(self, scratch: Path, work: Path, environment: Mapping[str, str]) -> None:
        self._log = work / "kernel.log"
        self._environment = {
            "TF_CPP_MIN_LOG_LEVEL": "3",
            **os.environ,
            **environment,
            "IPYTHONDIR": str(scratch),  # none of the user's start-up files, and no history
        }
        self._cwd = work / "cwd"
        self._manager = KernelManager(
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),  # this Python, no other
            client_class="jupyter_client.asynchronous.AsyncKernelClient",
            connection_file=str(scratch / "kernel.json"),
            **({} if os.name == "nt" else {"transport": "ipc", "ip": str(scratch / "ipc")}),
        )

    def execute(self, chapter: Chapter, parameters: dict[str, Any]) -> NotebookNode:
        """Return the executed notebook, or raise an error that names the cell that failed."""
        if not self._manager.has_kernel:
            self._start()
        try:
            return papermill.execute_notebook(
                chapter.read(),
                None,
                parameters,
                engine_name="riskbook",
                progress_bar=False,
                km=self._manager,
                chapter=chapter,
            )
        except DeadKernelError:
            log = self._log.read_text("utf-8", "replace").splitlines()[-10:]
            raise BuildError(
                f"The kernel died in {chapter.page}.py. If memory ran out, try --jobs 1.\n"
                + "\n".join(log)
            ) from None

    def stop(self) -> None:
        """End the kernel and the workers that it started."""
        if self._manager.has_kernel:
            self._manager.shutdown_kernel(now=True)

    def _start(self) -> None:
        self._cwd.mkdir(parents=True, exist_ok=True)
        with self._log.open("wb") as log:
            self._manager.start_kernel(
                cwd=str(self._cwd),
                env=self._environment,
                stdout=log,
                stderr=log,
                extra_arguments=[
                    "--HistoryManager.enabled=False",
                    "--IPKernelApp.capture_fd_output=False",  # TensorFlow's log stays off the page
                    "--InteractiveShell.xmode=Plain",
                ],
            )


@contextmanager
def shared_kernel(work: Path, environment: Mapping[str, str]) -> Iterator[Kernel]:
    """Provide a kernel that works inside `work`, with `environment` added to this process's."""
    # Not inside `work`: the path of a Unix socket may be at most about 100 bytes long.
    with tempfile.TemporaryDirectory(prefix="riskbook-") as scratch:
        kernel = Kernel(Path(scratch), work, environment)
        try:
            yield kernel
        finally:
            kernel.stop()


def _raise_for_errors(notebook: NotebookNode, chapter: Chapter) -> None:
    """Treat every error as a failure: papermill would take ``sys.exit(0)`` for success."""
    own = [cell for cell in notebook.cells if not has_tag(cell, "injected-parameters")]
    for number, cell in enumerate(own, 1):
        for output in cell.get("outputs", ()):
            if output.output_type == "error":
                text = chapter.path.read_text("utf-8")
                line = text.count("\n", 0, max(text.find(cell.source), 0)) + 1
                trace = _COLOUR_CODES.sub("", "\n".join(output.traceback)).splitlines()
                raise BuildError(
                    f"{chapter.page}.py failed in cell {number}, which starts at line {line}:\n\n"
                    + "\n".join(trace[-_TRACEBACK_LINES:])
                )
