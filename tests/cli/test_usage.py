"""Options that are wrong, and the parsers of their values."""

import re
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from command import BLOBS, run
from hypothesis import given
from hypothesis import strategies as st

from kseed.cli import options
from kseed.cli.commands import kseed
from kseed.cli.parameters import CountOr, CountRange, column_list
from kseed.features.preparation import CHOICES
from kseed.features.scaling import SCALES
from kseed.features.space import METRICS
from kseed.kmeans.plan import REFINEMENTS
from kseed.seeding.methods import SEEDERS


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ("kmeans FILE", "-k auto"),
        ("kmeans -k 3", "FILE"),
        ("kmeans FILE -k 0", "-k"),
        ("kmeans FILE -k 3 -q -v", "--quiet"),
        ("kmeans FILE -k 3 --json --labels -", "--json"),
        ("kmeans FILE -k 3 --plot figure.gif", ".png"),
        ("kmeans FILE --init FILE --method orss", "--init"),
        ("kmeans - --init -", "standard input"),
        ("seed FILE -k 3 --max-iter 5", "--refine"),
        ("spectral --json", "FILE"),
        ("spectral FILE --affinity --model m", "--affinity"),
        ("assign m FILE --distance", "--out"),
        ("compare FILE -k 5..2", "2..10"),
        ("compare FILE -k 2..99999999999", "500"),
    ],
)
def test_bad_usage_names_its_fix_and_writes_nothing(words, hint):
    outcome = run(*(BLOBS if word == "FILE" else word for word in words.split()), code=2)
    assert hint in outcome.err
    assert not outcome.out
    assert not list(Path().iterdir())


def test_an_unwritable_output_is_found_before_the_input_is_read():
    assert "--model" in run("kmeans", "absent.csv", "-k", 3, "--model", "no/m", code=1).err


def test_choices_match_the_name_tables():
    offered = (
        options.METHODS.choices,
        options.REFINEMENTS.choices,
        CHOICES["scale"],
        CHOICES["metric"],
    )
    for choice, names in zip(offered, (SEEDERS, REFINEMENTS, SCALES, METRICS), strict=True):
        assert list(choice) == list(names)


@given(st.text('0123456789.-+_e ²\n"a,\0', max_size=30))
def test_any_text_is_parsed_or_refused(text):
    try:
        ks = CountRange().convert(text, None, None)
        assert 1 <= ks.start < ks.stop
    except click.BadParameter:
        with pytest.raises(click.BadParameter):
            CountOr("auto").convert(text, None, None)


def test_quotes_keep_a_comma_in_a_column_name():
    assert column_list(None, None, ('a, "b, c"', "3")) == ("a", "b, c", "3")


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_each_shell_gets_a_completion_script(shell):
    assert "_KSEED_COMPLETE" in run(env={"_KSEED_COMPLETE": f"{shell}_source"}).out


def test_completion_offers_an_options_values():
    asked = {"_KSEED_COMPLETE": "bash_complete", "COMP_WORDS": "kseed seed --method o"}
    assert run(env=asked | {"COMP_CWORD": "3"}).out.split() == ["plain,orss"]


def help_page(*words):
    shown = CliRunner().invoke(kseed, words, terminal_width=78)  # click's width on 80 columns
    assert shown.exit_code == 0
    return shown.output


@pytest.mark.parametrize("command", [[], *([name] for name in kseed.commands)], ids=str)
def test_the_short_help_fits_a_screen_above_the_prompt(command):
    lines = help_page(*command, "-h").splitlines()
    assert len(lines) < 24 and max(map(len, lines)) <= 80
    assert not command or lines[-1].endswith(f"kseed {command[0]} --help")


@pytest.mark.parametrize("name", kseed.commands)
def test_the_long_help_has_every_option(name):
    params = kseed.commands[name].params
    flags = {flag for option in params if isinstance(option, click.Option) for flag in option.opts}
    shown = re.findall(r"(?m)^  (?:(-\w), )?(-[\w-]+)", help_page(name, "--help"))
    assert {flag for pair in shown for flag in pair if flag} == flags | {"--help"}


def test_the_short_help_leaves_the_rare_options_out():
    page = help_page("kmeans", "-h")
    assert "--text" in page and "--scheduler" not in page
