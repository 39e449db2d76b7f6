// An editor's side of a debug session, on top of VS Code's own test client.
"use strict";

const assert = require("node:assert/strict");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { DebugClient } = require("@vscode/debugadapter-testsupport");

const bin = path.join(process.env.TILEVM_BUILD, "bin");
const patience = 120_000;

// A copy of the programs in a folder of the test's own, whose name needs quoting and is not ASCII.
function workspace(test) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "tilevm é ")));
  fs.cpSync(path.join(__dirname, "programs"), folder, { recursive: true });
  test.after(() => fs.rmSync(folder, { recursive: true }));
  return folder;
}

class Session extends DebugClient {
  // Everything that has come in output events.
  output = "";

  static async start(test, folder = workspace(test)) {
    const session = new Session(path.join(bin, "tilevm"), "dap", "tilevm");
    session.folder = folder;
    session.defaultTimeout = patience;
    session.on("output", (event) => (session.output += event.body.output));
    await session.start();
    test.after(() => session.stop());
    return session;
  }

  // Returns the response's body, or rejects with its message.
  async ask(command, parameters = {}) {
    return (await this.customRequest(command, parameters)).body;
  }

  // The number of the line that ends in this comment.
  lineOf(file, comment) {
    const lines = fs.readFileSync(path.join(this.folder, file), "utf8").split("\n");
    return 1 + lines.findIndex((line) => line.endsWith(`// ${comment}`));
  }

  async breakAt(file, ...breakpoints) {
    const source = { path: path.join(this.folder, file) };
    return (await this.ask("setBreakpoints", { source, breakpoints })).breakpoints;
  }

  // Launches as VS Code does, and returns the first stop. `configure` may set breakpoints.
  async begin(launch, configure = async () => {}) {
    const configured = this.waitForEvent("initialized").then(configure);
    await this.launch({ cwd: this.folder, ...launch });
    await configured;
    return this.move("configurationDone");
  }

  // Sends a request and waits for the run to stop, when it returns the event's body and the innermost frame,
  // or to end, when it returns the exit code.
  async move(command, parameters = {}) {
    const news = new Promise((resolve) => {
      const take = (event) => {
        this.off("stopped", take).off("exited", take);
        resolve(event.body);
      };
      this.on("stopped", take).on("exited", take);
    });
    await this.ask(command, { threadId: this.threadId, ...parameters });
    const body = await news;
    if (body.exitCode !== undefined) return body;
    this.threadId = body.threadId;
    [this.frame] = await this.stack();
    return { ...body, ...this.frame };
  }

  async stack(threadId = this.threadId) {
    return (await this.ask("stackTrace", { threadId })).stackFrames;
  }

  async evaluate(expression, frame = this.frame) {
    return (await this.ask("evaluate", { expression, frameId: frame.id, context: "repl" })).result;
  }

  async scope(name, frame = this.frame) {
    const { scopes } = await this.ask("scopes", { frameId: frame.id });
    const found = scopes.find((scope) => scope.name === name);
    assert.ok(found, `there is no scope ${name}`);
    return found;
  }

  // The variables within a scope or another variable, by name.
  async within({ variablesReference }, range = {}) {
    const { variables } = await this.ask("variables", { variablesReference, ...range });
    return Object.fromEntries(variables.map((variable) => [variable.name, variable]));
  }
}

module.exports = { Session, bin, patience, workspace };
