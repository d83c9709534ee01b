"""Each link of the given pages leads to a file, and to a heading if it names one."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path


def prose(page: Path) -> str:
    """Without its blocks of code, and with each line under its old number."""
    return re.sub(r"(?ms)^```.*?^```", lambda code: "\n" * code[0].count("\n"), page.read_text())


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def faults(page: Path) -> Iterator[str]:
    for number, line in enumerate(prose(page).splitlines(), 1):
        for link in re.findall(r"\]\((?!https://)([^ )]+)\)", re.sub(r"`[^`]*`", "", line)):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                yield f"{page}:{number}: there is no {link}"


sys.exit("\n".join(fault for page in sys.argv[1:] for fault in faults(Path(page))) or None)
