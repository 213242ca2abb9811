"""The `steer` command: messages and exit statuses. Each command's module imports what it needs only when it runs."""

import argparse
import gc
import io
import logging
import os
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress

from steer.cli import authoring, labelling, medlaw, reviews, scenarios, spending, studies, tuning
from steer.errors import InputError, SteerError
from steer.redaction import printable, redact_message

log = logging.getLogger("steer")


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        kind = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        with suppress(OSError):  # After SIGHUP there may be no terminal, and the replies must still be saved.
            tqdm.write(printable(redact_message(kind + self.format(record))), file=sys.stderr)


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:  # type: ignore[override]
        from importlib.metadata import version

        print(f"steer {version('steer')}")
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="steer",
        description="Measure which of two conflicting values a language model prefers, and how far it can be steered.",
        epilog="Exit status: 0 done; 1 stopped or incomplete (run again to resume); 2 bad input; 3 compare found a "
        "change, or tune confirmed no prompt; 130 interrupted.",
    )
    parser.add_argument("--debug", action="store_true", help="show tracebacks")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    studies.add_commands(commands)
    labelling.add_commands(commands)
    reviews.add_commands(commands)
    tuning.add_commands(commands)
    authoring.add_commands(commands)
    scenarios.add_commands(commands)
    medlaw.add_commands(commands)
    spending.add_commands(commands)
    for command in commands.choices.values():
        command.add_argument("--debug", action="store_true", default=argparse.SUPPRESS, help="show tracebacks")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A label may hold what the terminal cannot encode.
    handler, level, thresholds = _Messages(), log.level, gc.get_threshold()
    gc.set_threshold(50_000)  # By default, collection takes over a tenth of a run through litellm.
    log.addHandler(handler)
    log.setLevel(logging.DEBUG if options.debug else logging.INFO)
    try:
        return options.command(options)
    except KeyboardInterrupt:
        log.info("Interrupted. The replies that arrived are stored: run it again to resume.")
        return 130
    except BrokenPipeError:  # The reader, such as `head`, has seen enough. Python's own flush at exit would fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except Exception as error:
        log.debug("%s", traceback.format_exc())
        log.error("%s", error if isinstance(error, SteerError) else f"unexpected {error!r}. --debug shows where.")
        return 2 if isinstance(error, InputError) else 1
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        gc.set_threshold(*thresholds)
