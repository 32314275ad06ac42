#include "runtime/interp/session.h"

#include <gmock/gmock.h>

#include <thread>

#include "runtime/builtins/format.h"
#include "runtime/core/console.h"

namespace qc {
namespace {

std::string value_of(Session& session, const std::string& code) {
  std::string text;
  session.run_text("test", code, [&](const ast::Stmt&, const Value& value) { text = display(value); });
  return text;
}

TEST(Session, AnErrorLosesNoVariable) {
  Session session({.device = "reference"});
  session.run_text("test", "a = [1,2]\nfunction y = bad(x); y = x[9]; end");
  EXPECT_THROW(session.run_text("test", "b = 3; a = a * 2 + bad(a); c = 4"), Error);
  EXPECT_THROW(session.run_text("test", "a = ("), Error);
  EXPECT_EQ(value_of(session, "a + b"), "[4,5]");
  EXPECT_EQ(session.variables().size(), 2);
}

TEST(Session, AnInterruptLosesNoVariable) {
  Session session({.device = "reference"});
  interrupt_requested = true;
  EXPECT_THROW(session.run_text("test", "n = 5; while true; end"), Interrupted);
  interrupt_requested = false;
  EXPECT_EQ(value_of(session, "n"), "5");
}

TEST(Session, RedefinitionReachesOldFunctionsAndKernels) {
  Session session({.device = "reference"});
  session.run_text("test", R"(
    function y = gain(); y = 2; end
    function y = host(x); y = x * gain(); end
    function [s : scalar] = __kernel__ total(pos : int); s += gain(); end)");
  EXPECT_EQ(value_of(session, "[host(1), parallel_do(3, total)]"), "[2,6]");
  session.run_text("test", "function y = gain(); y = 10; end");
  EXPECT_EQ(value_of(session, "[host(1), parallel_do(3, total)]"), "[10,30]");
}

TEST(Session, CallsFunctionsAndSetsVariablesByName) {
  Session session({.device = "reference"});
  session.set_variable("offset", Number::of_integer(100));
  session.run_text("test", "function [a, b] = split(x); a = x + offset; b = -x; end");
  const std::vector<Value> results = session.call("split", std::vector<Value>{Number::of_integer(1)}, 2);
  EXPECT_EQ(display(results.at(0)) + " " + display(results.at(1)), "101 -1");
  EXPECT_THROW(session.call("absent", {}), Error);
  EXPECT_THROW(session.set_variable("a = 1; b", Number{}), Error);
}

TEST(Session, RecursionStopsBeforeASmallStackEnds) {
  Session session({.device = "reference"});
  EXPECT_THAT([&] { session.run_text("test", "function y = f(n); y = 1 + f(n + 1); end\nf(0)"); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("too deep")));
}

TEST(Session, SeveralRunAtOnce) {
  std::array<std::string, 4> results;
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (size_t k = 0; k < results.size(); ++k) {
      threads.emplace_back([&results, k] {
        Session session({.device = "reference"});
        results[k] = value_of(session, fmt::format("s = 0; for i = 1..1000; s += sum([i, {}]); end; s", k));
      });
    }
  }
  EXPECT_THAT(results, testing::ElementsAre("500500", "501500", "502500", "503500"));
}

}  // namespace
}  // namespace qc
