"""Real servers for the tests of the report, and clients that keep them busy."""

import contextlib
import http.client
import os
import signal
import socket
import subprocess
import threading
import types

from harness import NOBODY, TARGETS, TIMEOUT, prepare_child, run, wait_until


def get(port, path):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=TIMEOUT)) as connection:
        connection.request("GET", path)
        assert connection.getresponse().status == 200


@contextlib.contextmanager
def clients(port, *paths):
    """One for each path, which asks again and again. Each has had an answer when the block begins."""
    is_over = threading.Event()

    def ask(path):
        while not is_over.is_set():
            get(port, path)
    for path in paths:
        get(port, path)
    threads = [threading.Thread(target=ask, args=[path]) for path in paths]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        is_over.set()
        for thread in threads:
            thread.join()


@contextlib.contextmanager
def serving(*command, **options):
    """Both PostgreSQL and gunicorn end their children on SIGQUIT."""
    with subprocess.Popen([str(word) for word in command], preexec_fn=prepare_child, **options) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGQUIT)


@contextlib.contextmanager
def postgresql(programs, directory):
    """Gives its port. It refuses to run as root, so for root it gets a user namespace in which it is not."""
    as_user = ["unshare", f"--map-user={NOBODY}", f"--map-group={NOBODY}"] * (os.geteuid() == 0)
    run(*as_user, programs / "initdb", "--no-sync", "--auth=trust", "--username=library", "--locale=C", directory)
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    with serving(*as_user, programs / "postgres", "-D", directory, "-h", "127.0.0.1", "-p", port, "-k", "", "-F"):
        wait_until(lambda: run(programs / "pg_isready", "-h", "127.0.0.1", "-p", port, "-U", "library", "-d",
                               "postgres", check=False).returncode == 0, "the database is ready")
        yield port


@contextlib.contextmanager
def gunicorn(python, application, workers, directory, **env):
    env = {**os.environ, "PYTHONPATH": str(TARGETS), "PYTHONDONTWRITEBYTECODE": "1", "HOME": str(directory), **env}
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with serving(python.path.parent / "gunicorn", "--preload", f"--workers={workers}", f"--timeout={TIMEOUT}",
                     f"--bind=fd://{listener.fileno()}", application, pass_fds=[listener.fileno()], env=env,
                     cwd=directory) as master:
            with open(f"/proc/{master.pid}/task/{master.pid}/children") as children:
                wait_until(lambda: children.seek(0) or len(children.read().split()) == workers, "the workers are there")
            yield types.SimpleNamespace(pid=master.pid, port=listener.getsockname()[1])


@contextlib.contextmanager
def django_site(python, directory, workers):
    with postgresql(python.path.parent, directory / "database") as database:
        with gunicorn(python, "library_site.wsgi", workers, directory, DATABASE_PORT=str(database)) as site:
            get(site.port, "/fill")
            site.database = database
            yield site
