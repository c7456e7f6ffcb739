"""What `make deploy-guided` and `make deploy` run: `sam build`, then `sam deploy`.

It keeps each stack's answers, and sees that the image is built for the stack's architecture.
It uses only the standard library, so deploying needs no virtual environment.
"""

import argparse
import os
import re
import select
import shutil
import subprocess
import sys
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

FIRST_SETTINGS = Path("samconfig.local.toml")  # git ignores it, since it holds a mail address
BUILT_TEMPLATE = Path(".aws-sam/build/template.yaml")
ARCHITECTURES = ("x86_64", "arm64")


@dataclass(frozen=True)
class Answers:
    stack: str
    parameters: str  # as SAM saves them: Name="value" Other="value"

    @classmethod
    def saved_in(cls, settings: Path) -> "Answers":
        try:
            sections = tomllib.loads(settings.read_text(encoding="utf-8-sig"))["default"]
        except (ValueError, KeyError) as error:
            sys.exit(f"{settings} cannot be read ({error}). Mend it, or delete it to start anew.")
        saved = {
            **sections.get("global", {}).get("parameters", {}),
            **sections.get("deploy", {}).get("parameters", {}),
        }
        given = saved.get("parameter_overrides", "")
        return cls(
            saved.get("stack_name", ""), given if isinstance(given, str) else " ".join(given)
        )

    @property
    def architecture(self) -> str:
        named = re.findall(r'(?:^| )Architecture="?(\w+)', self.parameters)
        return str(named[-1]) if named else ARCHITECTURES[0]


def settings_of(stack: str) -> Path:
    """The first stack's answers are in one file, and each other's in a file of its name."""
    if not FIRST_SETTINGS.exists() or Answers.saved_in(FIRST_SETTINGS).stack == stack:
        return FIRST_SETTINGS
    return Path(f"samconfig.{stack}.local.toml")


def new_settings(stack: str) -> str:
    """A second stack gets its own SecretPath, and so never the first one's database."""
    text = re.sub(r"(?m)^#.*\n", "", Path("samconfig.toml").read_text())
    text = re.sub(r"(?m)^stack_name = .*", f'stack_name = "{stack}"', text)
    section = "[default.deploy.parameters]\n"
    own_path = f'parameter_overrides = "SecretPath=/{stack}"\n' if FIRST_SETTINGS.exists() else ""
    return text.replace(section, section + own_path)


def ask_for_the_stack(usual: str) -> str:
    """Before SAM asks, since which answers it is to offer depends on the stack."""
    print(f"Stack Name [{usual}]: ", end="", flush=True)
    # Unbuffered, so that answers which were typed ahead are left for SAM.
    with open(0, "rb", buffering=0, closefd=False) as keyboard:
        return keyboard.readline().decode().strip() or usual


def build(architecture: str) -> None:
    if architecture not in ARCHITECTURES:
        sys.exit(f"Architecture is {architecture}. Run it again with ARCHITECTURE=x86_64 or arm64.")
    if status := sam("build", "--parameter-overrides", f"Architecture={architecture}"):
        sys.exit(status)
    # CloudFormation then refuses to deploy this image as the other architecture.
    pinned, found = re.subn(
        r"(AllowedValues:\s+- )x86_64\s+- arm64",
        rf"\g<1>{architecture}",
        BUILT_TEMPLATE.read_text(),
    )
    if found != 1:
        sys.exit(f"{BUILT_TEMPLATE} lacks the Architecture parameter. Restore template.yaml.")
    write_whole(BUILT_TEMPLATE, pinned)


def deploy(settings: Path, architecture: str, guided_for: str | None = None) -> int:
    # Overrides on the command line replace all the saved ones, so those are given again.
    overrides = f"{Answers.saved_in(settings).parameters} Architecture={architecture}"
    config = str(settings.resolve())
    options = ["--no-fail-on-empty-changeset", "--parameter-overrides", overrides]
    options += ["--guided"] if guided_for else []
    return sam("deploy", "--config-file", config, *options, first_answer=guided_for)


def deploy_guided(settings: Path, stack: str, architecture: str | None) -> int:
    """SAM saves the answers into a copy, so that none is lost if it is stopped as it writes."""
    draft = Path("samconfig._answers.local.toml")
    offered = settings.read_text(encoding="utf-8-sig") if settings.exists() else new_settings(stack)
    write_whole(draft, offered)
    try:
        build(built := architecture or Answers.saved_in(draft).architecture)
        status = deploy(draft, built, guided_for=stack)
    finally:
        if has_answers := draft.read_text() not in (offered, ""):
            Answers.saved_in(draft)  # which exits if it was cut short
            draft.replace(settings)
        draft.unlink(missing_ok=True)
    if not has_answers:
        return status
    which = "" if settings == FIRST_SETTINGS else f" STACK={stack}"
    print(f"Your answers are in {settings}. To deploy them again: make deploy{which}", flush=True)
    if (chosen := Answers.saved_in(settings).architecture) == built:
        return status
    print(f"The image was built for {built}, and was refused. Building it again.", flush=True)
    build(chosen)
    return deploy(settings, chosen)


def sam(*arguments: str, first_answer: str | None = None) -> int:
    if first_answer is None:
        return subprocess.run(["sam", *arguments], check=False).returncode
    with subprocess.Popen(["sam", *arguments], stdin=subprocess.PIPE, bufsize=0) as process:
        assert process.stdin
        typed = f"{first_answer}\n".encode()
        with suppress(BrokenPipeError), process.stdin:
            while typed and process.poll() is None:
                process.stdin.write(typed)
                while process.poll() is None and not select.select([0], [], [], 0.2)[0]:
                    pass
                typed = os.read(0, 4096) if process.poll() is None else b""
    return process.returncode


def write_whole(path: Path, text: str) -> None:
    unfinished = path.with_name(f".{path.name}.part")
    try:
        unfinished.write_text(text)
        unfinished.replace(path)
    except OSError as error:
        unfinished.unlink(missing_ok=True)
        sys.exit(f"{path} cannot be written: {error.strerror}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--guided", action="store_true")
    parser.add_argument("--stack")
    parser.add_argument("--architecture", choices=ARCHITECTURES)
    given = parser.parse_args()
    if not shutil.which("sam"):
        sys.exit("The SAM CLI is not on PATH. Install version 1.170 or newer.")
    usual = Answers.saved_in(
        FIRST_SETTINGS if FIRST_SETTINGS.exists() else Path("samconfig.toml")
    ).stack
    stack = given.stack or (ask_for_the_stack(usual) if given.guided else usual)
    if not re.fullmatch("[A-Za-z][A-Za-z0-9-]*", stack):
        sys.exit("A stack's name must be letters, digits and hyphens, and start with a letter.")
    settings = settings_of(stack)
    if given.guided:
        sys.exit(deploy_guided(settings, stack, given.architecture))
    if not settings.exists():
        which = f" STACK={given.stack}" if given.stack else ""
        sys.exit(f"There are no settings yet. Run: make deploy-guided{which}")
    build(architecture := given.architecture or Answers.saved_in(settings).architecture)
    sys.exit(deploy(settings, architecture))


if __name__ == "__main__":
    main()
