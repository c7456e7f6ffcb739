"""Invoke a function's real handler in a process of its own. This file is also that process."""

import json
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

FUNCTIONS = Path(__file__).parents[2] / "functions"


def invoke(folder, event, python=(sys.executable,), env=None):
    """Returns the handler's answer, with its log lines under `log`."""
    command = [*python, "-P", __file__, FUNCTIONS / folder]
    done = subprocess.run(command, input=json.dumps(event), capture_output=True, text=True, env=env)
    assert done.returncode == 0, done.stderr
    *log, answer = map(json.loads, done.stdout.splitlines())
    return answer | {"log": log}


if __name__ == "__main__":
    context = SimpleNamespace(
        function_name="test",
        memory_limit_in_mb=2048,
        invoked_function_arn="arn:aws:lambda:us-east-1:123456789012:function:test",
        aws_request_id="test",
        get_remaining_time_in_millis=lambda: 120_000,
    )
    handler = runpy.run_path(f"{sys.argv[1]}/app.py")["handler"]
    try:
        print(json.dumps(handler(json.load(sys.stdin), context)))
    except Exception as error:
        print(json.dumps({"errorType": type(error).__name__, "errorMessage": str(error)}))
