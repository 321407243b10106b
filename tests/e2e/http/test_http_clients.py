"""The official clients and the official conformance suite, over HTTP."""
import concurrent.futures
import json
import subprocess
import unittest

from harness import ADMIN
from protocol import CLIENTS, LEGACY, MODERN, check_confirmation, needs_clients
from web import WebCase

# The other scenarios call tools, prompts or resources that only the suite's own server has.
BOTH = ["tools-list", "resources-list", "prompts-list", "completion-complete",
        "dns-rebinding-protection", "server-sse-multiple-streams"]
SCENARIOS = {
    LEGACY: [*BOTH, "server-initialize", "server-session-lifecycle", "ping", "logging-set-level"],
    MODERN: [*BOTH, "server-stateless", "caching", "http-header-validation",
             "sep-2164-resource-not-found", "input-required-result-unsupported-methods"],
}


@needs_clients
class OfficialClients(WebCase):
    def test_they_approve_and_decline(self):
        self.listen(*ADMIN)
        check_confirmation(self, {"url": self.url, "token": "ada-token"}, self.path)

    def run_suite(self, revision):
        return subprocess.run(
            ["node", "--no-warnings", "--experimental-loader", "./old-node-loader.mjs",
             "node_modules/.bin/conformance", "server", "--url", self.url, "--suite", "all",
             "--spec-version", revision, "--output-dir", self.dir / revision],
            cwd=CLIENTS, capture_output=True, text=True, timeout=300)

    def test_conformance(self):
        self.listen("--no-auth", tokens=False)
        with concurrent.futures.ThreadPoolExecutor() as pool:
            runs = pool.map(self.run_suite, SCENARIOS)
        for (revision, scenarios), done in zip(SCENARIOS.items(), runs):
            results = self.dir / revision
            for scenario in scenarios:
                with self.subTest(revision=revision, scenario=scenario):
                    files = list(results.glob(f"server-{scenario}-2*/checks.json"))
                    self.assertEqual(len(files), 1, done.stderr[-500:])
                    checks = json.loads(files[0].read_text())
                    self.assertIn("SUCCESS", [check["status"] for check in checks])
                    self.assertEqual([check for check in checks if check["status"] == "FAILURE"
                                      and "diagnostic tool" not in check["errorMessage"]], [])


if __name__ == "__main__":
    unittest.main()
