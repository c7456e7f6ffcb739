"""Invoke a function's real handler in a process of its own: python -m tests.support.handler NAME"""

import json
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

ROOT = Path(__file__).parents[2]


def invoke(function, event):
    """Returns its answer, with its log lines under `log`."""
    command = [sys.executable, "-m", "tests.support.handler", function]
    done = subprocess.run(
        command, input=json.dumps(event), capture_output=True, text=True, cwd=ROOT, check=True
    )
    *log, answer = map(json.loads, done.stdout.splitlines())
    return answer | {"log": log}


if __name__ == "__main__":
    context = SimpleNamespace(
        function_name=sys.argv[1],
        memory_limit_in_mb=2048,
        invoked_function_arn="arn:aws:lambda:us-east-1:123456789012:function:test",
        aws_request_id="test",
        get_remaining_time_in_millis=lambda: 120_000,
    )
    handler = runpy.run_path(str(ROOT / "functions" / sys.argv[1] / "app.py"))["handler"]
    try:
        print(json.dumps(handler(json.load(sys.stdin), context)))
    except Exception as error:
        print(json.dumps({"errorType": type(error).__name__, "errorMessage": str(error)}))
