"""The `readbudget` command."""

import os
import sys
from collections.abc import Sequence

from readbudget.cli.parser import parse
from readbudget.errors import UsageError
from readbudget.interpreter.process import keeping_interrupts

_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports SIGINT and SIGPIPE


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status: 0 passed, 1 failed, 2 a usage error or no tests."""
    flags = parse(sys.argv[1:] if arguments is None else list(arguments))
    try:
        with keeping_interrupts():
            status: int = flags.command(flags)
        sys.stdout.flush()
    except UsageError as error:
        print(f"readbudget: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt as interrupt:
        from readbudget.harness.driving.interrupts import where_stopped

        where = where_stopped(interrupt)
        print(f"\nreadbudget: {where}\nThe run was interrupted, so there is no verdict.", file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:
        # Python flushes once more as it exits, which would print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    return status
