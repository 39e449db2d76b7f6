// The VS Code extension, as it is installed, with a stand-in for the few calls that it makes to VS Code.
"use strict";

const assert = require("node:assert/strict");
const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const { test } = require("node:test");
const { Session, bin, workspace } = require("./session.js");

const installed = path.join(process.env.TILEVM_BUILD, "share/tilevm/editors/vscode");
const manifest = require(path.join(installed, "package.json"));
const registered = {};
const vscode = {
  window: {},
  workspace: {
    getConfiguration: (section) => ({
      get: (key) => manifest.contributes.configuration.properties[`${section}.${key}`].default,
    }),
  },
  debug: {
    registerDebugConfigurationProvider: (type, provider) => Object.assign(registered, provider, { type }),
    registerDebugAdapterDescriptorFactory: (type, factory) => Object.assign(registered, factory),
  },
  DebugAdapterExecutable: function (command, args) {
    Object.assign(this, { command, args });
  },
};

const load = Module._load;
Module._load = (name, ...rest) => (name === "vscode" ? vscode : load(name, ...rest));
require(path.join(installed, manifest.main)).activate({ subscriptions: [] });

test("it starts `tilevm dap` for the type that it declares", () => {
  assert.equal(registered.type, manifest.contributes.debuggers[0].type);
  const { command, args } = registered.createDebugAdapterDescriptor();
  assert.ok(fs.existsSync(path.join(bin, command)));
  assert.deepEqual(args, ["dap"]);
});

test("a launch.json runs in the workspace, unless it says where", () => {
  const resolve = (more) =>
    registered.resolveDebugConfiguration({ uri: { fsPath: "/project" } }, { request: "launch", ...more });
  assert.deepEqual([resolve({}).cwd, resolve({ cwd: "/other" }).cwd], ["/project", "/other"]);
});

test("without a launch.json it debugs the open file, or the run.toml beside it", async (t) => {
  const folder = workspace(t);
  assert.equal(registered.resolveDebugConfiguration(undefined, {}), undefined);
  const fileName = path.join(folder, "add.c");
  vscode.window.activeTextEditor = { document: { fileName } };
  assert.equal(registered.resolveDebugConfiguration(undefined, {}).program, fileName);

  const runFile = 'sources = "add.c"\n[[buffer]]\nname = "input"\nvalue = 4\n';
  fs.writeFileSync(path.join(folder, "run.toml"), runFile);
  const session = await Session.start(t, folder);
  await session.begin(registered.resolveDebugConfiguration(undefined, {}), () =>
    session.breakAt("add.c", { line: session.lineOf("add.c", "add") }),
  );
  assert.equal(await session.evaluate("input"), "4");
});
