// The answers of `qc lsp` as VS Code's objects. Its kinds and severities count from 0, the protocol's from 1.
"use strict";
const vscode = require("vscode");

const range = ({ start, end }) => new vscode.Range(start.line, start.character, end.line, end.character);
const location = (place) => new vscode.Location(vscode.Uri.parse(place.uri), range(place.range));
const markdown = (markup) => markup && new vscode.MarkdownString(markup.value);
const hover = (found) => new vscode.Hover(markdown(found.contents), range(found.range));
const edit = (change) => new vscode.TextEdit(range(change.range), change.newText);

function diagnostic(problem) {
  return Object.assign(new vscode.Diagnostic(range(problem.range), problem.message, problem.severity - 1), {
    source: problem.source,
    relatedInformation: problem.relatedInformation.map(
      (note) => new vscode.DiagnosticRelatedInformation(location(note.location), note.message),
    ),
  });
}

function completion(offer) {
  return Object.assign(new vscode.CompletionItem(offer.label, offer.kind - 1), {
    detail: offer.detail,
    documentation: markdown(offer.documentation),
  });
}

function signature(form) {
  return Object.assign(new vscode.SignatureInformation(form.label, markdown(form.documentation)), {
    parameters: form.parameters.map((parameter) => new vscode.ParameterInformation(parameter.label)),
    activeParameter: form.activeParameter,
  });
}

function signatureHelp(help) {
  return Object.assign(new vscode.SignatureHelp(), help, { signatures: help.signatures.map(signature) });
}

function symbol({ name, detail, kind, range: whole, selectionRange, children }) {
  return Object.assign(new vscode.DocumentSymbol(name, detail, kind - 1, range(whole), range(selectionRange)), {
    children: children.map(symbol),
  });
}

module.exports = { completion, diagnostic, edit, hover, location, signatureHelp, symbol };
