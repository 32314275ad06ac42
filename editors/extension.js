// Starts `qc lsp`, tells it of the open .q files, and passes on what VS Code asks about them.
"use strict";
const os = require("os");
const vscode = require("vscode");
const { Connection } = require("./connection");
const convert = require("./convert");

const selector = ["file", "untitled"].map((scheme) => ({ language: "quasar", scheme }));
const isOurs = (document) => vscode.languages.match(selector, document) > 0;
const identify = (document) => ({ uri: document.uri.toString(), version: document.version });

let server, problems, log;

function open(document) {
  if (!isOurs(document)) return;
  const textDocument = { ...identify(document), languageId: "quasar", text: document.getText() };
  server.notify("textDocument/didOpen", { textDocument });
}

function tell(method, document, more) {
  if (isOurs(document)) server.notify(`textDocument/${method}`, { textDocument: identify(document), ...more });
}

// qc answers in order, so nothing has to wait for the answer to `initialize`.
function start() {
  server?.stop();
  problems.clear();
  const settings = vscode.workspace.getConfiguration("qc");
  const path = (settings.get("path") || "qc").replace(/^~(?=\/)/, () => os.homedir());
  const root = vscode.workspace.workspaceFolders?.find((folder) => folder.uri.scheme === "file")?.uri;
  server = new Connection(path, ["lsp", ...settings.get("arguments")], root?.fsPath, {
    notified(method, params) {
      if (method !== "textDocument/publishDiagnostics") return;
      problems.set(vscode.Uri.parse(params.uri), params.diagnostics.map(convert.diagnostic));
    },
    logged: (text) => log.append(text),
    async lost(why) {
      problems.clear();
      const message = `"${path} lsp" ${why}. The setting qc.path says where qc is.`;
      if (await vscode.window.showErrorMessage(message, "Try again")) start();
    },
  });
  server.request("initialize", { processId: process.pid, rootUri: root?.toString() ?? null, capabilities: {} });
  server.notify("initialized", {});
  vscode.workspace.textDocuments.forEach(open);
}

// `toCode` takes the answer, or each item of it.
function ask(method, toCode) {
  return async (document, position, _, context) => {
    const params = { textDocument: identify(document) };
    if (context?.triggerCharacter) params.context = { triggerKind: 2, triggerCharacter: context.triggerCharacter };
    if (position instanceof vscode.Position) params.position = { line: position.line, character: position.character };
    const answer = await server.request(`textDocument/${method}`, params);
    return Array.isArray(answer) ? answer.map(toCode) : answer && toCode(answer);
  };
}

function activate(context) {
  const { languages, workspace } = vscode;
  problems = languages.createDiagnosticCollection("qc");
  log = vscode.window.createOutputChannel("qc");
  const files = workspace.createFileSystemWatcher("**/*.q");
  const saved = (type) => (uri) =>
    server.notify("workspace/didChangeWatchedFiles", { changes: [{ uri: uri.toString(), type }] });
  start();
  context.subscriptions.push(
    problems,
    log,
    files,
    files.onDidCreate(saved(1)),
    files.onDidChange(saved(2)),
    files.onDidDelete(saved(3)),
    workspace.onDidOpenTextDocument(open),
    workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (isOurs(document) && contentChanges.length > 0)
        tell("didChange", document, { contentChanges: [{ text: document.getText() }] });
    }),
    workspace.onDidSaveTextDocument((document) => tell("didSave", document)),
    workspace.onDidCloseTextDocument((document) => tell("didClose", document)),
    workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("qc") && start()),
    vscode.commands.registerCommand("qc.restart", start),
    languages.registerHoverProvider(selector, { provideHover: ask("hover", convert.hover) }),
    languages.registerCompletionItemProvider(
      selector,
      { provideCompletionItems: ask("completion", convert.completion) },
      ".",
      "'",
    ),
    languages.registerSignatureHelpProvider(
      selector,
      { provideSignatureHelp: ask("signatureHelp", convert.signatureHelp) },
      "(",
      ",",
    ),
    languages.registerDefinitionProvider(selector, { provideDefinition: ask("definition", convert.location) }),
    languages.registerDocumentSymbolProvider(selector, {
      provideDocumentSymbols: ask("documentSymbol", convert.symbol),
    }),
    languages.registerDocumentFormattingEditProvider(selector, {
      provideDocumentFormattingEdits: ask("formatting", convert.edit),
    }),
  );
}

module.exports = { activate, deactivate: () => server?.stop() };
