"""Shows what a market of trading agents would do under another prompt, before real money is involved."""

from prelaunch import _native, envs
from prelaunch._commands import compare, measure, run, stress, sweep, trace, why
from prelaunch._errors import BugError, Error, InputError, InvalidResultError, PrelaunchWarning, UnfinishedError
from prelaunch._export import Export, export
from prelaunch._results import Comparison, Measurement, Run, Stress, Sweep, Trace, Why
from prelaunch.envs import *

__version__ = _native.VERSION

__all__ = [
    "BugError",
    "Comparison",
    "Error",
    "Export",
    "InputError",
    "InvalidResultError",
    "Measurement",
    "PrelaunchWarning",
    "Run",
    "Stress",
    "Sweep",
    "Trace",
    "UnfinishedError",
    "Why",
    "compare",
    "export",
    "measure",
    "run",
    "stress",
    "sweep",
    "trace",
    "why",
]
__all__ += envs.__all__
