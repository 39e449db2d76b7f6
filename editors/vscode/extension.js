// Tells VS Code how to start `tilevm dap`, and what to debug when there is no launch.json.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const vscode = require("vscode");

// The kernel that the open file belongs to: the run.toml beside it or, without one, the file itself.
function configurationOfOpenFile() {
  const file = vscode.window.activeTextEditor?.document.fileName;
  if (file === undefined) return undefined;
  const cwd = path.dirname(file);
  const program = fs.existsSync(path.join(cwd, "run.toml")) ? cwd : file;
  return { type: "tilevm", request: "launch", name: path.basename(program), program, cwd };
}

function resolveDebugConfiguration(folder, configuration) {
  if (configuration.request !== undefined) return { cwd: folder?.uri.fsPath, ...configuration };
  const chosen = configurationOfOpenFile();
  return chosen && { ...configuration, ...chosen };
}

function createDebugAdapterDescriptor() {
  return new vscode.DebugAdapterExecutable(vscode.workspace.getConfiguration("tilevm").get("path"), ["dap"]);
}

exports.activate = (context) => {
  context.subscriptions.push(
    vscode.debug.registerDebugConfigurationProvider("tilevm", { resolveDebugConfiguration }),
    vscode.debug.registerDebugAdapterDescriptorFactory("tilevm", { createDebugAdapterDescriptor }),
  );
};
