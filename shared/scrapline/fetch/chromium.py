"""Which browser to launch, and with what. Playwright is not imported here."""

import os
import shlex
import shutil
from pathlib import Path

from scrapline.domain.errors import ErrorCode, ScrapeError

_HEADLESS = ("chromium-headless-shell", "chrome-headless-shell")
_FULL = ("chromium", "chromium-browser", "google-chrome-stable", "google-chrome")
_ALWAYS = (
    "--disable-background-networking",
    "--disable-component-update",
    # These would go round the guard proxy.
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)
LAMBDA_FLAGS = "--single-process --no-zygote --disable-gpu"
# Everything else stays behind: on Lambda the environment holds the role's credentials.
_INHERITED = (
    *("PATH", "LANG", "LC_ALL", "TZ", "LD_LIBRARY_PATH", "FONTCONFIG_PATH"),
    *("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR"),
)


def find_chromium(*, headed: bool = False) -> str | None:
    """None leaves the choice to Playwright, which looks for its own download."""
    if named := os.environ.get("SCRAPLINE_CHROMIUM"):
        if found := shutil.which(Path(named).expanduser()):
            return found
        raise ScrapeError(
            ErrorCode.NO_BROWSER,
            f"SCRAPLINE_CHROMIUM is {named}, which is not a program. "
            "Correct it, or unset it and run `scrapline setup`.",
        )
    return next(filter(None, map(shutil.which, _FULL if headed else _HEADLESS + _FULL)), None)


def on_lambda() -> bool:
    return "AWS_LAMBDA_FUNCTION_NAME" in os.environ


def flags(*, with_fonts: bool) -> list[str]:
    usual = LAMBDA_FLAGS if on_lambda() else ""
    chosen = shlex.split(os.environ.get("SCRAPLINE_CHROMIUM_FLAGS") or usual)
    # Refusing each font is slower: the page is laid out while it waits, and again afterwards.
    fonts = [] if with_fonts else ["--disable-remote-fonts"]
    return [*_ALWAYS, *fonts, *chosen]


def environment(home: str) -> dict[str, str | float | bool]:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return {**inherited, "HOME": home, "TMPDIR": home}
