// Messages on standard input and output, each after a header that gives its length.
#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string>

namespace qc::lsp {

class Transport {
 public:
  // Takes standard output for itself, so that whatever else is printed goes to standard error.
  Transport();

  // Nothing at the end of the input. Empty if the header gives no usable length.
  std::optional<std::string> read();
  bool has_input();
  void write(const std::string& body);

 private:
  std::unique_ptr<FILE, int (*)(FILE*)> output_;
};

}  // namespace qc::lsp
