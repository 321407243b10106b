"""MCP on stdio, in both eras: methods, bad input, notices and confirmation."""
import importlib.util
import json
import unittest

from harness import ADMIN, READ_WRITE, Case, approve, needs_shared, outside
from protocol import (ENDLESS, FIVE_ROWS, LEGACY, MODERN, cancel, modern, rows_of, sql_call,
                      text_of, validator)

SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId"
DELETE = sql_call("DELETE FROM t WHERE id > 3", "execute")
MIB = 1024 * 1024


class Protocol(Case):
    def setUp(self):
        super().setUp()
        self.path = self.database(FIVE_ROWS)

    def open(self, *arguments, revision=LEGACY, capabilities=None):
        client = self.serve(self.path, *arguments, handshake=False)
        client.info = client.request("initialize", {
            "protocolVersion": revision, "capabilities": capabilities or {},
            "clientInfo": {"name": "test", "version": "1"}})["result"]
        return client

    def count(self):
        return outside(self.path, "SELECT count(*) FROM t")[0][0]


@needs_shared
@unittest.skipUnless(importlib.util.find_spec("jsonschema"), "python3-jsonschema is absent")
class Schemas(Protocol):
    def check_results(self, client, revision, wrap):
        uri = client.request("resources/list", wrap({}))["result"]["resources"][0]["uri"]
        for method, params, name in [
            ("tools/list", {}, "ListToolsResult"),
            ("tools/call", sql_call("SELECT 1"), "CallToolResult"),
            ("tools/call", sql_call("SELECT nope"), "CallToolResult"),
            ("resources/list", {}, "ListResourcesResult"),
            ("resources/templates/list", {}, "ListResourceTemplatesResult"),
            ("resources/read", {"uri": uri}, "ReadResourceResult"),
            ("prompts/list", {}, "ListPromptsResult"),
            ("completion/complete", {}, "CompleteResult"),
        ]:
            reply = client.request(method, wrap(params))
            validator(revision, "JSONRPCResultResponse").validate(reply)
            validator(revision, name).validate(reply["result"])
        validator(revision, "JSONRPCErrorResponse").validate(client.request("nope", wrap({})))
        client.request("tools/call", sql_call("CREATE TABLE u(a)", "execute"))
        client.request("tools/list")
        endless = client.start("tools/call", {**wrap(sql_call(ENDLESS)), "_meta": {
            **wrap({}).get("_meta", {}), "progressToken": 7}})
        while "notifications/progress" not in [each["method"] for each in client.notices]:
            client.notices.append(client.receive())
        cancel(client, endless)
        self.assertLessEqual({"notifications/tools/list_changed", "notifications/progress"},
                             {notice["method"] for notice in client.notices})
        for notice in client.notices:
            validator(revision, "ServerNotification").validate(notice)

    def test_legacy(self):
        client = self.open(*ADMIN, capabilities={"elicitation": {}})
        validator(LEGACY, "InitializeResult").validate(client.info)
        self.check_results(client, LEGACY, dict)
        client.start("tools/call", DELETE)
        validator(LEGACY, "ElicitRequest").validate(client.receive())

    def test_modern(self):
        client = self.serve(self.path, *ADMIN, handshake=False)
        validator(MODERN, "DiscoverResultResponse").validate(
            client.request("server/discover", modern()))
        client.start("subscriptions/listen", modern({"notifications": {"toolsListChanged": True}}))
        self.check_results(client, MODERN, modern)
        validator(MODERN, "InputRequiredResult").validate(
            client.request("tools/call", modern(DELETE, elicit=True))["result"])
        validator(MODERN, "UnsupportedProtocolVersionError").validate(
            client.request("tools/list", modern(revision="2099-01-01")))
        client.process.stdin.close()
        validator(MODERN, "SubscriptionsListenResultResponse").validate(client.receive())


class Methods(Protocol):
    def test_the_handshake_echoes_a_known_revision_or_offers_the_newest(self):
        for asked, given in [("2024-11-05",) * 2, ("2025-03-26",) * 2, ("2025-06-18",) * 2,
                             (MODERN, LEGACY), ("1999", LEGACY), (None, LEGACY)]:
            self.assertEqual(self.open(revision=asked).info["protocolVersion"], given)

    def test_the_era_is_told_for_each_request(self):
        client = self.serve(self.path, handshake=False)
        found = client.request("server/discover", modern())["result"]
        opened = client.request("initialize", {"protocolVersion": LEGACY})["result"]
        self.assertEqual(found["instructions"], opened["instructions"])
        self.assertEqual(client.request("ping")["result"], {})
        self.assertEqual(client.request("tools/list", modern())["result"]["resultType"], "complete")

    def test_errors(self):
        client = self.open()
        no_capabilities = {"_meta": {"io.modelcontextprotocol/protocolVersion": MODERN}}
        for method, params, code in [
            ("nope", {}, -32601), ("ping", modern(), -32601), ("server/discover", {}, -32602),
            ("tools/list", no_capabilities, -32602), ("tools/list", modern(revision="1"), -32022),
            ("tools/list", {"cursor": "x"}, -32602), ("resources/list", {"cursor": "x"}, -32602),
            ("tools/call", {}, -32602), ("tools/call", [1], -32602),
            ("tools/call", {"name": "nope"}, -32602), ("prompts/get", {"name": "nope"}, -32602),
            ("tools/call", {"name": "query", "arguments": "SELECT 1"}, -32602),
            ("resources/read", {}, -32602), ("resources/read", {"uri": "x://y"}, -32002),
            ("resources/read", modern({"uri": "x://y"}), -32602),
        ]:
            with self.subTest(method=method, params=params):
                self.assertEqual(client.request(method, params)["error"]["code"], code)

    def test_ids_come_back_exactly(self):
        client = self.open()
        for request_id in 0, -1, 9007199254740993, 10**30, "", "1", 'é"\n\0':
            client.send({"id": request_id, "method": "tools/call", "params": sql_call("SELECT 1")})
            self.assertEqual(client.receive()["id"], request_id)

    def test_batches_belong_to_one_revision(self):
        batch = json.dumps([
            {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": sql_call("SELECT 1")},
            {"jsonrpc": "2.0", "method": "notifications/initialized"},
            {"jsonrpc": "2.0", "id": 2, "method": "ping"}, 5]).encode() + b"\n"
        client = self.open(revision="2025-03-26")
        client.send_bytes(batch)
        self.assertCountEqual([reply["id"] for reply in client.receive()], [1, 2, None])
        client = self.open()
        client.send_bytes(batch)
        self.assertEqual(client.receive()["error"]["code"], -32600)

    def test_what_is_piped_in_is_answered_before_the_exit(self):
        requests = [{"id": 0, "method": "initialize", "params": {"protocolVersion": LEGACY}}]
        requests += [{"id": n, "method": "tools/call", "params": sql_call(f"SELECT {n}")}
                     for n in range(1, 3000)]
        lines = "\r\n\r\n".join(json.dumps({"jsonrpc": "2.0", **request}) for request in requests)
        done = self.command(self.path, stdin="\ufeff" + lines)
        first, *replies = map(json.loads, done.stdout.splitlines())
        self.assertEqual((done.returncode, first["id"]), (0, 0))
        self.assertEqual(sorted((reply["id"], rows_of(reply)) for reply in replies),
                         [(n, [[n]]) for n in range(1, 3000)])


class BadInput(Protocol):
    def test_it_gets_an_error_and_changes_nothing(self):
        client = self.open(*ADMIN)
        call = (b'{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"execute",'
                b'"arguments":{%s}}}')
        long = b'"method":"ping","params":{"id":3,"a":"%s"}' % (b"x" * 9 * MIB)
        for line, request_id, code in [
            (b"hello", None, -32700), (b'{"jsonrpc":"2.0","id":7,"method":', None, -32700),
            (b"\0\xff", None, -32700), (b"[" * 100000, None, -32700),
            (b"5", None, -32600), (b"[]", None, -32600), (b'{"id":7,"method":"ping"}', 7, -32600),
            (b'{"jsonrpc":"2.0","id":7}', 7, -32600),
            (b'{"jsonrpc":"2.0","id":null,"method":"ping"}', None, -32600),
            (b'{"jsonrpc":"2.0","id":{},"method":"ping"}', None, -32600),
            (b'{"jsonrpc":"2.0","id":"%s","method":"ping"}' % (b"x" * MIB), None, -32600),
            (call % b'"sql":"DELETE FROM t -- \xff"', 7, -32700),
            (call % b'"sql":"DELETE FROM t\0 WHERE 0"', 7, -32700),
            (call % b'"sql":"DELETE FROM t\\uZZZZ WHERE 0"', 7, -32700),
            (call % b'"sql":"DELETE FROM t","dry_run":false,"dry_run":true', 7, -32700),
            (call % b'"sql":"DELETE FROM t\\u0000 WHERE 0"', 7, None),
            (call % b'"sql":"DELETE FROM t","dryrun":true', 7, None),
            (call % b'"sql":["DELETE FROM t"]', 7, None),
            (b'{"jsonrpc":"2.0","id":"a",%s}' % long, "a", -32600),
            (b'{%s,"jsonrpc":"2.0","id":7}' % long, 7, -32600),
            (b"{%s}" % long, None, -32600),
        ]:
            with self.subTest(line[:120]):
                client.send_bytes(line + b"\n")
                reply = client.receive()
                self.assertEqual(reply["id"], request_id)
                self.assertTrue(reply["error"]["code"] == code if code
                                else reply["result"]["isError"], reply)
        self.assertEqual(client.rows("SELECT count(*) FROM t"), [[5]])

    def test_a_message_at_the_limit_is_taken(self):
        client = self.open()
        for extra, member in (0, "result"), (1, "error"):
            line = b'{"jsonrpc":"2.0","id":1,"method":"ping"}'.ljust(8 * MIB + extra)
            client.send_bytes(line + b"\n")
            self.assertIn(member, client.receive())

    def test_notifications_and_stray_responses_get_no_reply(self):
        client = self.open(*ADMIN)
        for message in [{"method": "nope"}, {"method": "tools/call", "params": DELETE},
                        {"method": "notifications/cancelled"}, {"id": 1, "result": approve(None)},
                        {"id": None, "error": {}}, {"id": "last", "method": "ping"}]:
            client.send(message)
        self.assertEqual(client.receive()["id"], "last")
        self.assertEqual((client.close(), self.count()), (0, 5))


class Notices(Protocol):
    def test_an_outside_change_is_noticed_without_a_call(self):
        client = self.open()
        client.tools()
        for table in "u", "v":
            outside(self.path, f"CREATE TABLE {table}(a)")
            self.assertEqual([client.receive()["method"] for _ in range(2)], [
                "notifications/tools/list_changed", "notifications/resources/list_changed"])
        outside(self.path, "INSERT INTO u VALUES (1)")
        self.assertIn("get_v", client.tools())
        self.assertEqual(client.notices, [])

    def test_a_change_is_noticed_among_busy_neighbours(self):
        client = self.open()
        client.tools()
        for table in "u", "v":
            for neighbour in range(3000):
                self.path.with_name(f"log{neighbour % 2}").write_text("line")
            outside(self.path, f"CREATE TABLE {table}(a)")
            self.assertEqual([client.receive()["method"] for _ in range(2)], [
                "notifications/tools/list_changed", "notifications/resources/list_changed"])

    def test_the_modern_era_gets_only_what_it_subscribed_to(self):
        client = self.serve(self.path, *READ_WRITE, handshake=False)

        def notices_of_a_change(table):
            client.request("tools/call", modern(sql_call(f"CREATE TABLE {table}(a)", "execute")))
            client.request("tools/list", modern())
            notices, client.notices = client.notices, []
            return [(each["method"], each["params"]["_meta"][SUBSCRIPTION]) for each in notices]

        client.request("tools/list", modern())
        self.assertEqual(notices_of_a_change("u"), [])
        listen = client.start("subscriptions/listen", modern({"notifications": {
            "toolsListChanged": True, "promptsListChanged": True}}))
        self.assertEqual(client.receive()["params"]["notifications"], {"toolsListChanged": True})
        self.assertEqual(notices_of_a_change("v"), [("notifications/tools/list_changed", listen)])
        cancel(client, listen)
        self.assertEqual(notices_of_a_change("w"), [])

    def test_progress_goes_to_those_who_ask(self):
        client = self.open("--workers", 2)
        requests = [client.start("tools/call", sql_call(ENDLESS, **more))
                    for more in ({}, {"_meta": {"progressToken": "p"}})]
        notice = client.receive()["params"]
        self.assertEqual((notice["progressToken"], notice["progress"]), ("p", 1))
        for request in requests:
            cancel(client, request)


class LegacyConfirmation(Protocol):
    def ask(self):
        client = self.open(*ADMIN, "--workers", 1, capabilities={"elicitation": {}})
        return client, client.start("tools/call", DELETE), client.receive()["id"]

    def test_only_approve_true_runs_it(self):
        client = self.open(*ADMIN, capabilities={"elicitation": {}})
        for response in [{"error": {"code": -32601, "message": "no"}}, {"result": {}},
                         {"result": {"action": "accept"}},
                         {"result": {"action": "cancel", "content": {"approve": True}}},
                         *({"result": {"action": "accept", "content": {"approve": value}}}
                           for value in (False, "true", 1, None))]:
            call = client.start("tools/call", DELETE)
            client.send({"id": client.receive()["id"], **response})
            self.assertRefused(text_of(client.wait(call)), "approval")
        self.assertEqual(self.count(), 5)

    def test_waiting_holds_no_worker_and_no_lock(self):
        client, call, question = self.ask()
        outside(self.path, "UPDATE t SET name = 'z' WHERE id = 1")
        client.ok("execute", sql="UPDATE t SET name = 'y' WHERE id = 2")
        client.send({"id": question, "result": approve(None)})
        self.assertTrue(json.loads(text_of(client.wait(call)))["committed"])
        self.assertEqual(self.count(), 3)

    def test_an_approval_is_for_the_effects_that_were_shown(self):
        client, call, question = self.ask()
        outside(self.path, "INSERT INTO t VALUES (6, 'f')")
        client.send({"id": question, "result": approve(None)})
        self.assertRefused(text_of(client.wait(call)), "approval")
        self.assertEqual(self.count(), 6)

    def test_cancelling_the_call_withdraws_the_question(self):
        client, call, question = self.ask()
        cancel(client, call)
        client.send({"id": question, "result": approve(None)})
        self.assertEqual(client.receive()["params"], {"requestId": question})
        client.process.stdin.close()
        self.assertEqual((client.process.stdout.read(), self.count()), (b"", 5))

    def test_the_end_of_input_declines(self):
        client, call, _ = self.ask()
        client.process.stdin.close()
        self.assertRefused(text_of(client.wait(call)), "approval")
        self.assertEqual((client.close(), self.count()), (0, 5))

    def test_who_is_not_asked(self):
        for row, (flags, elicitation) in enumerate([((), None), ((), {"url": {}}),
                                                    (("--confirm", "off"), {})], 1):
            client = self.open(*ADMIN, *flags, capabilities={"elicitation": elicitation})
            client.ok("execute", sql=f"DELETE FROM t WHERE id = {row}")
        self.assertEqual(self.count(), 2)


class ModernConfirmation(Protocol):
    def setUp(self):
        super().setUp()
        self.client = self.serve(self.path, *ADMIN, handshake=False)
        asked = self.call(DELETE)["result"]
        (key,) = asked["inputRequests"]
        self.approval = {"requestState": asked["requestState"],
                         "inputResponses": {key: approve(None)}}

    def call(self, params):
        return self.client.request("tools/call", modern(params, elicit=True))

    def test_an_approval_works_once(self):
        self.assertTrue(json.loads(text_of(self.call({**DELETE, **self.approval})))["committed"])
        outside(self.path, "INSERT INTO t VALUES (4, 'd'), (5, 'e')")
        self.assertRefused(text_of(self.call({**DELETE, **self.approval})), "approval")
        self.assertEqual(self.count(), 5)

    def test_declining_uses_it_up(self):
        declined = dict.fromkeys(self.approval["inputResponses"], {"action": "decline"})
        for more in {"inputResponses": declined}, {}:
            self.assertRefused(text_of(self.call({**DELETE, **self.approval, **more})), "approval")
        self.assertEqual(self.count(), 5)

    def test_it_holds_for_that_call_alone(self):
        for change in [{"arguments": {"sql": "DELETE FROM t"}}, {"name": "execute_batch"},
                       {"requestState": "0" * 48}, {"requestState": 1}]:
            reply = self.call({**DELETE, **self.approval, **change})
            self.assertRefused(text_of(reply), "approval")
        self.assertEqual(self.count(), 5)

    def test_half_of_an_approval_gets_the_question_again(self):
        for key, value in self.approval.items():
            reply = self.call({**DELETE, key: value})
            self.assertEqual(reply["result"]["resultType"], "input_required")
        self.assertEqual(self.count(), 5)


if __name__ == "__main__":
    unittest.main()
