"""All that depends on the interpreter's insides: frames, bytecode, event loops and changes to the process."""

from readbudget.interpreter.assumptions import check_interpreter

check_interpreter()
