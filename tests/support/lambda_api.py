"""Lambda's Invoke API on loopback, with events that really are asynchronous."""

import json
import threading

from tests.support.site import Reply, Site


class InvokeEndpoint:
    """`functions` maps each name to a function from an event to its answer."""

    def __init__(self, functions):
        self.site, self.functions = Site(), functions
        self.url = self.site.url
        self.copies = 1  # how many times each asynchronous event is delivered
        self.refusal = None  # a status and an error type
        self.answers, self._threads = [], []
        for name in functions:
            self.site[f"/2015-03-31/functions/{name}/invocations"] = self._invoke
            self.site[f"/2015-03-31/functions/{name}"] = {"Configuration": {"State": "Active"}}
        self.limit_concurrency(10)  # as on a new account

    def limit_concurrency(self, most):
        limits = {"ConcurrentExecutions": most, "UnreservedConcurrentExecutions": most}
        for path in ("/2016-08-19/account-settings", "/2016-08-19/account-settings/"):
            self.site[path] = {"AccountLimit": limits}

    def wait(self):
        while self._threads:
            self._threads.pop().join()

    def close(self):
        self.wait()
        self.site.close()

    def _invoke(self, request):
        function, event = self.functions[request.path.split("/")[3]], json.loads(request.body)
        if self.refusal:
            return Reply(
                {"message": "Not now."}, self.refusal[0], {"x-amzn-ErrorType": self.refusal[1]}
            )
        if request.headers["X-Amz-Invocation-Type"] != "Event":
            answer = function(event)
            return Reply(
                answer, 200, {"X-Amz-Function-Error": "Unhandled"} if "errorType" in answer else {}
            )
        for _ in range(self.copies):
            # Started before it is listed, since one function may invoke another during a wait.
            thread = threading.Thread(target=lambda: self.answers.append(function(event)))
            thread.start()
            self._threads.append(thread)
        return Reply("", 202)
