"""Runs a page's examples in the current folder, and compares what they print with the page.

A fenced block whose first line is `// NAME` is saved as that file. A `console` block is one
command, after `$ `, and then its output.
"""

import difflib
import pathlib
import re
import subprocess
import sys


def differences(block):
    command, _, shown = block.removeprefix("$ ").partition("\n")
    printed = subprocess.run(
        ["bash", "-c", command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        check=False,
    ).stdout
    return list(
        difflib.unified_diff(shown.splitlines(), printed.splitlines(), "page", command, lineterm="")
    )


def main(page):
    text = pathlib.Path(page).read_text(encoding="utf-8")
    results = []
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```$", text, re.MULTILINE | re.DOTALL):
        if name := re.match(r"// (\S+)\n", block):
            pathlib.Path(name[1]).write_text(block, encoding="utf-8")
        elif language == "console":
            results.append(differences(block))
    for lines in results:
        print(*lines, sep="\n")
    return 0 if results and not any(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
