"""Runs one module or class of tests for CTest: python3 run_module.py NAME [FILE_OF_SKIPS].

It exits 1 if a test failed or there was none, 77 if every test was skipped, and 0 otherwise. CTest
has one verdict for the whole module, so tests that were skipped beside others that ran are added
to FILE_OF_SKIPS, which CTest prints at its end.
"""

import sys
import unittest
from pathlib import Path

PASSED, FAILED, SKIPPED = 0, 1, 77


class Result(unittest.TextTestResult):
    any_passed = False

    def addSuccess(self, test):
        super().addSuccess(test)
        self.any_passed = True

    def addSubTest(self, test, subtest, error):
        super().addSubTest(test, subtest, error)
        self.any_passed |= error is None


def main(name, file_of_skips=None):
    try:
        tests = unittest.defaultTestLoader.loadTestsFromName(name)
    except unittest.SkipTest as reason:
        print(f"{name} is skipped: {reason}", file=sys.stderr)
        return SKIPPED
    result = unittest.TextTestRunner(verbosity=2, resultclass=Result).run(tests)
    if result.wasSuccessful() and not result.any_passed:
        return SKIPPED if result.skipped else f"no test of {name} ran"
    if file_of_skips:
        with Path(file_of_skips).open("a", encoding="utf-8") as file:
            file.writelines(f"Skipped {test.id()}: {reason}\n" for test, reason in result.skipped)
    return PASSED if result.wasSuccessful() else FAILED


if __name__ == "__main__":
    sys.path[:1] = [str(Path.cwd()), str(Path(__file__).resolve().parents[2])]
    sys.exit(main(*sys.argv[1:]))
