"""The `retigrade` command. Each command imports its work when it runs, to start quickly."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

from retigrade import __version__
from retigrade.cli.calibrate import calibrate
from retigrade.cli.demo import demo
from retigrade.cli.evaluate import evaluate
from retigrade.cli.experiment import experiment
from retigrade.cli.explain import explain
from retigrade.cli.inspect import inspect
from retigrade.cli.screen import screen
from retigrade.cli.segment import segment
from retigrade.cli.serve import serve
from retigrade.cli.train import train
from retigrade.cli.tune import tune
from retigrade.errors import RetigradeError, silence_decoders

_EXTRAS = {  # by the libraries that each brings
    "torch timm lightning safetensors onnx onnxscript optuna tomli_w": ("PyTorch", "train"),
    "fastapi uvicorn sqlalchemy alembic filelock highdicom pynetdicom reportlab": (
        "the clinic's libraries",
        "clinic",
    ),
    "distributed": ("Dask", "cluster"),
}

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    demo,
    screen,
    segment,
    serve,
    inspect,
    calibrate,
    train,
    evaluate,
    explain,
    tune,
    experiment,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"retigrade {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Screen fundus photographs for diabetic retinopathy, offline."""


def main() -> None:
    silence_decoders()
    atexit.register(gc.freeze)  # the last collection would take a twentieth of a short run
    os.environ["PYTHONSAFEPATH"] = "1"  # or a worker would import from the current folder
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may not fit the console's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (RetigradeError, OSError) as error:
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit("Error: out of memory")
    except ModuleNotFoundError as error:
        for libraries, (needed, extra) in _EXTRAS.items():
            if error.name in libraries.split():
                sys.exit(
                    f"Error: this needs {needed}. "
                    f'In the retigrade folder, run: pip install ".[{extra}]"'
                )
        raise
