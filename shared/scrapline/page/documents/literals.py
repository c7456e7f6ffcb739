"""The first object or array literal in a script, as a JSON value. It is parsed, never run.

chompjs is not used: it misread four of six scripts.
"""

import json
import re
from contextlib import suppress
from typing import Any

_TOKEN = re.compile(
    r"""(?:\s+|//[^\n]*|/\*.*?\*/)*+
    ( "(?:\\.|[^"\\\n])*+" | '(?:\\.|[^'\\\n])*+' | `(?:\\.|[^`\\])*+`
    | \.?\d[\w.]*(?:(?<=[eE])[+-]\d+)? | [\w$]+ | . )""",
    re.S | re.X,
)
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.S)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "0": "\0", "\n": ""}
_WORDS = {"true": True, "false": False, "!0": True, "!1": False}
# After anything else, a bracket opens a block or a subscript.
_BEFORE_A_VALUE = ("", "=", "(", ",", ":", "?", "|", "&", "return", "default")
_QUOTES, _OPENING, _CLOSING = "\"'`", ("{", "[", "("), ("}", "]", ")")
_MOST_TRIES = 20  # or a script of unclosed brackets would take quadratic time


def first_literal(script: str) -> Any:
    """None if there is none. An empty one, as in `x = x || {}`, is passed over."""
    previous, position, tries = "", 0, 0
    while tries < _MOST_TRIES and (token := _TOKEN.match(script, position)):
        position = token.end()
        if previous in _BEFORE_A_VALUE and (
            token[1] in "{[" or script.startswith("JSON.parse(", token.start(1))
        ):
            tries += 1
            with suppress(ValueError, RecursionError):
                if value := _literal_at(script, token.start(1)):
                    return value
        previous = token[1]
    return None


def _literal_at(script: str, position: int) -> Any:
    with suppress(ValueError):
        return json.JSONDecoder().raw_decode(script, position)[0]  # far faster
    return _Parser(script, position).value()


class _Parser:
    """Raises ValueError. What would have to be run, such as a call or a variable, is null."""

    def __init__(self, script: str, position: int) -> None:
        self._script, self._position = script, position

    def value(self) -> Any:
        if self._skip("{"):
            return self._object()
        if self._skip("["):
            return self._array()
        return _constant(self._expression())

    def _object(self) -> dict[str, Any]:
        members = {}
        while not self._skip("}"):
            name = self._take()
            if self._skip(":"):
                members[_unquoted(name) if name[0] in _QUOTES else name] = self.value()
            if self._peek() not in (",", "}"):
                self._expression()  # a method, or more to be done to the value
            self._skip(",")
        return members

    def _array(self) -> list[Any]:
        members = []
        while not self._skip("]"):
            members.append(self.value())
            if not self._skip(",") and self._peek() != "]":
                raise ValueError("not an array")
        return members

    def _expression(self) -> list[str]:
        tokens, depth = [], 0
        while depth or self._peek() not in (",", ";", "", *_CLOSING):
            tokens.append(token := self._take())
            depth += (token in _OPENING) - (token in _CLOSING)
        if self._peek() == ";" and tokens[:1] != ["JSON"]:
            raise ValueError("a block of statements")
        return tokens

    def _peek(self) -> str:
        token = _TOKEN.match(self._script, self._position)
        return token[1] if token else ""

    def _take(self) -> str:
        if not (token := _TOKEN.match(self._script, self._position)):
            raise ValueError("it never ends")
        self._position = token.end()
        return token[1]

    def _skip(self, wanted: str) -> bool:
        return self._peek() == wanted and bool(self._take())


def _constant(tokens: list[str]) -> Any:
    if tokens[:4] == ["JSON", ".", "parse", "("] and tokens[5:6] == [")"]:
        return json.loads(_unquoted(tokens[4]))
    if len(tokens) == 1 and tokens[0][0] in _QUOTES and not re.match(r"`.*\$\{", tokens[0], re.S):
        return _unquoted(tokens[0])
    text = "".join(tokens)
    with suppress(ValueError):
        return int(text, 0)
    if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", text):
        return float(text)
    return _WORDS.get(text)


def _unquoted(token: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code = escape[1] or escape[2] or escape[3]
        return chr(int(code, 16)) if code else _ESCAPED.get(escape[4], escape[4])

    text = _ESCAPE.sub(character, token[1:-1])
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins the pairs
