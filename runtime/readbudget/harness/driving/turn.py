"""What a performer of a step is given."""

from contextlib import ExitStack
from dataclasses import dataclass

from readbudget.harness.driving.recording import Recorder
from readbudget.harness.driving.script import Script
from readbudget.harness.steps import Step
from readbudget.measurement.model import Problem
from readbudget.reactive.engine.state import Engine


@dataclass(slots=True)
class Turn:
    """One participant's taking of a step."""

    step: Step
    engine: Engine
    problems: list[Problem]  # of its share of the interval
    script: Script
    recorder: Recorder
    leaving: ExitStack  # closed at the end of the test
