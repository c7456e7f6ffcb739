"""Requests as a Function URL gives them to a function, and its answers as a browser gets them."""

import base64
import json
from dataclasses import dataclass
from urllib.parse import unquote, urlencode

from tests.deploy.stack import event

LARGEST_ANSWER = 6 * 2**20


@dataclass
class Answer:
    status: int
    headers: dict
    cookies: list
    body: bytes

    @property
    def text(self):
        return self.body.decode()


class Browser:
    def __init__(self, stack):
        self._stack, self.cookies = stack, {}

    def get(self, target):
        return self.send("GET", target)

    def post(self, target, **fields):
        return self.send("POST", target, urlencode(fields).encode())

    def send(self, method, target, body=b"", **headers):
        sent, (path, _, query) = event("dashboard"), target.partition("?")
        sent |= {"rawPath": path, "rawQueryString": query}
        sent["requestContext"]["http"] |= {"method": method, "path": unquote(path)}
        if method != "GET":
            sent["headers"]["origin"] = f"https://{sent['headers']['host']}"
            sent |= {"body": base64.b64encode(body).decode(), "isBase64Encoded": True}
        sent["headers"] |= headers
        if self.cookies:
            sent["cookies"] = list(self.cookies.values())
        answer = self._stack.invoke("DashboardFunction", sent)
        assert "errorType" not in answer, answer
        assert len(json.dumps(answer)) <= LARGEST_ANSWER
        for cookie in answer.get("cookies", ()):
            self.cookies[cookie.partition("=")[0]] = cookie.partition(";")[0]
        content = answer["body"]
        return Answer(
            answer["statusCode"],
            answer.get("headers", {}),
            answer.get("cookies", []),
            base64.b64decode(content) if answer["isBase64Encoded"] else content.encode(),
        )
