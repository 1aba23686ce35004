"""Runs the examples of the docs and of every --help, and checks the docs' links. Usage: check_docs.py PODPLAN"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def examples_in(text: str) -> list[str]:
    lines = (line.strip() for line in text.replace("\\\n", " ").splitlines())
    return [line for line in lines if line.startswith("podplan ") and not line.startswith("podplan ui")]


def help_examples(podplan: Path) -> list[str]:
    def help_of(command: str) -> str:
        return subprocess.check_output([podplan, *command.split(), "--help"], text=True)

    commands = re.findall(r"^  ([a-z-]+(?: [a-z]+)?)  +[A-Z]", help_of(""), re.MULTILINE)
    return [line for command in commands for line in examples_in(help_of(command).partition("Examples:")[2])]


def failed_examples(lines: list[str], podplan: Path) -> list[str]:
    """Runs `lines` in order in a folder that holds only examples/. Status 1 is an answer too."""
    failures = []
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "examples", Path(folder, "examples"))
        environment = {**os.environ, "PATH": f"{podplan.parent}:{os.environ['PATH']}"}
        for line in lines:
            command = ["bash", "-o", "pipefail", "-c", line]
            done = subprocess.run(command, cwd=folder, env=environment, input="", capture_output=True, text=True)
            if done.returncode not in (0, 1):
                failures.append(f"{line}\n  ended with {done.returncode}: {done.stderr.strip()}")
    return failures


def broken_links(page: Path, text: str) -> list[str]:
    targets = re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", text)
    return [f"{page}: no such file {target}" for target in targets if not (page.parent / target).exists()]


def main() -> int:
    podplan = Path(sys.argv[1]).resolve()
    batches = [help_examples(podplan)]
    failures = []
    for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]):
        text = page.read_text(encoding="utf-8")
        failures += broken_links(page, text)
        batches.append(examples_in("\n".join(re.findall(r"^```sh\n(.*?)^```", text, re.MULTILINE | re.DOTALL))))
    for lines in batches:
        failures += failed_examples(lines, podplan)
    print(*failures, f"Ran {sum(map(len, batches))} examples; {len(failures)} faults.", sep="\n")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
