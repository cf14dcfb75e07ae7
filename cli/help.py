"""`--help` with all options under headings, and `-h` with the usual ones on one screen."""

from collections.abc import Callable
from typing import Any

import click

HEADINGS = {
    "Main": "Main options",
    "Columns": "Which columns count",
    "Preparation": "Preparing a table",
    "Text": "Documents",
    "Method": "The method",
    "Sizes": "Limits on size",
    "Output": "Output",
    "File": "Reading the file",
    "Scale": "Threads, memory and Dask",
}
SHORT_HELP_EXAMPLES = 2


class Option(click.Option):
    def __init__(self, *names: Any, heading: str, **settings: Any) -> None:
        super().__init__(*names, **settings)
        self.heading = heading


class Command(click.Command):
    """`-h` shows the main options, and those whose flags are in `usual`."""

    def __init__(self, *names: Any, usual: str = "", **settings: Any) -> None:
        super().__init__(*names, **settings)
        self.usual = usual.split()
        click.help_option("-h", help="Show the usual options.", callback=_show_short_help)(self)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, title in HEADINGS.items():
            _write_options(ctx, formatter, title, self._options_under(ctx, heading))

    def short_help_page(self, ctx: click.Context) -> str:
        by_flag = {flag: option for option in self.params for flag in option.opts}
        options = self._options_under(ctx, "Main") + [by_flag[flag] for flag in self.usual]
        description, _, examples = (self.help or "").partition("Examples:")
        formatter = ctx.make_formatter()
        self.format_usage(ctx, formatter)
        with formatter.indentation():
            formatter.write_text(description.splitlines()[0])
        _write_options(ctx, formatter, "Usual options", options)
        with formatter.section("Examples"):
            for example in examples.strip().splitlines()[:SHORT_HELP_EXAMPLES]:
                formatter.write_text(example.strip())
        formatter.write_paragraph()
        formatter.write_text(f"For all options, run: {ctx.command_path} --help")
        return formatter.getvalue().rstrip()

    def _options_under(self, ctx: click.Context, heading: str) -> list[click.Parameter]:
        return [p for p in self.get_params(ctx) if getattr(p, "heading", "Output") == heading]


def under(heading: str) -> Callable[..., Callable[[Any], Any]]:
    """`click.option`, for options under this heading."""
    return lambda *names, **settings: click.option(*names, cls=Option, heading=heading, **settings)


def _write_options(
    ctx: click.Context, formatter: click.HelpFormatter, title: str, params: list[click.Parameter]
) -> None:
    options = (param for param in params if isinstance(param, click.Option))
    if records := list(filter(None, (option.get_help_record(ctx) for option in options))):
        with formatter.section(title):
            formatter.write_dl(records)


def _show_short_help(ctx: click.Context, _: click.Parameter, is_asked: bool) -> None:
    if is_asked and not ctx.resilient_parsing and isinstance(ctx.command, Command):
        click.echo(ctx.command.short_help_page(ctx))
        ctx.exit()
