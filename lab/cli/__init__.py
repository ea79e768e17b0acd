"""The `layerlab` command."""

import sys

import typer

from lab.cli import advice, calculator, experiments, models, reports, runs, sweeps, texts, ui
from lab.cli.output import complain
from lab.errors import Refusal

app = typer.Typer(
    help="Build, train, sweep and inspect Keras networks. With no command, opens the dashboard.",
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    ui.ui,
    experiments.presets,
    calculator.calc,
    calculator.fit_under,
    calculator.measure,
    experiments.data,
    runs.train,
    sweeps.sweep,
    sweeps.narrow,
    sweeps.widen,
    sweeps.confirm,
    runs.list_,
    runs.show,
    runs.stop,
    runs.resume,
    runs.annotate,
    runs.delete,
    advice.diagnose,
    advice.repeat,
    advice.diff,
    advice.find_rate,
    models.evaluate,
    models.predict,
    texts.generate,
    texts.vectors,
    models.export,
    models.inspect,
    reports.report,
    advice.doctor,
    runs.shutdown,
):
    app.command(command.__name__.rstrip("_").replace("_", "-"))(command)


@app.callback(invoke_without_command=True)
def _default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        ui.ui()


def main() -> None:
    try:
        app(prog_name="layerlab")
    except Refusal as refusal:
        complain(str(refusal))
        sys.exit(2)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        sys.exit(2)
