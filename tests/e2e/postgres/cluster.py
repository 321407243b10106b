"""A throw-away PostgreSQL cluster on a loopback port, shared by the tests of one file."""
import atexit
import functools
import glob
import itertools
import json
import os
import pathlib
import shutil
import socket
import subprocess
import tempfile

import harness

PASSWORD = "pw-8c1f5e"


def program(name):
    """From $MOAT_POSTGRES_BIN, the newest of Debian's versions, or the path."""
    folders = sorted(glob.glob("/usr/lib/postgresql/*/bin"), key=lambda f: float(f.split("/")[4]))
    search = [os.environ.get("MOAT_POSTGRES_BIN", ""), *reversed(folders), os.environ["PATH"]]
    path = shutil.which(name, path=os.pathsep.join(filter(None, search)))
    if not path:
        raise FileNotFoundError(f"{name} is missing: run scripts/install-deps")
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Cluster:
    """`postgres` needs no password, and `app` needs PASSWORD."""

    def __init__(self):
        self.dir = pathlib.Path(tempfile.mkdtemp(prefix="sqlmoat-postgres-"))
        self.port = free_port()
        self.numbers = itertools.count()
        self.owner = {"user": "postgres", "group": "postgres"} if os.geteuid() == 0 else {}
        if self.owner:  # the server refuses to run as root
            shutil.chown(self.dir, **self.owner)
        atexit.register(self.remove)
        self.run("initdb", "--no-sync", "--auth=trust", "--username=postgres", "--encoding=UTF8",
                 "--locale=C")
        data = self.dir / "data"
        (data / "pg_hba.conf").write_text("host all app 127.0.0.1/32 scram-sha-256\n"
                                          "host all all 127.0.0.1/32 trust\n")
        with open(data / "postgresql.conf", "a") as settings:
            settings.write(f"port={self.port}\nlisten_addresses='127.0.0.1'\nfsync=off\n"
                           "unix_socket_directories=''\nshared_buffers=32MB\nautovacuum=off\n"
                           "shared_preload_libraries=pg_stat_statements\n")
        self.control("start")
        self.sql("postgres", f"CREATE ROLE app LOGIN PASSWORD '{PASSWORD}'")

    def run(self, name, *arguments, check=True):
        subprocess.run([program(name), "-D", self.dir / "data", *arguments], cwd=self.dir,
                       check=check, stdout=subprocess.DEVNULL, **self.owner)

    def control(self, action, mode="fast", check=True):
        self.run("pg_ctl", action, "-m", mode, "-l", self.dir / "log", check=check)

    def remove(self):
        self.control("stop", "immediate", check=False)
        shutil.rmtree(self.dir, ignore_errors=True)

    def url(self, database, user="postgres", port=None):
        return f"postgres://{user}@127.0.0.1:{port or self.port}/{database}"

    def psql(self, database):
        return [program("psql"), "-qAtX", "-v", "ON_ERROR_STOP=1", self.url(database)]

    def sql(self, database, script):
        done = subprocess.run(self.psql(database), input=script, capture_output=True, text=True,
                              env={"PGCLIENTENCODING": "UTF8"})
        assert done.returncode == 0, done.stderr
        return done.stdout

    def new_database(self, options=""):
        name = f"db{next(self.numbers)}"
        self.sql("postgres", f"CREATE DATABASE {name} {options}")
        return name


@functools.cache
def shared():
    cluster = Cluster()
    return cluster, cluster.new_database()


class Case(harness.Case):
    """Each test may fill the file's one database anew."""

    def load(self, script):
        """Empties the database, runs the script in it, and gives its URL."""
        self.cluster, self.name = shared()
        self.cluster.sql(self.name, r"""
            SELECT format('DROP SCHEMA %I CASCADE', nspname) FROM pg_namespace
            WHERE nspname !~ '^(pg_|information_schema$)' \gexec
            ALTER DATABASE :DBNAME RESET ALL; RESET ALL; CREATE SCHEMA public;
            """ + script)
        self.target = self.cluster.url(self.name)
        return self.target

    def outside(self, sql):
        """Runs a statement as another program would, and gives the rows of a SELECT."""
        if not sql.startswith("SELECT"):
            return self.cluster.sql(self.name, sql)
        lines = self.cluster.sql(self.name, f"SELECT to_json(r) FROM ({sql}) r").splitlines()
        return [list(json.loads(line).values()) for line in lines]

    def start(self, *options, **keywords):
        return self.serve(self.target, *options, **keywords)

    def hold(self, sql):
        """Runs a statement in a transaction that stays open until the test ends."""
        session = subprocess.Popen(self.cluster.psql(self.name), stdin=subprocess.PIPE,
                                   stdout=subprocess.PIPE, text=True, env={})
        self.addCleanup(session.communicate, "ROLLBACK;")
        session.stdin.write(f"BEGIN; {sql} \\g /dev/null\n\\echo held\n")
        session.stdin.flush()
        self.assertEqual(session.stdout.readline(), "held\n")
