"""All that depends on the interpreter's insides: frames, bytecode, event loops and changes to the process."""
