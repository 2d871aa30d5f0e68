#!/usr/bin/env bash
# Runs a job on any Spark master, and ships all that it needs. See docs/deployment.md.
#   ./spark-submit.sh POLICY --input FILE --store STORE [--job nightly] [--master URL] [--conf K=V]
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)

python=${MATCHLAKE_PYTHON:-$here/.venv/bin/python}
[[ -n ${MATCHLAKE_PYTHON:-} || -x $python ]] || make -C "$here" venv >&2
exec "$python" "$here/deploy/submit.py" "$@"
