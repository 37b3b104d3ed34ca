"""A project's daemon, and HTTP calls whose every answer is held to docs/openapi.json."""

import http.client
import json
import os
import re
import socket
from contextlib import closing, suppress
from pathlib import Path

import jsonschema
from harness import ROOT

API = json.loads((ROOT / "docs" / "openapi.json").read_text())


def check_against_api(method, target, status, content_type, body):
    operations = [item[method.lower()] for path, item in API["paths"].items()
                  if re.fullmatch(re.sub(r"\{\w+\}", ".+", path), target.split("?")[0]) and method.lower() in item]
    described = API["components"]["responses"]["Error"] if status >= 400 else operations[0]["responses"][str(status)]
    media = described["content"][content_type.split(";")[0]]
    if "schema" not in media:
        return body
    jsonschema.validate(json.loads(body), {**media["schema"], "components": API["components"]})
    return json.loads(body)


class Daemon:
    def __init__(self, project):
        self.project = project

    def start(self, *args):
        return self.use(self.project.pgoloop("daemon", "start", *args))

    def use(self, info):
        self.info = info
        self.url = self.info["url"]
        if self.url:
            self.token = self.project.env["PGOLOOP_TOKEN"] = Path(self.info["token_file"]).read_text().strip()
        return self

    def connect(self, local):
        if not local:
            return http.client.HTTPConnection(self.url.removeprefix("http://"), timeout=20)
        connection = http.client.HTTPConnection("localhost")
        connection.sock = socket.socket(socket.AF_UNIX)
        directory = os.open(Path(self.info["socket"]).parent, os.O_PATH)
        try:
            connection.sock.connect(f"/proc/self/fd/{directory}/socket")
        finally:
            os.close(directory)
        return connection

    def call(self, method, target, body=None, local=False, **headers):
        headers = {**({} if local else {"Authorization": f"Bearer {self.token}"}), **headers}
        with closing(self.connect(local)) as connection:
            connection.request(method, target, body, headers)
            response = connection.getresponse()
            return response.status, check_against_api(method, target, response.status, response.headers["Content-Type"], response.read())

    def state(self, job):
        return self.project.sql("SELECT state FROM jobs WHERE job = ?", job)[0][0]


def processes_of(project):
    """Those that work in the project, or were given its store."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "cwd").readlink().is_relative_to(project.root) or bytes(project.store) in (process / "cmdline").read_bytes():
                found.append(int(process.name))
    return found
