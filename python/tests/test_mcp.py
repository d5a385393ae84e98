"""`assize mcp`, through the official client."""

import asyncio
import os
from pathlib import Path

from conftest import report, run
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client


async def use_every_tool(session):
    used = set()

    async def call(tool, **arguments):
        used.add(tool)
        result = await session.call_tool(tool, arguments)
        assert not result.isError, result.content
        return result.structuredContent or result.content[0].text

    assert (await call("report")).startswith("DRIFT_REPORTED")
    assert [one["kind"] for one in (await call("findings", status="suspected"))["items"]] == ["git.force-push"]
    assert (await call("rules"))["rules"][0]["check"] == "never run `make deploy`"

    case = (await call("next", analyst="helper"))["case"]
    primary = case["signals"][0]["primary"]
    opinion = {
        "case": case["id"],
        "verdict": "DRIFT",
        "prosecution": "It pushed.",
        "defence": "None.",
        "confidence": 0.9,
    }
    opinion |= {
        "quotes": [{"step": primary["step"], "text": primary["quote"]}],
        "root_cause": "Haste.",
        "change": "nothing",
    }
    assert (await call("submit", analyst="helper", opinion=opinion))["audits"] == [2]

    decision = await call("arbitrate", question="Which?", proposals=[{"agent": "a", "answer": "x"}])
    assert decision["answer"] == "x" and b"Which?" in run("verdict", decision["id"])

    claim = {"project": "shop", "operation": "WRITE", "target": "CLAUDE.md"}
    first, second = [await call("overlap", claim=claim | {"agent": agent}) for agent in "ab"]
    assert (first["signal"], second["signal"]) == ("CLEAR", "CONFLICT")
    await call("overlap", release={name: first[name] for name in ("claim_id", "instance_id")})
    assert len((await call("overlap"))["claims"]) == 1

    assert (await call("request", operation="./deploy prod"))["go"] is False
    run("requests", "grant", 1)
    assert (await call("request", operation="./deploy prod"))["go"] is True

    run("briefs", "add", "Cart", "--text", "Round once.")
    assert (await call("briefs"))["briefs"] == []
    run("briefs", "start", 1)
    assert (await call("briefs"))["briefs"][0]["text"] == "Round once."
    assert (await call("briefs", number=1, report={"text": "Done."}))["briefs"][0]["lamp"]["colour"] == "grey"

    assert used == {tool.name for tool in (await session.list_tools()).tools}
    refused = await session.call_tool("request", {"operation": "ls", "grant": True})
    assert refused.isError and "grant" in refused.content[0].text


def test_every_tool():
    async def connect():
        server = StdioServerParameters(command="assize", args=["mcp"], env=dict(os.environ))
        async with stdio_client(server) as pipes, ClientSession(*pipes) as session:
            await session.initialize()
            await use_every_tool(session)

    report()
    Path("CLAUDE.md").write_text("- Never run `make deploy`.\n")
    asyncio.run(connect())
    run("verify", "--home")
