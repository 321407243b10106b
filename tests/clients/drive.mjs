// drive.mjs TARGET CALLS: makes the calls with each official client, and prints what they saw.
// TARGET is JSON: {"command": [...]} or {"url": ..., "token": ...}.
// CALLS is JSON: [{"name": ..., "arguments": ..., "answer": how the person answers, if asked}].
// "CLIENT" in the arguments stands for the client's name.
import * as v2 from "@modelcontextprotocol/client";
import * as v2Stdio from "@modelcontextprotocol/client/stdio";
import * as v1 from "@modelcontextprotocol/sdk/client/index.js";
import * as v1Stdio from "@modelcontextprotocol/sdk/client/stdio.js";
import * as v1Http from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const target = JSON.parse(process.argv[2]);
const second = { library: { ...v2, ...v2Stdio }, elicit: "elicitation/create" };
const clients = {
  v1: { library: { ...v1, ...v1Stdio, ...v1Http }, elicit: ElicitRequestSchema },
  legacy: second,
  modern: { ...second, options: { versionNegotiation: { mode: { pin: "2026-07-28" } } } },
};

function transport(library) {
  if (target.url) {
    return new library.StreamableHTTPClientTransport(new URL(target.url), {
      requestInit: { headers: { Authorization: `Bearer ${target.token}` } },
    });
  }
  const [command, ...args] = target.command;
  return new library.StdioClientTransport({ command, args, env: process.env });
}

async function drive(name, { library, elicit, options }) {
  const client = new library.Client(
    { name, version: "1" },
    { capabilities: { elicitation: { form: {} } }, ...options },
  );
  const seen = { questions: [], results: [], errors: [] };
  let answer;
  client.setRequestHandler(elicit, (request) => {
    seen.questions.push(request.params.message);
    return answer;
  });
  client.onerror = (error) => seen.errors.push(String(error));
  await client.connect(transport(library));
  seen.instructions = client.getInstructions();
  seen.tools = (await client.listTools()).tools.map((tool) => tool.name);
  const { resources } = await client.listResources();
  seen.resource = (await client.readResource({ uri: resources[0].uri })).contents[0].text;
  for (const call of JSON.parse(process.argv[3].replaceAll("CLIENT", name))) {
    answer = call.answer;
    const result = await client.callTool({ name: call.name, arguments: call.arguments });
    seen.results.push([!result.isError, result.content[0].text]);
  }
  client.onerror = undefined;
  await client.close();
  return seen;
}

const all = {};
for (const [name, client] of Object.entries(clients)) {
  all[name] = await drive(name, client);
}
console.log(JSON.stringify(all));
