"""A portal with a form, and an API with tokens. Both count the logins that they are sent."""

import json
import secrets
from urllib.parse import parse_qs

from tests.support.site import Reply, redirect

FORM = """<form method=post action=/enter><input id=user name=user>
<input id=password name=password type=password><button>Go</button></form>"""
IN_BROWSER = """url: SITE/account
login:
  url: SITE/login
  steps: [{fill: {"#user": me, "#password": "${secret:PASSWORD}"}}, {click: button}]
"""
BY_TOKEN = """url: SITE/api
login:
  url: SITE/token
  body: {client_secret: "${secret:PASSWORD}"}
  fields: {token: $.access_token}
headers: {Authorization: "Bearer ${login:token}"}
items: $.results[*]
pages: {param: offset, step: 2}
"""


class Portal:
    def __init__(self, site):
        self.password, self.sessions, self.issued, self.attempts = "hunter2", set(), [], 0
        self.stranger = redirect("/login")  # what the account page gives without a session
        site["/login"], site["/enter"], site["/account"] = FORM, self._enter, self._account
        site["/token"], site["/api"] = self._token, self._api

    def _new_session(self, password):
        self.attempts += 1
        if password != self.password:
            return None
        self.issued.append(session := f"s1{secrets.token_hex(12)}")
        self.sessions.add(session)
        return session

    def _enter(self, request):
        if session := self._new_session(parse_qs(request.body.decode())["password"][0]):
            return Reply("<p>Welcome", 200, {"Set-Cookie": f"session={session}; HttpOnly"})
        return f"<p>Wrong.</p>{FORM}"

    def _account(self, request):
        session = request.headers.get("Cookie", "").removeprefix("session=")
        return (
            f"<b>240</b><a href='/out?{session}'>Out</a>"
            if session in self.sessions
            else self.stranger
        )

    def _token(self, request):
        token = self._new_session(json.loads(request.body)["client_secret"])
        return {"access_token": token} if token else Reply({"error": "invalid_client"}, 401)

    def _api(self, request):
        if (token := request.headers["Authorization"].removeprefix("Bearer ")) not in self.sessions:
            return Reply({"error": "expired"}, 401)
        return {"results": list(range(5))[int(request.query.get("offset", 0)) :][:2], "for": token}
