"""What `make deploy-guided` and `make deploy` run: `sam build`, then `sam deploy`.

It keeps each stack's answers, and sees that the image is built for the stack's architecture.
It uses only the standard library, so deploying needs no virtual environment.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tomllib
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


def settings_of(stack: str | None) -> Path:
    """The first stack's answers are in one file, and each other's in a file of its name."""
    if not stack or not FIRST_SETTINGS.exists() or Answers.saved_in(FIRST_SETTINGS).stack == stack:
        return FIRST_SETTINGS
    return Path(f"samconfig.{stack}.local.toml")


def new_settings(stack: str | None) -> str:
    """A named stack gets its own SecretPath, and so never another stack's database."""
    text = re.sub(r"(?m)^#.*\n", "", Path("samconfig.toml").read_text())
    if stack:
        text = re.sub(r"(?m)^stack_name = .*", f'stack_name = "{stack}"', text)
        section = "[default.deploy.parameters]\n"
        text = text.replace(section, f'{section}parameter_overrides = "SecretPath=/{stack}"\n')
    return text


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


def deploy(settings: Path, architecture: str, *options: str) -> int:
    # Overrides on the command line replace all the saved ones, so those are given again.
    overrides = f"{Answers.saved_in(settings).parameters} Architecture={architecture}"
    config = str(settings.resolve())
    options += ("--no-fail-on-empty-changeset", "--parameter-overrides", overrides)
    return sam("deploy", "--config-file", config, *options)


def deploy_guided(settings: Path, stack: str | None, architecture: str | None) -> int:
    """SAM asks, and saves into a copy, so that no answer is lost if it is stopped as it writes."""
    draft = Path("samconfig._answers.local.toml")
    offered = settings.read_text(encoding="utf-8-sig") if settings.exists() else new_settings(stack)
    write_whole(draft, offered)
    before = Answers.saved_in(draft)
    try:
        build(built := architecture or before.architecture)
        status = deploy(draft, built, "--guided")
    finally:
        if has_answers := draft.read_text() != offered:
            # An answer of another name is a second stack, and the first keeps its own answers.
            settings = settings_of(Answers.saved_in(draft).stack)
            draft.replace(settings)
        draft.unlink(missing_ok=True)
    if not has_answers:
        return status
    after = Answers.saved_in(settings)
    which = "" if settings == FIRST_SETTINGS else f" STACK={after.stack}"
    print(f"Your answers are in {settings}. To deploy them again: make deploy{which}", flush=True)
    if after.architecture == built:
        return status
    print(f"The image was built for {built}, and was refused. Building it again.", flush=True)
    build(after.architecture)
    return deploy(settings, after.architecture)


def sam(*arguments: str) -> int:
    return subprocess.run(["sam", *arguments], check=False).returncode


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
    if given.stack and not re.fullmatch("[A-Za-z][A-Za-z0-9-]*", given.stack):
        sys.exit("STACK must be letters, digits and hyphens, and start with a letter.")
    settings = settings_of(given.stack)
    if given.guided:
        sys.exit(deploy_guided(settings, given.stack, given.architecture))
    if not settings.exists():
        which = f" STACK={given.stack}" if given.stack else ""
        sys.exit(f"There are no settings yet. Run: make deploy-guided{which}")
    build(architecture := given.architecture or Answers.saved_in(settings).architecture)
    sys.exit(deploy(settings, architecture))


if __name__ == "__main__":
    main()
