"""Grades generated code in a sandbox, and tells whether it can be trusted.

The work is done by the `assayist` command, which is installed with this package.
"""

from assayist import rewards
from assayist._command import HarnessError, InputError
from assayist._grader import Grader
from assayist._tables import Report, check, report, tasks

__all__ = ["Grader", "HarnessError", "InputError", "Report", "check", "report", "rewards", "tasks"]
