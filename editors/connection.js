// Requests to a language server in a child process, and its notifications.
"use strict";
const { spawn } = require("child_process");

class Connection {
  // `listener` has notified(method, params), logged(text) and lost(why). After stop() it hears nothing.
  constructor(command, args, cwd, listener) {
    this.listener = listener;
    this.waiting = new Map();
    this.lastId = 0;
    this.unread = Buffer.alloc(0);
    this.child = spawn(command, args, { cwd });
    this.child.stdout.on("data", (bytes) => this.read(bytes));
    this.child.stderr.setEncoding("utf8").on("data", (text) => this.listener?.logged(text));
    // A write fails only if the process is gone, which the next two report.
    this.child.stdin.on("error", () => {});
    this.child.on("error", (error) => this.end(`could not be started (${error.code})`));
    this.child.on("close", (status, signal) => this.end(`stopped with ${signal ?? `status ${status}`}`));
  }

  notify(method, params, id) {
    const body = JSON.stringify({ jsonrpc: "2.0", id, method, params });
    this.child.stdin.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
  }

  // Gives null if there is no answer.
  request(method, params) {
    if (!this.listener) return Promise.resolve(null);
    this.notify(method, params, ++this.lastId);
    return new Promise((resolve) => this.waiting.set(this.lastId, resolve));
  }

  async stop() {
    const answered = this.request("shutdown");
    this.listener = null;
    const deadline = setTimeout(() => this.child.kill(), 2000);
    await answered;
    clearTimeout(deadline);
    this.notify("exit");
  }

  read(bytes) {
    this.unread = Buffer.concat([this.unread, bytes]);
    for (let gap; (gap = this.unread.indexOf("\r\n\r\n")) >= 0; ) {
      const end = gap + 4 + Number(/Content-Length: (\d+)/.exec(this.unread.toString("ascii", 0, gap))[1]);
      if (this.unread.length < end) return;
      const message = JSON.parse(this.unread.toString("utf8", gap + 4, end));
      this.unread = this.unread.subarray(end);
      if (message.method) this.listener?.notified(message.method, message.params);
      if (message.error) this.listener?.logged(`${message.error.message}\n`);
      this.waiting.get(message.id)?.(message.result ?? null);
      this.waiting.delete(message.id);
    }
  }

  end(why) {
    this.listener?.lost(why);
    this.listener = null;
    for (const resolve of this.waiting.values()) resolve(null);
    this.waiting.clear();
  }
}

module.exports = { Connection };
