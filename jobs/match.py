"""`matchlake run` as a script, for spark-submit. It takes the same arguments."""

import sys

from matching.cli.app import main

if __name__ == "__main__":
    main(["run", *sys.argv[1:]])
