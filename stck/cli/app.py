"""Dispatching a command, and turning its errors and warnings into one line each."""

import os
import re
import shlex
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from cyclopts import App, CycloptsError

import stck
from stck.cli.cluster import cluster
from stck.cli.compare import compare
from stck.cli.demo import demo
from stck.cli.detect import detect
from stck.cli.find import find
from stck.cli.gram import gram
from stck.cli.options import flag
from stck.cli.search import search
from stck.cli.soccer import soccer

USER_MISTAKE, INTERRUPTED, BROKEN_PIPE = 2, 130, 141
KEYWORD = re.compile(
    r"(?<![\w'])(id|time|position|object|group|time_format|n_locations|dtype|out|backend|crs"
    r"|encoding|home|frame_rate|pitch|start|columns|skip_rows|features|max_speed)="
    r"""(\[(?:'[^']*'|[\d, ])*\]|')?"""
)


def _as_option(keyword: re.Match[str]) -> str:
    option, value = flag(keyword[1]), keyword[2] or ""
    if value.startswith("["):
        items = (text or number for text, number in re.findall(r"'([^']*)'|(\d+)", value))
        value = shlex.quote(",".join(items))
    return f"{option} {value}".rstrip()


def _say(message: object) -> None:
    """Print on one line, with Python's keyword arguments spelled as options."""
    text = KEYWORD.sub(
        _as_option,
        str(message)
        .replace("normalize=False", "--no-normalize")
        .replace("use stck.distances", "add --distances"),
    )
    print("stck:", *text.splitlines(), file=sys.stderr)


def _show_warning(message: Warning | str, *details: Any, **more: Any) -> None:
    _say(f"warning: {message}")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    app = App(name="stck", help=stck.__doc__, version=stck.__version__)
    for command in (cluster, detect, search, find, compare, gram, soccer, demo):
        app.command(command)
    try:
        with warnings.catch_warnings(action="always", category=stck.StckWarning):
            warnings.showwarning = _show_warning
            chosen, bound, _ = app.parse_args(arguments, print_error=False, exit_on_error=False)
            chosen(*bound.args, **bound.kwargs)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has left; keep Python's own last flush from complaining about it.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BROKEN_PIPE
    except (stck.StckError, CycloptsError) as error:
        _say(error)
        return USER_MISTAKE
    except OSError as error:
        _say(f"{error.filename}: {error.strerror}." if error.filename else error)
        return USER_MISTAKE
    except MemoryError:
        _say("ran out of memory; try fewer or shorter trajectories.")
        return USER_MISTAKE
    except KeyboardInterrupt:
        _say("interrupted.")
        return INTERRUPTED
    return 0
