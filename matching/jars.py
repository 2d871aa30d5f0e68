"""`python -m matching.jars` fetches the JARs that a local Spark needs, and lists them."""

import sys

import pyspark

from matching.engine.jars import jar_paths
from matching.errors import MatchlakeError

if __name__ == "__main__":
    try:
        print(*jar_paths(pyspark.__version__), sep="\n")
    except MatchlakeError as refusal:
        print(refusal, file=sys.stderr)
        sys.exit(refusal.exit_status)
