"""PID 1 of the sandbox. It waits for its one child, and reaps no orphan."""

import subprocess
import sys

sys.exit(subprocess.run(sys.argv[1:]).returncode)
