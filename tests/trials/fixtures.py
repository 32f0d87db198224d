"""foreshock against real `init`, on the configuration fixtures of Terraform and OpenTofu.

python -m tests.trials.fixtures terraform=CLONE@v1.15.5 tofu=CLONE@v1.11.5
"""

import argparse
import posixpath
import re
import sys
from collections import Counter

from tests.trials.validator import CONFIG_SUFFIXES, NOT_INSTALLED, files_of, lock_of, reviewed, validated

FIXTURES = "internal/configs/testdata"
# In these sets each file is a fixture of its own.
FILE_SETS = ("error-files", "invalid-files", "invalid-import-files", "valid-files", "warning-files")
LEFT_OUT = re.compile("fuzz|crash")
# Without providers the tools stop after loading, so they can only contradict what is said of that.
OF_LOADING = re.compile(r"`\w+ init` will fail")
REMOTE_CALL = re.compile(r'module\b[^{]*\{(?:(?!\n\}).)*?\bsource"?\s*[=:]\s*(?!\s|"\.\.?/)', re.S)


def fixtures(clone):
    """Each directory that has configuration, with all below it, unless it lies in another such."""
    files = {
        path.removeprefix(f"{FIXTURES}/"): text
        for path, text in files_of(clone, CONFIG_SUFFIXES, FIXTURES).items()
        if not LEFT_OUT.search(path)
    }
    directories = set(map(posixpath.dirname, files))
    for directory in sorted(directories):
        inside = {path[len(directory) + 1 :]: text for path, text in files.items() if path.startswith(f"{directory}/")}
        if directory in FILE_SETS:
            yield from ((f"{directory}/{name}", {name: text}) for name, text in inside.items())
        elif not any(directory.startswith(f"{outer}/") for outer in directories):
            yield directory, inside


def outcome(tool, files, says_tool):
    command, errors = validated(tool, files, get_modules=not any(map(REMOTE_CALL.search, files.values())))
    titles = sorted({error.title for error in errors} - NOT_INSTALLED)
    report = reviewed({}, files | (lock_of(tool) if says_tool else {}))
    failures = [finding for finding in report.findings if finding.breaks_plan and "." in finding.roots]
    if command == "init" and titles:
        return "caught" if failures else "missed", titles
    wrong = [finding.message for finding in failures if OF_LOADING.match(finding.consequence)]
    if any(error.title == "Module not installed" for error in errors):
        wrong = [message for message in wrong if "Unreadable module directory" not in message]
    return ("false block", wrong) if wrong and not titles else ("loads", [])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clones", nargs="+", metavar="TOOL=CLONE[@REVISION]")
    parser.add_argument("--no-lock", action="store_true", help="add no lock file, so that nothing tells the tool")
    options = parser.parse_args()
    tally = Counter()
    for tool, clone in (entry.split("=", 1) for entry in options.clones):
        for name, files in fixtures(clone):
            verdict, reasons = outcome(tool, files, not options.no_lock)
            tally[verdict] += 1
            if verdict in ("missed", "false block"):
                print(verdict, tool, name, reasons, flush=True)
    refused = tally["caught"] + tally["missed"]
    print(f"{tally.total()} fixtures; caught {tally['caught']} of {refused}; {tally['false block']} false blocks")
    return bool(tally["false block"]) or tally["caught"] < 0.9 * refused


if __name__ == "__main__":
    sys.exit(main())
