/* MCP sessions of both eras, on the scratch database. */
#include "support/generator.h"

/* clang-format off */
const moat_fuzz_rule moat_fuzz_mcp_rules[] = {
    {"session",
     "«message»\n«handshake»«»«message»«»«message»\n«message»«»«session»\n«handshake»«»«session»\n"},
    {"handshake",
     "{\"jsonrpc\":\"2.0\",\"id\":0,\"method\":\"initialize\","
     "\"params\":{\"protocolVersion\":«revision»,\"capabilities\":«capabilities»}}\n"},
    {"revision", "\"2025-11-25\"\n\"2025-06-18\"\n\"2025-03-26\"\n\"2024-11-05\"\n«json»\n"},
    {"capabilities", "{}\n{\"elicitation\":{}}\n«json»\n"},
    {"message",
     "«request»\n«request»\n«request»\n«request»\n«request»\n«request»\n[«request»,«message»]\n"
     "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/cancelled\","
     "\"params\":{\"requestId\":«id»}}\n"
     "{\"jsonrpc\":\"2.0\",\"id\":«id»,\"result\":{\"action\":\"accept\","
     "\"content\":{\"approve\":«json»}}}\n«json»\n"},
    {"id", "1\n2\n\"a\"\n9007199254740993\n«json»\n"},
    {"request",
     "{\"jsonrpc\":\"2.0\",\"id\":«id»,\"method\":\"tools/call\","
     "\"params\":{«meta»\"name\":«tool»}}\n"
     "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\","
     "\"params\":{«meta»\"name\":«tool»}}\n"
     "{\"jsonrpc\":\"2.0\",\"id\":«id»,\"method\":«method»,\"params\":{«meta»«parameter»}}\n"},
    {"meta",
     "\"_meta\":{«modern»},\n\"_meta\":{«modern»,\"progressToken\":«id»},\n\n\n\"_meta\":«json»,\n"},
    {"modern",
     "\"io.modelcontextprotocol/protocolVersion\":\"2026-07-28\","
     "\"io.modelcontextprotocol/clientCapabilities\":«capabilities»\n"},
    {"method",
     "\"tools/list\"\n\"ping\"\n\"server/discover\"\n\"resources/list\"\n"
     "\"resources/templates/list\"\n\"resources/read\"\n\"subscriptions/listen\"\n\"tools/call\"\n"
     "«json»\n"},
    {"parameter",
     "\"x\":1\n\"cursor\":«json»\n\"uri\":«json»\n\"notifications\":{\"toolsListChanged\":true}\n"
     "\"requestState\":«json»,\"name\":\"execute\"\n"},
    {"tool",
     "\"query\",\"arguments\":{\"sql\":«\"statement»«more»}\n"
     "\"execute\",\"arguments\":{\"sql\":«\"statement»«more»}\n"
     "\"execute_batch\",\"arguments\":{\"statements\":[{\"sql\":«\"change»},"
     "{\"sql\":«\"statement»«more»}]}\n\"get_«object»\",\"arguments\":{«selection»«more»}\n"
     "\"get_t\",\"arguments\":{«selection»«more»}\n"
     "\"create_«object»\",\"arguments\":{\"data\":«row»«more»}\n"
     "\"update_«object»\",\"arguments\":{\"row_id\":«json»,\"data\":«row»«more»}\n"
     "\"delete_«object»\",\"arguments\":{\"row_id\":«json»«more»}\n"
     "\"insert_row\",\"arguments\":{\"table\":«\"object»,\"values\":«row»}\n"
     "«table tool»,\"arguments\":{\"table\":«\"object»«more»}\n"
     "\"search_schema\",\"arguments\":{\"text\":«\"column»}\n"
     "\"search_schema\",\"arguments\":{\"tables\":[«\"object»,«\"object»]}\n"
     "\"undo\",\"arguments\":{\"undo_id\":«json»}\n«plain tool»\n"
     "«plain tool»,\"arguments\":«json»\n"},
    {"table tool", "\"describe_table\"\n\"show_create_table\"\n\"table_stats\"\n"},
    {"plain tool",
     "\"list_tables\"\n\"list_databases\"\n\"server_metrics\"\n\"running_queries\"\n\"query\"\n"
     "«json»\n"},
    {"selection",
     "\"limit\":«json»\n\"filters\":«row»\n\"columns\":[«\"column»]\n\"order_by\":«\"column»\n"
     "\"order_by\":«json»\n"
     "\"where\":[{\"column\":«\"column»,\"op\":«\"operator»,\"value\":«json»}]\n"},
    {"row",
     "{\"a\":«json»}\n{«\"column»:«json»}\n{\"id\":«json»,«\"column»:«json»}\n«\"row»\n«json»\n"},
    {"more",
     "\n\n\n\n\n,\"params\":[«json»]\n,\"offset\":«json»\n,\"dry_run\":«json»\n"
     ",\"database\":«json»\n,«\"column»:«json»\n"},
    {"json",
     "1\n2\n\"a1\"\n\"main\"\ntrue\nfalse\nnull\n-1\n1e999\n0.5\n18446744073709551616\n\"\"\n"
     "\"\\u0000\\ud800\"\n\"\\u0000\\n\"\n«\"value»\n[]\n{}\n[«json»,«json»]\n"
     "{\"base64\":«json»}\n{\"int\":\"9223372036854775807\"}\n{\"real\":\"NaN\"}\n"},
    {0},
};
/* clang-format on */
