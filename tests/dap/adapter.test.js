// `tilevm dap`, as an editor uses it.
"use strict";

const assert = require("node:assert/strict");
const { execFileSync, spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { test: plainTest } = require("node:test");
const { Session, bin, patience, workspace } = require("./session.js");

const test = (name, body) => plainTest(name, { timeout: 2 * patience }, body);
const squares = { program: "squares.c", args: ["-O0", "-DNR_TASKLETS=2"] };

function wordsIn({ data }) {
  return [...new Int32Array(Uint8Array.from(Buffer.from(data, "base64")).buffer)];
}

test("the test client's own scenario of a breakpoint passes on every target", async (t) => {
  for (const [file, comment, launch] of [
    ["squares.c", "call", squares],
    ["count.S", "store", { program: "count.S", args: ["--entry", "count"] }],
    ["scale_pe.csl", "multiply", { program: "scale.csl" }],
  ]) {
    const session = await Session.start(t);
    const place = { path: path.join(session.folder, file), line: session.lineOf(file, comment) };
    await session.hitBreakpoint({ ...launch, cwd: session.folder }, place);
  }
});

test("DPU: conditions, frames, variables, and stepping both ways", async (t) => {
  const session = await Session.start(t);
  const [inSquare, call, count] = ["return", "call", "count"].map((end) => session.lineOf("squares.c", end));
  let set;
  let stop = await session.begin(squares, async () => {
    set = await session.breakAt("squares.c", { line: inSquare, condition: "number == 13" }, { line: 999 });
  });
  assert.deepEqual(set.map((each) => each.verified), [true, false]);
  assert.match(set[1].message, /no code at or after line 999/);
  assert.deepEqual([stop.reason, stop.line, stop.hitBreakpointIds], ["breakpoint", inSquare, [set[0].id]]);

  const { threads } = await session.ask("threads");
  assert.deepEqual(threads.map((each) => each.name), ["DPU 0, tasklet 0", "DPU 0, tasklet 1"]);
  assert.equal(stop.threadId, threads[1].id);
  const [inner, outer] = await session.stack();
  assert.deepEqual([inner.name, outer.name, outer.line], ["square", "main", call]);
  const locals = await session.within(await session.scope("Locals"));
  assert.deepEqual([locals.number.value, locals.result.value, locals.result.type], ["13", "169", "int"]);
  assert.equal(await session.evaluate("round * 2", outer), "6");

  const { tally } = await session.within(await session.scope("Globals"));
  const { sums } = await session.within(tally);
  assert.equal(sums.indexedVariables, 2);
  const second = await session.within(sums, { filter: "indexed", start: 1, count: 1 });
  assert.deepEqual(Object.keys(second), ["[1]"]);
  assert.equal(second["[1]"].value, `${11 * 11 + 12 * 12}`);
  assert.equal(second["[1]"].evaluateName, "tally.sums[1]");
  const { targets } = await session.ask("completions", { text: "tally.s", column: 8, frameId: inner.id });
  assert.deepEqual(targets.map((each) => each.label), ["sums"]);

  await session.breakAt("squares.c");
  assert.equal((await session.move("stepOut")).line, call);
  assert.equal((await session.move("next")).line, count);
  assert.equal((await session.move("stepBack")).line, call);
  assert.equal(await session.evaluate("round"), "3");
  stop = await session.move("stepIn");
  assert.deepEqual([stop.reason, stop.name], ["step", "square"]);
  assert.equal((await session.move("reverseContinue")).reason, "entry");
  assert.deepEqual(await session.move("continue"), { exitCode: 0 });
});

test("DPU: a change reaches the real run, and a data breakpoint works backwards", async (t) => {
  const session = await Session.start(t);
  const line = session.lineOf("squares.c", "return");
  await session.begin({ program: "squares.c", args: ["-O0", "--dump", "tally:i32"] }, () =>
    session.breakAt("squares.c", { line, condition: "number == 4" }),
  );
  const { variablesReference } = await session.scope("Locals");
  const changed = await session.ask("setVariable", { variablesReference, name: "result", value: "1000" });
  assert.equal(changed.value, "1000");

  const { tally } = await session.within(await session.scope("Globals"));
  const { dataId } = await session.ask("dataBreakpointInfo", { ...tally, name: "count" });
  await session.ask("setDataBreakpoints", { breakpoints: [{ dataId }] });
  const stop = await session.move("reverseContinue");
  assert.deepEqual([stop.reason, stop.line], ["data breakpoint", session.lineOf("squares.c", "count")]);
  assert.match(session.output, /Old value = 2\nNew value = 3\n/);

  await session.ask("setDataBreakpoints", { breakpoints: [] });
  await session.move("continue");
  assert.equal(await session.evaluate("result"), "1000");
  assert.deepEqual(await session.move("continue"), { exitCode: 0 });
  assert.match(session.output, new RegExp(`^4\n${1 + 4 + 9 + 1000}\n0\n`, "m"));
});

test("DPU: a fault stops the run, and then ends it as usual", async (t) => {
  const session = await Session.start(t);
  const stop = await session.begin({ program: "squares.c", args: ["--set", "stray_address=0x20000"] });
  assert.deepEqual([stop.reason, stop.line], ["exception", session.lineOf("squares.c", "load")]);
  assert.match(stop.text, /0x20000/);
  assert.equal((await session.move("stepBack", { granularity: "instruction" })).reason, "step");
  assert.equal((await session.move("continue")).reason, "exception");
  assert.deepEqual(await session.move("continue"), { exitCode: 3 });
});

test("IPU: tiles, workers, registers, memory and disassembly", async (t) => {
  const session = await Session.start(t);
  const args = ["--entry", "count", "--workers", "2", "--cores", "2"];
  const entry = await session.begin({ program: "count.S", args, stopOnEntry: true });
  assert.equal(entry.reason, "entry");

  const range = { memoryReference: entry.instructionPointerReference, instructionOffset: -1 };
  const { instructions } = await session.ask("disassemble", { ...range, instructionCount: 5 });
  assert.equal(instructions[0].presentationHint, "invalid");
  const add = instructions[3];
  assert.deepEqual([add.instruction, add.line], ["add $m1, $m1, $m0", session.lineOf("count.S", "add")]);
  const breakpoints = [{ instructionReference: add.address, condition: "$m0 == 8" }];
  await session.ask("setInstructionBreakpoints", { breakpoints });
  assert.equal((await session.move("continue")).reason, "instruction breakpoint");
  await session.ask("setInstructionBreakpoints", { breakpoints: [] });

  const registers = await session.scope("Registers");
  assert.equal(Number((await session.within(registers)).$m1.value), 10 + 9);
  await session.ask("setVariable", { ...registers, name: "$m1", value: "1019" });
  const jump = session.ask("setVariable", { ...registers, name: "$PC", value: "0" });
  await assert.rejects(jump, /cannot be set/);
  await session.move("next", { granularity: "instruction" });
  assert.equal(await session.evaluate("$m1"), "1027");

  const { threads } = await session.ask("threads");
  const other = threads.find((each) => each.name === "tile 1, worker 0");
  assert.equal(await session.evaluate("$m1", (await session.stack(other.id))[0]), "27");

  // Looking at tile 1 has not moved the run there.
  await session.breakAt("count.S", { line: session.lineOf("count.S", "exit") });
  assert.equal((await session.move("continue")).threadId, entry.threadId);
  const { memoryReference } = await session.ask("evaluate", { expression: "sums" });
  assert.deepEqual(wordsIn(await session.ask("readMemory", { memoryReference, count: 8 })), [1055, 55]);
  const data = Buffer.from([7, 1, 0, 0]).toString("base64");
  await session.ask("writeMemory", { memoryReference, offset: 8, data });
  const later = await session.ask("readMemory", { memoryReference, offset: 4, count: 8 });
  assert.deepEqual(wordsIn(later), [55, 263]);
  assert.equal((await session.ask("readMemory", { memoryReference: "0x0", count: 4 })).unreadableBytes, 4);
});

test("wafer: PEs, DSRs by their fields, and going back", async (t) => {
  const session = await Session.start(t);
  const line = session.lineOf("scale_pe.csl", "count");
  await session.begin({ program: "scale.csl" }, () =>
    session.breakAt("scale_pe.csl", { line, condition: "values[0] == 9.0" }),
  );
  const { threads } = await session.ask("threads");
  assert.equal(threads.find((each) => each.id === session.threadId).name, "PE (1, 0), main thread");
  assert.equal(await session.evaluate("values"), "{9, 18, 27, 36}");
  assert.equal(await session.evaluate("values", (await session.stack(threads[0].id))[0]), "{4, 8, 12, 16}");

  const { dest } = await session.within(await session.scope("DSRs"));
  const fields = await session.within(dest);
  assert.deepEqual([fields.kind.value, fields.extent.value, fields.stride.value], ["mem1d", "4", "1"]);
  assert.match(fields.address.value, /values$/);
  assert.match(await session.evaluate("info tasks"), /command stream is blocked/);

  assert.equal((await session.move("stepBack")).line, session.lineOf("scale_pe.csl", "multiply"));
  assert.equal(await session.evaluate("values[3]"), "12");
  await session.breakAt("scale_pe.csl");
  assert.deepEqual(await session.move("continue"), { exitCode: 0 });
});

test("a host program keeps its breakpoints from launch to launch, and sees a change", async (t) => {
  if (process.env.TILEVM_SANITIZED) return t.skip("a plain program cannot load a sanitized library");
  const folder = workspace(t);
  const script = `dpu-upmem-dpurte-clang -O2 -o add add.c
                  clang -o host host.c $(dpu-pkg-config --cflags --libs dpu)`;
  execFileSync("sh", ["-ec", script], { cwd: folder, env: { PATH: `${bin}:${process.env.PATH}` } });
  const session = await Session.start(t, folder);
  const line = session.lineOf("add.c", "add");
  await session.begin({ command: "sh", args: ["-c", "./host; exit 5"] }, () =>
    session.breakAt("add.c", { line, condition: "input >= 20" }),
  );
  assert.equal(session.output, "output 11\n");
  await session.move("continue");
  assert.equal(await session.evaluate("input = 100"), "100");
  await session.move("continue");
  assert.equal(await session.evaluate("input"), "30");
  await session.breakAt("add.c");
  assert.deepEqual(await session.move("continue"), { exitCode: 5 });
  assert.equal(session.output, "output 11\noutput 101\noutput 31\n");
});

test("an endless run can be paused, and takes breakpoints while it runs", async (t) => {
  const session = await Session.start(t);
  const source = { path: path.join(session.folder, "a.c") };
  fs.writeFileSync(source.path, "volatile int n;\nint main(void) {\nfor (;;)\n++n;\n}\n");
  await session.begin({ program: "a.c", stopOnEntry: true });
  await session.ask("continue", { threadId: session.threadId });
  await assert.rejects(session.stack(), /is running/);
  assert.equal((await session.move("pause")).reason, "pause");
  await session.ask("continue", { threadId: session.threadId });
  assert.equal((await session.move("setBreakpoints", { source, breakpoints: [{ line: 4 }] })).line, 4);
  assert.deepEqual(await session.move("terminate"), { exitCode: 128 + 9 });
});

test("breakpoints that were set before the launch are verified by an event", async (t) => {
  const session = await Session.start(t);
  await session.initializeRequest();
  const { breakpoints } = await session.ask("setFunctionBreakpoints", { breakpoints: [{ name: "square" }] });
  assert.equal(breakpoints[0].verified, false);
  await session.ask("configurationDone");
  const changed = session.waitForEvent("breakpoint");
  const stop = await session.move("launch", { ...squares, cwd: session.folder });
  assert.deepEqual((await changed).body.breakpoint, { id: breakpoints[0].id, verified: true });
  assert.deepEqual([stop.reason, await session.evaluate("number")], ["function breakpoint", "1"]);
});

test("bad requests are refused, and the session goes on", async (t) => {
  const session = await Session.start(t);
  await assert.rejects(session.ask("launch"), /needs either a 'program'/);
  await assert.rejects(session.ask("launch", { program: 7 }), /malformed/);
  await assert.rejects(session.ask("attach"), /not implemented/);
  await assert.rejects(session.ask("next", { threadId: 1 }), /no launch/);
  await session.begin({ ...squares, stopOnEntry: true });
  for (const [command, parameters, message] of [
    ["goto", {}, /not implemented/],
    ["stackTrace", { threadId: 1e9 }, /no thread/],
    ["stackTrace", { threadId: "one" }, /malformed/],
    ["variables", { variablesReference: 99 }, /no variables/],
    ["evaluate", { expression: "taly" }, /did you mean 'tally'/],
    ["evaluate", { expression: "tally.count = 1", context: "hover" }, /only the debug console/],
    ["readMemory", { memoryReference: "0x10@7", count: 1 }, /no core 7/],
    ["writeMemory", { memoryReference: "0x10", data: "?" }, /base64/],
    ["setBreakpoints", { breakpoints: 3 }, /malformed/],
  ])
    await assert.rejects(session.ask(command, parameters), message);
  const [logpoint] = await session.breakAt("squares.c", { line: 10, logMessage: "here" });
  assert.match(logpoint.message, /not implemented/);
  assert.deepEqual(await session.move("continue"), { exitCode: 0 });
});

test("a source that does not build fails the launch with the compiler's message", async (t) => {
  const session = await Session.start(t);
  fs.writeFileSync(path.join(session.folder, "bad.c"), "int main(void) { return missing; }\n");
  await assert.rejects(session.launch({ program: "bad.c", cwd: session.folder }), /bad.c:1:25: error/);
});

test("input that is not the protocol is an error", () => {
  for (const input of ["hello\r\n\r\n", "x".repeat(2000), "Content-Length: 2\r\n\r\n[]"]) {
    const result = spawnSync(path.join(bin, "tilevm"), ["dap"], { input, encoding: "utf8" });
    assert.equal(result.status, 2);
    assert.match(result.stderr, /error: expected .* Debug Adapter Protocol/);
  }
});
