#include "runtime/cli/lsp/transport.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <iostream>

#include "compiler/support/error.h"
#include "compiler/support/spelling.h"

namespace qc::lsp {
namespace {

constexpr std::string_view length_field = "content-length:";
constexpr size_t longest_message = size_t{256} << 20;

}  // namespace

Transport::Transport() : output_(fdopen(dup(STDOUT_FILENO), "w"), std::fclose) {
  if (!output_) fail("cannot write to standard output: {}", std::strerror(errno));
  dup2(STDERR_FILENO, STDOUT_FILENO);
  // Only then does std::cin know how much is waiting.
  std::ios::sync_with_stdio(false);
}

std::optional<std::string> Transport::read() {
  size_t length = 0;
  std::string line;
  for (std::cin >> std::ws; std::getline(std::cin, line) && !line.empty() && line != "\r";) {
    // After a wrong length, the line starts with the rest of the last message.
    if (const size_t field = lower_case(line).rfind(length_field); field != std::string::npos)
      length = std::strtoull(line.c_str() + field + length_field.size(), nullptr, 10);
  }
  std::string body(length <= longest_message ? length : 0, '\0');
  if (!std::cin.read(body.data(), std::ssize(body))) return {};
  return body;
}

bool Transport::has_input() {
  std::streambuf& input = *std::cin.rdbuf();
  while (input.in_avail() > 0 && std::isspace(input.sgetc())) input.sbumpc();
  return input.in_avail() > 0;
}

void Transport::write(const std::string& body) {
  std::fprintf(output_.get(), "Content-Length: %zu\r\n\r\n%s", body.size(), body.c_str());
  if (std::fflush(output_.get()) != 0) fail("cannot write to the editor: {}", std::strerror(errno));
}

}  // namespace qc::lsp
