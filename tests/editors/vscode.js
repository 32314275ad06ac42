// Runs the unpacked extension against the real server, with a stand-in for the `vscode` module.
"use strict";
const assert = require("assert/strict");
const Module = require("module");
const [folder, qc] = process.argv.slice(2);

const record = (...names) =>
  class {
    constructor(...values) {
      names.forEach((name, i) => (this[name] = values[i]));
    }
  };
const uri = (text) => ({ scheme: text.split(":")[0], toString: () => text });
const handlers = {};
const events = (...names) => Object.fromEntries(names.map((name) => [name, (handler) => (handlers[name] = handler)]));
const next = (name) => new Promise((resolve) => (handlers[name] = resolve));

const providers = {};
const manifest = require(`${folder}/package.json`);
const defaults = manifest.contributes.configuration.properties;
const settings = { path: "no such qc" };
let text = 'print "😀", nmae\n';
const document = { uri: uri("untitled:Untitled-1"), languageId: "quasar", version: 1, getText: () => text };
const vscode = {
  Position: record("line", "character"),
  Range: record("line", "from", "lastLine", "to"),
  Location: record("uri", "range"),
  MarkdownString: record("value"),
  Hover: record("contents", "range"),
  TextEdit: record("range", "newText"),
  Diagnostic: record("range", "message", "severity"),
  DiagnosticRelatedInformation: record("location", "message"),
  CompletionItem: record("label", "kind"),
  SignatureHelp: record(),
  SignatureInformation: record("label", "documentation"),
  ParameterInformation: record("label"),
  DocumentSymbol: record("name", "detail", "kind", "range", "selectionRange"),
  Uri: { parse: uri },
  commands: { registerCommand: (name, handler) => (handlers[name] = handler) },
  window: {
    createOutputChannel: () => ({ append: assert.fail }),
    showErrorMessage: async (message) => handlers.error(message),
  },
  workspace: {
    textDocuments: [document],
    getConfiguration: (section) => ({ get: (key) => settings[key] ?? defaults[`${section}.${key}`].default }),
    createFileSystemWatcher: () => events("onDidCreate", "onDidChange", "onDidDelete"),
    ...events(...["Open", "Change", "Save", "Close"].map((what) => `onDid${what}TextDocument`)),
    ...events("onDidChangeConfiguration"),
  },
  languages: {
    match: (selector, { languageId, uri }) =>
      selector.filter(({ language, scheme }) => language === languageId && scheme === uri.scheme).length,
    createDiagnosticCollection: () => ({ clear() {}, set: (_, problems) => handlers.problems(problems) }),
  },
};
for (const name of ["Hover", "CompletionItem", "SignatureHelp", "Definition", "DocumentSymbol", "DocumentFormattingEdit"])
  vscode.languages[`register${name}Provider`] = (_, provider) => Object.assign(providers, provider);
const load = Module._load;
Module._load = (name, ...rest) => (name === "vscode" ? vscode : load(name, ...rest));

function type(typed) {
  text = typed;
  ++document.version;
  handlers.onDidChangeTextDocument({ document, contentChanges: [{}] });
  return next("problems");
}

async function session() {
  const extension = require(`${folder}/${manifest.main}`);
  const at = (line, character) => new vscode.Position(line, character);
  extension.activate({ subscriptions: [] });
  assert.match(await next("error"), /no such qc.*qc\.path/);
  assert.equal(await providers.provideHover(document, at(0, 0)), null);

  settings.path = qc;
  handlers.onDidChangeConfiguration({ affectsConfiguration: (section) => section === "qc" });
  const [problem] = await next("problems");
  assert.deepEqual([problem.range, problem.severity], [new vscode.Range(0, 12, 0, 16), 0]);

  await type("% Größer.\nfunction y = grow(x, by)\n    y = x + by\nend\ngrow(1, ");
  assert.match((await providers.provideHover(document, at(4, 1))).contents.value, /Größer/);
  const offers = await providers.provideCompletionItems(document, at(4, 8));
  assert.equal(offers.find(({ label }) => label === "imfilter").kind, 2);
  const help = await providers.provideSignatureHelp(document, at(4, 8));
  assert.deepEqual(help.signatures[help.activeSignature].parameters[help.activeParameter].label, [8, 10]);
  assert.deepEqual((await providers.provideDefinition(document, at(4, 1)))[0].range, new vscode.Range(1, 13, 1, 17));
  const [symbol] = await providers.provideDocumentSymbols(document, {});
  assert.deepEqual([symbol.name, symbol.kind], ["grow", 11]);

  await type("for i = 0..");
  assert.deepEqual(await providers.provideCompletionItems(document, at(0, 11), null, { triggerCharacter: "." }), []);

  assert.deepEqual(await type("x=1\n"), []);
  const edits = await providers.provideDocumentFormattingEdits(document, { tabSize: 4 });
  assert.deepEqual(edits, [new vscode.TextEdit(new vscode.Range(0, 0, 1, 0), "x = 1\n")]);

  assert.equal((await type("x = (")).length, 1);
  handlers["qc.restart"]();
  assert.equal((await next("problems")).length, 1);
  handlers.onDidCloseTextDocument(document);
  assert.deepEqual(await next("problems"), []);
  await extension.deactivate();
  console.log("passed");
}

session();
