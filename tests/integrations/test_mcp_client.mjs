// Start a server, call one tool with the official client, and print its answer.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [name, json, root, command, ...args] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1" }, { capabilities: { roots: {} } });
client.setRequestHandler("roots/list", () => ({ roots: [{ uri: root }] }));
await client.connect(new StdioClientTransport({ command, args, env: process.env }));
await client.listTools();
const result = await client.callTool({ name, arguments: JSON.parse(json) });
console.log(result.content[0].text);
await client.close();
