"""Our classes beside the server's own parser, on ClickHouse's query tests. None of them is run."""
import json
import re
import unittest

from harness import ADMIN, SHARED, Case, needs_shared
from local_server import needs_clickhouse, shared_server

READS = re.compile("SelectWithUnionQuery|Explain|DescribeQuery|Show|SHOW|Exists")
REMOVALS = re.compile("Drop|Truncate|Detach|Rename|Delete|Update")
BY_A_RULE = {"forbidden-function", "forbidden-statement", "system-table"}


@needs_shared
@needs_clickhouse
class Corpus(Case):
    def test_classes_agree_with_explain_ast(self):
        corpus = (SHARED / "corpora" / "clickhouse.jsonl").read_text(encoding="utf-8")
        checked = self.command("check", "--jsonl", "--dialect", "clickhouse", *ADMIN, stdin=corpus)
        statements = [json.loads(line)["sql"] for line in corpus.split("\n") if line]
        verdicts = [json.loads(line) for line in checked.stdout.split("\n") if line]
        self.assertEqual(len(verdicts), len(statements), checked.stderr)
        reads, refused = 0, []
        for sql, verdict in zip(statements, verdicts):
            if verdict["rule"] in BY_A_RULE:
                continue
            valid, tree = shared_server().post(f"EXPLAIN AST {sql}", default_format="TSVRaw")
            if not valid or not re.match("[A-Za-z]", tree):  # or its FORMAT hides the tree
                continue
            if READS.match(tree):
                reads += 1
                refused += [] if verdict["class"] == "read" else [sql]
            else:
                self.assertNotEqual(verdict["class"], "read", sql)
            if REMOVALS.match(tree) or re.search("AlterCommand (DROP|DELETE|UPDATE|MODIFY)", tree):
                self.assertTrue(verdict["class"] == "destructive" or READS.match(tree), sql)
        print(f"{reads - len(refused)} of {reads} reads are allowed")
        self.assertGreater(reads, 1500)
        self.assertLessEqual(len(refused), reads * 0.005, refused)


if __name__ == "__main__":
    unittest.main()
