"""`--help` with the options under headings, the usual ones first."""

from collections.abc import Callable
from typing import Any

import click

HEADINGS = {
    "Usual": "Usual options",
    "Columns": "Which columns count",
    "Preparation": "Preparing a table",
    "Text": "Documents",
    "Method": "The method",
    "Sizes": "Limits on size",
    "Output": "Output",
    "File": "Reading the file",
    "Scale": "Threads, memory and Dask",
}


class Option(click.Option):
    def __init__(self, *names: Any, heading: str, **settings: Any) -> None:
        super().__init__(*names, **settings)
        self.heading = heading


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [p for p in self.get_params(ctx) if isinstance(p, click.Option)]
        for heading, title in HEADINGS.items():
            own = (p for p in options if getattr(p, "heading", "Output") == heading)
            if records := list(filter(None, (option.get_help_record(ctx) for option in own))):
                with formatter.section(title):
                    formatter.write_dl(records)


def under(heading: str) -> Callable[..., Callable[[Any], Any]]:
    """`click.option`, for options under this heading."""
    return lambda *names, **settings: click.option(*names, cls=Option, heading=heading, **settings)
