"""Run notebooks in kernels of this environment's own Python, and leave none behind."""

import asyncio
import os
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode
from papermill.parameterize import parameterize_notebook
from tqdm import tqdm

from swarmlab._utils.progress import progress_bar
from swarmlab.reports import ReportError, catalogue
from swarmlab.resources import FRAMES_VARIABLE

# Kernels run side by side, so each gets one thread.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


@dataclass
class Run:
    """One run of a notebook, which fills in its outputs or sets `error`.

    `paths` are parameters that name temporary files. The kernel gets them, but the notebook does
    not record them. Each explorer that plays adds so many `frames` to its output, for a page.
    """

    name: str
    notebook: NotebookNode
    paths: Mapping[str, Path]
    frames: int = 40
    error: str | None = field(default=None, init=False)

    def outputs(self, mime_type: str) -> Iterator[NotebookNode]:
        return outputs(self.notebook, mime_type)


def outputs(notebook: NotebookNode, mime_type: str) -> Iterator[NotebookNode]:
    """The outputs of an executed notebook that have this type."""
    for cell in notebook.cells:
        yield from (out for out in cell.get("outputs", []) if mime_type in out.get("data", {}))


def with_parameters(notebook: NotebookNode, values: Mapping[str, Any]) -> NotebookNode:
    """A copy with papermill's cell of injected parameters."""
    notebook = deepcopy(notebook)
    if not values:
        return notebook
    notebook.metadata.setdefault("papermill", NotebookNode())
    for cell in notebook.cells:
        cell.metadata.setdefault("tags", [])
    return parameterize_notebook(notebook, dict(values))


def execute(
    runs: Sequence[Run], *, jobs: int | None, timeout: int | None, keep_going: bool = False
) -> None:
    """Do the runs, `jobs` at a time, giving each cell `timeout` seconds.

    The first failure stops them all with a ReportError, unless `keep_going`.
    """

    async def one(run: Run, slots: asyncio.Semaphore, bar: tqdm) -> None:
        async with slots:
            with TemporaryFile() as log:
                await _execute(run, timeout, bar, log)
        if run.error and not keep_going:
            raise ReportError(run.error)
        if len(runs) > 1:
            bar.write(f"{'failed' if run.error else 'ran'} {run.name}")

    async def together(bar: tqdm) -> None:
        slots = asyncio.Semaphore(jobs or min(os.cpu_count() or 1, 4))
        async with asyncio.TaskGroup() as group:
            for run in runs:
                group.create_task(one(run, slots, bar))

    n_cells = sum(len(run.notebook.cells) for run in runs)
    with progress_bar(n_cells, "running", unit="cell") as bar:
        try:
            asyncio.run(together(bar))
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None


async def _execute(run: Run, timeout: int | None, bar: tqdm, log: IO[bytes]) -> None:
    # With no folders to search, "python3" can only mean the interpreter that runs this code.
    own_python = KernelSpecManager(kernel_dirs=[])
    manager = AsyncKernelManager(kernel_name="python3", kernel_spec_manager=own_python)
    client = NotebookClient(run.notebook, km=manager, timeout=timeout, record_timing=False)
    client.coalesce_streams = True
    last_parameters = catalogue.tagged(run.notebook, "parameters", "injected-parameters")[-1]
    try:
        environment = _ONE_THREAD | os.environ | {FRAMES_VARIABLE: str(run.frames)}
        await client.async_start_new_kernel(env=environment, stdout=subprocess.DEVNULL, stderr=log)
        kernel: Any = manager.client()
        client.kc = kernel
        kernel.start_channels()
        try:
            await kernel.wait_for_ready(timeout=None)
        except RuntimeError as error:
            log.seek(0)
            last_words = log.read().decode(errors="replace").strip().rpartition("\n")[2]
            run.error = f"the kernel died at its start: {last_words or error}"
            return
        kernel.allow_stdin = False
        for index, cell in enumerate(run.notebook.cells):
            run.error = await _execute_cell(client, index, run.name)
            if run.error:
                break
            if cell is last_parameters:
                code = "\n".join(f"{name} = {str(path)!r}" for name, path in run.paths.items())
                await kernel.execute_interactive(code, silent=True, output_hook=lambda _: None)
            bar.update()
    finally:
        if client.kc:
            client.kc.stop_channels()
        if manager.has_kernel:
            # This ends the kernel's workers too. Unlike SIGKILL, it spares the process that then
            # frees their shared memory.
            await manager.signal_kernel(signal.SIGTERM)
            await manager.finish_shutdown()
            await manager.cleanup_resources()


async def _execute_cell(client: NotebookClient, index: int, name: str) -> str | None:
    """None, or a line that names the cell and what went wrong in it."""
    cell = client.nb.cells[index]
    count = client.code_cells_executed + 1
    try:
        await client.async_execute_cell(cell, index, execution_count=count)
    except CellExecutionError as error:
        problem = f"{error.ename}: {error.evalue}"
    except CellTimeoutError:
        problem = f"no result after {client.timeout} s; --timeout allows more"
    except DeadKernelError:
        task = asyncio.current_task()
        if task and task.cancelling():  # nbclient reports a cancelled wait as a dead kernel
            raise asyncio.CancelledError from None
        problem = "the kernel died"
    else:
        return None
    first_line = cell.source.partition("\n")[0][:40]
    return " ".join(f"{problem} ({name}, cell [{count}]: {first_line}…)".split())
