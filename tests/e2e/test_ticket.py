"""--locals=NAME, --max-string and --redact. The rules of redaction, one by one, are in tests/unit/editor.c."""

import json
import re
import socket

import pytest

import web
from harness import PSTACK, SOURCE, dump, run, wait_until


@pytest.fixture
def ticket(system_python):
    with system_python.start("ticket.py", "--api-key", "planted-argument", "--max-tokens=512",
                             env={"TICKET_TOKEN": "planted-environment"}) as target:
        yield target.wait_until_blocked()


def variables(process):
    """Of the main thread, by function."""
    return {frame["function"]: frame["locals"] for frame in process["threads"][0]["frames"] if "locals" in frame}


def test_only_the_named_variables(ticket):
    options = "--locals=step,last,self.global_step", "--locals=self.config.lr,nobody,step,self.step"
    result = run(PSTACK, "--json", *options, ticket.pid)
    process = json.loads(result.stdout)
    assert variables(process) == {"train": {"step": "7", "self.global_step": "1200", "self.config.lr": "0.1"},
                                  "crowded": {"last": "'found'"}, "<module>": {"step": "99"}}
    assert [frame["arguments"] for frame in process["threads"][0]["frames"] if "locals" in frame] == [["step"], [], []]
    assert re.findall("no frame has a value for '(.*)'", result.stderr) == ["nobody", "self.step"]
    assert "last" not in variables(dump(ticket, "--locals"))["crowded"]
    # The two workers differ only in variables that are not wanted.
    assert "2 threads" in run(PSTACK, "--locals=step", ticket.pid).stdout
    assert "2 threads" not in run(PSTACK, "--locals", ticket.pid).stdout


def test_max_string(ticket):
    def texts(*options):
        return variables(dump(ticket, "--locals=texts,key", *options))
    assert texts()["train"]["texts"].startswith(f"['{'y' * 256}'... (2744 more), ")
    assert texts("--max-string", 3000)["train"]["texts"] == repr(["y" * 3000] * 3)
    for options in [], ["--redact"]:
        assert texts("--max-string=4", *options)["connect"]["key"] == "'user'... (2 more)"


@pytest.mark.parametrize("options, complaint", [
    (["--locals="], "--locals takes names"), (["--locals=a,,b"], "--locals takes names"),
    (["--locals=4121"], "'4121' is none"), (["--locals=a[0]"], "'a[0]' is none"), (["--locals=a."], "'a.' is none"),
    (["--locals=" + ",".join(f"v{number}" for number in range(65))], "at most 64 names"),
    *[(["--locals", "--max-string", text], "from 1 to 1000000") for text in ("0", "-1", "1000001", "4k", "")],
    (["--max-string=5"], "goes with --locals")])
def test_bad_usage(options, complaint):
    result = run(PSTACK, *options, check=False)
    assert result.returncode == 2 and complaint in result.stderr


def test_no_view_has_a_secret(ticket):
    everything = "--locals", "--tasks", "--source"
    secrets = set(re.findall(r"planted[-+]?\w*", run(PSTACK, *everything, ticket.pid).stdout))
    assert secrets >= {"planted1by2value", "planted+basic", *(
        f"planted-{place}" for place in "argument environment late dsn netloc task thread config 0".split())}
    commands = "threads\nbt all\nlocals\nlist\nup\nlist\ntasks\nrefresh\nlocals\nsample 1\n"
    shown = [run(PSTACK, "--redact", *options, ticket.pid, input=commands)
             for options in (everything, (*everything, "--json"), ["-i"], [], ["--locals", "--max-string=22"])]
    for result in shown:
        assert "plant" not in result.stdout + result.stderr and "--api-key" in result.stdout
    text, as_json, shell = (result.stdout for result in shown[:3])
    assert "2 threads" in run(PSTACK, "--locals=token", "--redact", ticket.pid).stdout
    assert "--api-key <redacted> --max-tokens=512" in text
    assert all('connect("host=db password=<redacted>", password="<redacted>")' in view for view in (text, shell))
    assert variables(json.loads(as_json))["connect"].items() >= {
        "dsn": "'host=db password=<redacted>'", "environment": "{b'TICKET_TOKEN': b'<redacted>'}",
        "request": r"b'GET /?key=7 HTTP/1.1\r\nAuthorization: <redacted>\r\nHost: shop\r\n\r\n'",
        "unnamed": "['<redacted>']", "key": "'user:7'", "num_tokens": "512", "author": "'Ann'"}.items()


def test_a_saved_dump_is_edited_as_a_live_one(ticket, tmp_path):
    saved = tmp_path / "full.json"
    saved.write_text(run(PSTACK, "--json", "--locals", "--tasks", "--source", ticket.pid).stdout)
    for options in (["--locals", "--redact"], ["--locals=key,dsn,request,texts,parts.scheme", "--max-string=9"],
                    ["--locals=self.config.secret,step,self.global_step,token", "--redact"]):
        later = json.loads(run(PSTACK, "--json", *options, "--from", saved).stdout)
        assert variables(later) == variables(dump(ticket, *options)) != {}
    assert variables(later)["train"] == {"step": "7", "self.config.secret": "'<redacted>'", "self.global_step": "1200"}
    commands = "bt all\n" + "up\nlist\nlocals\n" * 4 + "tasks\n"
    for options in ["--json"], ["--locals", "--tasks", "--source"], ["-i"]:
        shown = run(PSTACK, "--redact", *options, "--from", saved, input=commands).stdout
        assert "plant" not in shown and 'password=<redacted>' in shown and "u:<redacted>@shop" in shown
    result = run(PSTACK, "--locals=token,nobody", "--redact", "--from", saved, saved)
    assert "2 threads" in result.stdout and result.stderr.count("no frame has a value for 'nobody'") == 1


def test_a_dump_of_the_first_release():
    text = run(PSTACK, "--locals=self.slow_callback_duration,runner._state._name_", "--max-string=4", "--redact",
               "--from", SOURCE / "tests/released/0.1.0/dump.json").stdout
    assert set(re.findall(r"\S+ = .*", text)) == {"self.slow_callback_duration = 0.1",
                                                  "runner._state._name_ = 'INIT'... (7 more)"}


@pytest.mark.pythons("web")
@pytest.mark.needs("unshare")
def test_django_hangs_in_a_query(python, tmp_path, monkeypatch):
    monkeypatch.setenv("GUNICORN_CMD_ARGS", "--timeout=0 --graceful-timeout=0")

    def is_in_query():
        return "PQexec" in run(PSTACK, "--subprocesses", site.pid).stdout
    with web.django_site(python, tmp_path, workers=1) as site, \
            socket.create_connection(("127.0.0.1", site.port)) as client:
        client.sendall(b"GET /hang?user=author+7&api_key=planted-query HTTP/1.1\r\nHost: 127.0.0.1\r\n"
                       b"Authorization: Bearer planted0bearer\r\nCookie: theme=dark; sessionid=planted0session\r\n\r\n")
        wait_until(is_in_query, "the worker waits for the database")
        plain, text, as_json, only_sql = (run(PSTACK, "--subprocesses", *options, site.pid).stdout for options in (
            ["--locals"], ["--locals", "--redact", "--source"], ["--locals", "--redact", "--json", "--max-string=9999"],
            ["--locals=sql,params"]))
    assert all(f"planted{secret}" in plain for secret in ("-query", "0bearer", "0session", "-for-the-database"))
    assert "planted" not in text + as_json + only_sql and len(only_sql) < len(plain) / 4
    for view in text, only_sql:
        assert re.search(r"sql = 'SELECT .* FROM .* = %s ORDER BY \S+ ASC'\n +params = \('author 7',\)", view)
