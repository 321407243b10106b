"""The ways to get sqlmoat, each used from outside the checkout."""
import hashlib
import json
import os
import pathlib
import subprocess
import unittest
import zipfile

from harness import SANITIZED, SOURCE, SQLMOAT, Case, Client

BUILD = pathlib.Path(SQLMOAT).parent


@unittest.skipIf(SANITIZED, "a build with sanitizers is never shipped")
class Install(Case):
    def run_ok(self, *command, env=None, cwd=None):
        done = subprocess.run(list(map(str, command)), env={**self.env, **(env or {})},
                              cwd=cwd or self.dir, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def assert_serves_the_demo(self, program, env=None):
        with open(self.stderr_path, "ab") as stderr:
            client = Client([str(program), "--demo"], {**self.env, **(env or {})}, stderr)
        self.addCleanup(client.close)
        self.assertGreater(client.rows("SELECT count(*) FROM orders")[0][0], 0)
        self.assertRefused(client.fails("query", sql="DELETE FROM orders"), "mode")

    def test_the_example_builds_against_the_installed_library(self):
        prefix = self.dir / "prefix"
        self.run_ok("cmake", "--install", BUILD, "--prefix", prefix)
        self.assertIn("max\\-rows", (prefix / "share/man/man1/sqlmoat.1").read_text())
        libraries = next(prefix.rglob("libsqlmoat.so")).parent
        env = {"PKG_CONFIG_PATH": str(libraries / "pkgconfig"), "LD_LIBRARY_PATH": str(libraries)}
        flags = self.run_ok("pkg-config", "--cflags", "--libs", "sqlmoat", "sqlite3", env=env)
        self.run_ok("cc", "-std=c11", "-Wall", "-Werror", SOURCE / "examples/guard.c",
                    *flags.split(), "-o", "guard")
        output = self.run_ok("./guard", "SELECT name FROM users", "SELECT * FROM users",
                             "DELETE FROM users", env=env)
        self.assertEqual([line.split(":")[0] for line in output.splitlines()],
                         ["row", "refused (hidden)", "refused (mode)"])
        exported = self.run_ok("nm", "-D", "--defined-only", libraries / "libsqlmoat.so")
        self.assertTrue(all(" sqlmoat_" in line for line in exported.splitlines()), exported)

    def test_the_debian_package(self):
        self.run_ok("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.dir)
        package = next(self.dir.glob("sqlmoat_*.deb"))
        depends = self.run_ok("dpkg-deb", "--field", package, "Depends")
        for library in ["libsqlite3-0", "libcjson1", "libglib2.0-0"]:
            self.assertIn(library, depends)
        self.run_ok("dpkg-checkbuilddeps", "-d", depends.strip(), "/dev/null")
        self.run_ok("dpkg-deb", "--extract", package, "root")
        self.assert_serves_the_demo(self.dir / "root/usr/bin/sqlmoat")

    def test_the_bundle(self):
        bundle = pathlib.Path(self.run_ok(SOURCE / "scripts/bundle", BUILD).strip())
        with zipfile.ZipFile(bundle) as archive:
            manifest = json.loads(archive.read("manifest.json"))
            program = archive.extract(manifest["server"]["entry_point"], self.dir)
            archive.extractall(self.dir)
        os.chmod(program, 0o755)
        self.assert_serves_the_demo(program, {"LD_LIBRARY_PATH": str(self.dir / "server/lib")})
        package = json.loads((BUILD / "server.json").read_text())["packages"][0]
        self.assertEqual(package["fileSha256"], hashlib.sha256(bundle.read_bytes()).hexdigest())
        self.assertTrue(package["identifier"].endswith(bundle.name))

    @unittest.skipUnless((SOURCE / ".git").exists(), "this is not a git checkout")
    def test_a_clone_builds_with_sqlite_alone_and_serves(self):
        self.run_ok("git", "clone", "--quiet", SOURCE.as_uri(), "clone")
        self.run_ok("cmake", "-S", "clone", "-B", "clone/build", "-DCMAKE_BUILD_TYPE=None",
                    "-DSQLMOAT_POSTGRES=OFF", "-DSQLMOAT_CLICKHOUSE=OFF", "-DSQLMOAT_HTTP=OFF",
                    "-DSQLMOAT_WERROR=ON")
        self.assert_serves_the_demo(self.dir / "clone/scripts/run")
        done = subprocess.run([self.dir / "clone/build/sqlmoat", "check", "SELECT 1", "--dialect",
                               "postgres"], capture_output=True, text=True)
        self.assertEqual(done.returncode, 2)
        self.assertIn("leaves that engine out", done.stderr)


if __name__ == "__main__":
    unittest.main()
