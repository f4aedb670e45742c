"""Starts Phoenix, sends it the runs that are named, the first twice, and prints what it holds."""

import json
import subprocess
import sys
import time
from contextlib import suppress

import httpx2

client = httpx2.Client(base_url="http://127.0.0.1:6006", trust_env=False)


def held(project):
    spans = client.get(f"/v1/projects/{project}/spans").json()["data"]
    ids = {"span_ids": [span["context"]["span_id"] for span in spans]}
    annotations = client.get(f"/v1/projects/{project}/span_annotations", params=ids)
    return {"spans": spans, "annotations": annotations.json()["data"]}


with subprocess.Popen(["phoenix", "serve"], stdout=sys.stderr) as phoenix:
    try:
        while phoenix.poll() is None:
            with suppress(httpx2.TransportError):
                if client.get("/healthz").is_success:
                    break
            time.sleep(0.2)
        for run in [*sys.argv[1:], sys.argv[1]]:
            show = [sys.executable, "-m", "ragauge", "show", run, "--to=phoenix", "--project", run]
            subprocess.run(show, check=True, stdout=sys.stderr)
        print(json.dumps({run: held(run) for run in sys.argv[1:]}))
    finally:
        phoenix.kill()
