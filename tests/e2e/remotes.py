"""A project on a git host, as CI jobs see it: a bare repository, and a fresh clone for each job."""
import itertools
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from harness import Cli


def git(cli, *arguments):
    return subprocess.run(["git", *map(str, arguments)], cwd=cli.folder, env=cli.environment,
                          check=True, capture_output=True, text=True).stdout.strip()


def stored_answers(job):
    """What every release must say alike of the same history."""
    def pick(rows, *keys):
        return [[row.get(key) for key in keys] for row in rows]

    builds = job.json("builds")["builds"]
    return {
        "builds": pick(builds, "commit", "branch", "time", "status", "kernel_count", "tags"),
        "kernels": [sorted(pick(job.json("show", "--commit", build["commit"])["kernels"],
                                "name", "registers")) for build in builds],
        "regressions": sorted(pick(job.json("regressions", "--status", "all")["regressions"],
                                   "name", "status", "note"), key=str),
    }


class GitOverHttp(BaseHTTPRequestHandler):
    """Anyone may fetch. A push needs the header that a CI service's checkout configures, once."""

    def do_GET(self):
        path, _, query = self.path.partition("?")
        allowed = self.headers.get_all("Authorization") == [self.server.host.authorization]
        if "receive-pack" in self.path and not allowed:
            return self.send_error(403)
        variables = {"GIT_PROJECT_ROOT": str(self.server.host.folder), "GIT_HTTP_EXPORT_ALL": "1",
                     "REQUEST_METHOD": self.command, "PATH_INFO": path, "QUERY_STRING": query,
                     "CONTENT_TYPE": self.headers.get("Content-Type", ""), "REMOTE_USER": "job"}
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = subprocess.run(["git", "http-backend"], input=body, stdout=subprocess.PIPE,
                                env=self.server.host.environment | variables)
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + answer.stdout)

    do_POST = do_GET


class Host:
    def __init__(self, folder, environment):
        self.folder = folder
        self.environment = environment
        self.authorization = "Basic job"
        self.jobs = itertools.count()
        self.bare = Cli(folder / "kernels.git", environment)
        self.author = Cli(folder / "author", environment)
        self.bare.folder.mkdir()
        self.author.folder.mkdir()
        self.url = self.bare.folder.as_uri()
        git(self.bare, "init", "--bare", "--initial-branch=main")
        git(self.author, "init", "--initial-branch=main")

    def commit(self, subject, branch="main"):
        """Pushes a commit on top of the last one."""
        git(self.author, "commit", "--allow-empty", "--message", subject)
        git(self.author, "push", self.url, f"HEAD:refs/heads/{branch}")
        return git(self.author, "rev-parse", "HEAD")

    def job(self, branch="main", *flags, url=None, **variables):
        """The CLI in a new clone, with an empty home and no git identity."""
        home = self.folder / f"job-{next(self.jobs)}"
        home.mkdir()
        git(self.author, "clone", "--single-branch", "--branch", branch, *flags, url or self.url,
            home / "kernels")
        inherited = {name: value for name, value in self.environment.items()
                     if not name.startswith(("GIT_AUTHOR", "GIT_COMMITTER"))}
        return Cli(home / "kernels", inherited | {"HOME": str(home)} | variables)

    def on_push(self, script):
        hook = self.bare.folder / "hooks/pre-receive"
        hook.write_text(f"#!/bin/sh\n{script}\n")
        hook.chmod(0o755)

    def refuse_pushes(self):
        self.on_push("echo no write access; exit 1")

    @contextmanager
    def over_http(self):
        with HTTPServer(("127.0.0.1", 0), GitOverHttp) as server:
            server.host = self
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            try:
                yield f"http://127.0.0.1:{server.server_port}/kernels.git"
            finally:
                server.shutdown()

    def refs(self):
        return git(self.bare, "for-each-ref")
