"""The floor under every run: Matchlake's own session, writing one row to one Delta table."""

import sys

from matching.engine.session import spark_session

if __name__ == "__main__":
    spark_session().range(1).write.format("delta").save(sys.argv[1])
