// `qc lsp`: answers one message after another. A buffer is checked once no further change is waiting, so that
// fast typing does not queue up checks of text that is gone.
#include <utf8.h>

#include <list>
#include <utility>

#include "compiler/sema/program.h"
#include "compiler/support/error.h"
#include "runtime/cli/commands.h"
#include "runtime/cli/lsp/outline.h"
#include "runtime/cli/lsp/protocol.h"
#include "runtime/cli/lsp/transport.h"
#include "runtime/cli/process.h"
#include "runtime/core/console.h"

namespace qc::lsp {
namespace {

enum Code : int16_t {
  ParseError = -32700,
  InvalidRequest = -32600,
  MethodNotFound = -32601,
  InvalidParams = -32602,
  InternalError = -32603,
  NotInitialized = -32002,
};

// By a sign that was typed.
bool is_triggered(const Json& params) {
  const Json::json_pointer kind("/context/triggerKind");
  return params.contains(kind) && params[kind] == 2;
}

struct Refusal : std::runtime_error {
  Refusal(Code why, const std::string& message) : std::runtime_error(message), code(why) {}
  Code code;
};

class Server {
 public:
  explicit Server(const Options& options) : workspace_(options) {}

  int run() {
    while (const std::optional<std::string> body = transport_.read()) {
      const Json message = Json::parse(utf8::replace_invalid(*body), nullptr, false);
      const Json method = message.is_object() ? message.value("method", Json()) : Json();
      if (method != "textDocument/didChange") check_stale();
      if (method == "exit") break;
      receive(message, method);
      if (!transport_.has_input()) check_stale();
    }
    return phase_ == Phase::ShutDown ? 0 : cli::status_error;
  }

 private:
  enum class Phase : uint8_t { Starting, Running, ShutDown };

  void send(Json message) {
    message["jsonrpc"] = "2.0";
    transport_.write(message.dump(-1, ' ', false, Json::error_handler_t::replace));
  }

  void receive(const Json& message, const Json& method) {
    const Json id = message.contains("id") ? message["id"] : Json();
    const bool has_id = id.is_number() || id.is_string();
    const bool is_valid = method.is_string() && (has_id || !message.contains("id"));
    if (method.is_null() && (message.contains("result") || message.contains("error"))) return;
    Json reply{{"id", has_id ? id : Json()}};
    const auto refuse = [&](Code code, const std::exception& why) {
      reply["error"] = {{"code", code}, {"message", why.what()}};
    };
    try {
      if (message.is_discarded()) throw Refusal(ParseError, "this is not JSON after a Content-Length header");
      if (!is_valid)
        throw Refusal(InvalidRequest, "a message needs a method, and any id is a number or a string");
      const Json none = Json::object();
      const Json& params = message.contains("params") ? message["params"] : none;
      if (has_id) {
        Json result = answer(method.get<std::string>(), params);
        reply["result"] = std::move(result);
      } else if (phase_ == Phase::Running) {
        notice(method.get<std::string>(), params);
      }
    } catch (const Refusal& refusal) {
      refuse(refusal.code, refusal);
    } catch (const Json::exception& error) {
      refuse(InvalidParams, error);
    } catch (const std::exception& error) {
      refuse(InternalError, error);
    }
    if (has_id || !is_valid)
      send(std::move(reply));
    else if (reply.contains("error"))
      report({.message = fmt::format("{}: {}", method.dump(), reply["error"]["message"].get<std::string>())});
  }

  Json answer(const std::string& method, const Json& params) {
    if (phase_ == Phase::Starting && method == "initialize") return initialize(params);
    if (phase_ == Phase::Starting) throw Refusal(NotInitialized, "the first request is `initialize`");
    if (phase_ == Phase::ShutDown) throw Refusal(InvalidRequest, "the server has been shut down");
    if (method == "initialize") throw Refusal(InvalidRequest, "the server is initialised already");
    if (method == "textDocument/hover") return hover_result(hover(cursor(params)));
    if (method == "textDocument/completion") return completions(cursor(params), is_triggered(params));
    if (method == "textDocument/signatureHelp") return signature_result(signatures(cursor(params)));
    if (method == "textDocument/definition") return definitions(cursor(params));
    if (method == "textDocument/documentSymbol") return symbols(*document(params));
    if (method == "textDocument/formatting") return formatting(*document(params));
    if (method != "shutdown") throw Refusal(MethodNotFound, fmt::format("qc has no method `{}`", method));
    phase_ = Phase::ShutDown;
    return {};
  }

  Json initialize(const Json& params) {
    if (params.contains("rootUri") && params["rootUri"].is_string())
      workspace_.set_root(params["rootUri"].get<std::string>());
    phase_ = Phase::Running;
    return {{"capabilities", capabilities()}, {"serverInfo", {{"name", "qc"}, {"version", QC_VERSION}}}};
  }

  void notice(const std::string& method, const Json& params) {
    if (method == "textDocument/didOpen") {
      update(params, params.at("textDocument").at("text").get<std::string>());
    } else if (method == "textDocument/didChange") {
      for (const Json& change : params.at("contentChanges"))
        update(params, changed(*document(params), change));
    } else if (method == "textDocument/didClose") {
      const std::string uri = uri_in(params);
      workspace_.close(uri);
      versions_.erase(uri);
      stale_.remove(uri);
      publish({{"uri", uri}, {"diagnostics", Json::array()}});
      disk_may_differ_ = true;
    } else if (method == "textDocument/didSave" || method == "workspace/didChangeWatchedFiles") {
      disk_may_differ_ = true;
    }
  }

  static std::string uri_in(const Json& params) {
    return params.at("textDocument").at("uri").get<std::string>();
  }

  DocumentPtr document(const Json& params) const {
    const auto found = workspace_.buffers().find(uri_in(params));
    if (found == workspace_.buffers().end()) throw Refusal(InvalidParams, uri_in(params) + " is not open");
    return found->second;
  }

  Cursor cursor(const Json& params) const {
    const DocumentPtr open = document(params);
    return {workspace_, open, std::max(open->at(params.at("position").get<Position>()), open->text().data())};
  }

  static std::string changed(const Document& old, const Json& change) {
    std::string text = change.at("text").get<std::string>();
    if (change.value("range", Json()).is_null()) return text;
    const auto range = change["range"].get<Range>();
    const char *start = old.at(range.start), *end = std::max(start, old.at(range.end));
    return std::string(old.file().text).replace(start - old.file().text.data(), end - start, text);
  }

  void update(const Json& params, std::string text) {
    const std::string uri = uri_in(params);
    workspace_.open(uri, std::move(text));
    versions_[uri] = params.at("textDocument").value("version", Json());
    stale_.remove(uri);
    stale_.push_front(uri);
  }

  // The buffers that changed come first, and then those that import them.
  void check_stale() {
    const std::list<std::string> changed = std::exchange(stale_, {});
    const bool any_import_counts = std::exchange(disk_may_differ_, false);
    if (changed.empty() && !any_import_counts) return;
    for (const std::string& uri : changed) check(*workspace_.buffers().at(uri));
    const auto has_changed = [&](const DocumentPtr& file) {
      return std::ranges::count(changed, file->uri()) > 0;
    };
    for (const auto& [uri, buffer] : workspace_.buffers()) {
      if (has_changed(buffer) || buffer->outline().imports().empty()) continue;
      if (any_import_counts || std::ranges::any_of(workspace_.with_imports(buffer), has_changed))
        check(*buffer);
    }
  }

  void check(const Document& buffer) {
    // Freeing its trees takes a while, which can wait until the editor has the answer.
    Program program(workspace_.options().import_folders, workspace_.options().quasar);
    Json params{{"uri", buffer.uri()}};
    if (const Json& version = versions_[buffer.uri()]; version.is_number()) params["version"] = version;
    try {
      params["diagnostics"] = problems(program, workspace_, buffer);
    } catch (const std::exception& error) {
      params["diagnostics"] =
          std::vector<Problem>{{.message = fmt::format("qc cannot check this: {}", error.what())}};
    }
    publish(params);
  }

  void publish(const Json& params) {
    send({{"method", "textDocument/publishDiagnostics"}, {"params", params}});
  }

  Transport transport_;
  Workspace workspace_;
  Phase phase_ = Phase::Starting;
  std::map<std::string, Json> versions_;
  std::list<std::string> stale_;  // The buffers that changed since their last check, the latest first.
  bool disk_may_differ_ = false;
};

}  // namespace
}  // namespace qc::lsp

int qc::cli::lsp_command(const Invocation& invocation) {
  exit_on_interrupt(true);
  return lsp::Server(invocation.options).run();
}
