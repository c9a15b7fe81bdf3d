"""Run one job: python -m kithlab.stages FOLDER JOB PATHS THREADS."""

import os
import sys

from kithlab.stages import warm

warm.prepare_process()
if address := os.environ.get(warm.ADDRESS):
    sys.exit(warm.hand_over(address, sys.argv[1:]))
warm.run_and_exit(sys.argv[1:])
