import json
import subprocess
import sys
from pathlib import Path

import pytest

ROWS = [{"id": n, "retrieved_ids": ["x", "y"], "relevant_ids": [g]} for n, g in enumerate("xy")]
HARBOUR = {
    "question": "How deep is the harbour?",
    "contexts": ["The harbour is 12 metres deep."],
    "answer": "The harbour is 12 metres deep. It freezes over every winter.",
}
# Ends the process at the first attempt to reach anything, and reports whether a model was loaded.
WATCHED = """
import atexit, os, sys
REACHING = ("socket.connect", "socket.getaddrinfo", "socket.sendto")
sys.addaudithook(lambda event, _: event in REACHING and os._exit(99))
atexit.register(lambda: print("onnxruntime" in sys.modules, file=sys.stderr))
from ragauge.cli.main import main
main()
"""


def test_json_is_one_document_in_the_promised_shape(cli, write_jsonl):
    done = cli("eval", write_jsonl(ROWS), "-m", "mrr", "--json", "--out", "out/results.jsonl")
    document = json.loads(done.stdout)
    assert (done.returncode, document["rows"], document["gate"]) == (0, 2, None)
    assert list(document["metrics"]["mrr"]) == [
        "mean",
        "low",
        "high",
        "scored",
        "skipped",
        "failed",
    ]
    assert document["usage"] == {"requests": 0, "input_tokens": 0, "output_tokens": 0, "cost": 0}
    assert json.loads(cli("show", "rows", "--json").stdout) == document
    assert document["run"] in cli("runs").stdout
    second = json.loads(Path("out/results.jsonl").read_text().splitlines()[1])
    assert (second["scores"]["mrr"]["value"], second["run"]["format"]) == (0.5, 1)


@pytest.mark.parametrize(
    ("flags", "status", "said"),
    [
        (["--require", "mrr>=0.9"], 1, "mrr"),
        (["-m", "correct"], 2, "needs answer and reference"),
        (["--out", "results.docx"], 2, "extension"),
        (["--out", "rows.jsonl"], 2, "overwrite the data"),
        (["-m", "os:getcwd"], 3, "TypeError"),
    ],
)
def test_exit_statuses(cli, write_jsonl, flags, status, said):
    done = cli("eval", write_jsonl(ROWS), *flags)
    assert done.returncode == status
    assert said in done.stdout + done.stderr
    assert "Traceback" not in done.stderr


def test_flags_beat_the_config(cli, write_jsonl):
    Path("ragauge.toml").write_text('metrics = ["map"]\n[eval]\nrequire = "map>=0.9"')
    assert cli("eval", write_jsonl(ROWS)).returncode == 1
    assert cli("eval", "rows.jsonl", "--require", "map>=0.5").returncode == 0


def test_a_misspelt_gate_in_the_config_is_not_ignored(cli, write_jsonl):
    Path("ragauge.toml").write_text('[eval]\nrequires = "map>=0.9"')
    done = cli("eval", write_jsonl(ROWS))
    assert (done.returncode, 'Did you mean "require"' in done.stderr) == (2, True)


def test_a_run_opens_no_connection_and_a_second_one_loads_no_model(cli, write_jsonl, monkeypatch):
    path = write_jsonl([HARBOUR])
    assert cli("eval", path).returncode == 0  # downloads the models if need be
    monkeypatch.setenv("RAGAUGE_STORE", "fresh")
    monkeypatch.setenv("OPENAI_API_KEY", "not-to-be-used")
    command = [sys.executable, "-c", WATCHED, "eval", path, "--json"]
    for loads_a_model in ("True", "False"):
        done = subprocess.run(command, capture_output=True, text=True)
        assert (done.returncode, done.stderr.split()[-1]) == (0, loads_a_model)
        assert json.loads(done.stdout)["metrics"]["faithfulness"]["mean"] == 0.5


def test_importing_the_package_loads_nothing_else():
    code = "import sys; old = set(sys.modules); import ragauge; print(*set(sys.modules) - old)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name.partition(".")[0] for name in loaded} - sys.stdlib_module_names == {"ragauge"}


def test_the_shell_completes_commands_and_flags(cli, monkeypatch):
    def complete(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(len(line.split()) - 1)}
        for name, value in {**words, "_RAGAUGE_COMPLETE": "bash_complete"}.items():
            monkeypatch.setenv(name, value)
        return cli().stdout.split()

    assert complete("ragauge cal") == ["plain,calibrate"]
    assert complete("ragauge eval --req") == ["plain,--require"]
