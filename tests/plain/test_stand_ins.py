"""A built-in function that is replaced during a count still acts as one, even if it is kept."""

import builtins
import os
import pickle
import sys

import pytest

from readbudget import measure


@pytest.mark.parametrize(
    ("module", "name", "args"), [(os, "system", ["true"]), (builtins, "eval", ["0"]), (sys, "getrecursionlimit", [])]
)
def test_it_is_no_method_and_can_be_pickled(module, name, args):
    def kept():
        holder = type("Holder", (), {"call": getattr(module, name)})()
        return holder, holder.call(*args), pickle.dumps(holder.call)

    (holder, result, saved), original = measure(kept).value, getattr(module, name)
    assert result == holder.call(*args) == original(*args)
    assert pickle.loads(saved) is pickle.loads(pickle.dumps(holder.call)) is original
    assert holder.call.__name__ == name
