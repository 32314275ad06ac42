// Runs the cases in each NAME.ir of this folder through drivers().at("NAME"). A case reads
//
//   == what it shows
//   with KEY=N ...        settings for the driver, if any
//   kernel ... }          the kernel before the pass
//
// and then has one or more of
//
//   -- becomes            the kernel after it; or its body, with the declarations that are new or change
//   -- stays              the pass leaves the kernel as it is
//   -- counts             lines "N text": so many lines of the result hold the text
//   -- remarks            what the driver reports, a line each
#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "compiler/support/pass_registry.h"
#include "compiler/transform/passes.h"
#include "tests/unit/expect_pass.h"
#include "tests/unit/passes/drivers.h"

namespace qc::pass_tests {
namespace {

using Lines = std::vector<std::string>;

const std::filesystem::path source_folder = QC_SOURCE_FOLDER;

struct Part {
  std::string heading;
  int line = 0;  // Of the heading, or of the `with` after it.
  Lines lines;
};

struct Case {
  std::string pass;
  Trial trial;
  Part before;
  std::vector<Part> checks;
};

Lines lines_of(std::istream&& stream) {
  Lines lines;
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::string joined(const Lines& lines) {
  std::string text;
  for (const std::string& line : lines) text += line + "\n";
  return text;
}

Lines without_blanks(Lines lines) {
  std::erase_if(lines, [](const std::string& line) { return line.empty() || line.starts_with("//"); });
  return lines;
}

std::vector<Case> read_cases(const std::filesystem::path& file) {
  std::vector<Case> cases;
  int number = 0;
  for (const std::string& line : lines_of(std::ifstream(file))) {
    ++number;
    if (line.starts_with("== ")) {
      cases.push_back({.pass = file.stem(), .before = {line.substr(3), number}});
    } else if (cases.empty()) {
      continue;
    } else if (Case& last = cases.back(); line.starts_with("with ")) {
      std::istringstream settings(line.substr(5));
      for (std::string key; std::getline(settings >> std::ws, key, '=');)
        settings >> last.trial.settings[key];
      ++last.before.line;
    } else if (line.starts_with("-- ")) {
      last.checks.push_back({line.substr(3), number});
    } else {
      (last.checks.empty() ? last.before : last.checks.back()).lines.push_back(line);
    }
  }
  return cases;
}

// Such as "@x:" for "  global @x: f32[8]"; empty unless the line is a declaration.
std::string declared_label(const std::string& line) {
  std::string keyword, label;
  std::istringstream(line) >> keyword >> label;
  return label.ends_with(':') ? label : "";
}

ir::Kernel expected_kernel(const Part& before, const Part& after) {
  if (without_blanks(after.lines).at(0).starts_with("kernel "))
    return ir::parse(joined(after.lines), after.line + 1);
  Lines inherited = without_blanks(before.lines);
  inherited.erase(std::ranges::find(inherited.begin() + 1, inherited.end(), "", declared_label),
                  inherited.end());
  Lines own = after.lines;
  for (std::string& line : own) {
    const auto changed =
        std::ranges::find(inherited.begin() + 1, inherited.end(), declared_label(line), declared_label);
    if (changed != inherited.end()) *changed = std::exchange(line, "");
  }
  return ir::parse(joined(inherited) + joined(own) + "}", after.line + 1 - std::ssize(inherited));
}

void expect_counts(const std::string& result, const Lines& counts) {
  const Lines lines = lines_of(std::istringstream(result));
  for (const std::string& count : counts) {
    const auto holds_text = [text = count.substr(count.find(' ') + 1)](const std::string& line) {
      return line.find(text) != std::string::npos;
    };
    EXPECT_EQ(std::ranges::count_if(lines, holds_text), std::stoi(count)) << count << ", in\n" << result;
  }
}

class CaseTest : public testing::Test {
 public:
  explicit CaseTest(Case test) : case_(std::move(test)) {}

  void TestBody() override {
    ASSERT_TRUE(drivers().contains(case_.pass)) << "drivers.cpp has no row for " << case_.pass;
    ASSERT_FALSE(case_.checks.empty());
    const auto before = [&] { return ir::parse(joined(case_.before.lines), case_.before.line + 1); };
    ir::Kernel kernel = drivers().at(case_.pass)(before(), case_.trial);
    ir::verify_with_text(kernel);
    const std::string result = ir::comparable_text(std::move(kernel));
    for (const Part& check : case_.checks) {
      if (check.heading == "becomes" || check.heading == "stays") {
        ir::expect_same_text(
            result,
            ir::comparable_text(check.heading == "stays" ? before() : expected_kernel(case_.before, check)));
      } else if (check.heading == "counts") {
        expect_counts(result, without_blanks(check.lines));
      } else {
        ASSERT_EQ(check.heading, "remarks");
        EXPECT_EQ(case_.trial.remarks, without_blanks(check.lines));
      }
    }
  }

 private:
  Case case_;
};

// The names of the files. Each case becomes a test such as "promote.a_loop_carries_the_element".
const Lines tested_passes = [] {
  Lines passes;
  for (const auto& entry : std::filesystem::directory_iterator(source_folder / "tests/unit/passes")) {
    if (entry.path().extension() != ".ir") continue;
    for (const Case& test : read_cases(entry.path())) {
      const auto as_name = [](std::string text) {
        std::ranges::replace_if(
            text, [](char c) { return !std::isalnum(c); }, '_');
        return text;
      };
      testing::RegisterTest(as_name(test.pass).c_str(), as_name(test.before.heading).c_str(), nullptr,
                            nullptr, entry.path().c_str(), test.before.line,
                            [test] { return new CaseTest(test); });
      passes.push_back(test.pass);
    }
  }
  return passes;
}();

TEST(Registry, EachPassThatChangesIrHasCases) {
  for (const PassInfo& pass : all_passes()) {
    if (pass.devices == "host") continue;
    EXPECT_GE(std::ranges::count(tested_passes, pass.name), 2) << "tests/unit/passes/" << pass.name << ".ir";
  }
}

TEST(Registry, IsTheTableInTheDocs) {
  Lines rows{"| pass | devices | optional | what it does |", "|---|---|---|---|"};
  for (const PassInfo& pass : all_passes()) {
    std::ostringstream row;
    row << "| `" << pass.name << "` | " << pass.devices
        << (pass.need == PassInfo::Need::Optional ? " | yes | " : " | no | ") << pass.summary << " |";
    rows.push_back(row.str());
  }
  const Lines page = lines_of(std::ifstream(source_folder / "docs/architecture.md"));
  const auto table = std::ranges::find(page, rows.front());
  EXPECT_EQ(joined({table, std::find(table, page.end(), "")}), joined(rows));
}

TEST(Registry, DecidesWhatMayRunAndWhatMayBeLeftOut) {
  const Tuning tuning{.disabled_passes = {"promote", "simplify"}};
  const transform::Passes passes(tuning);
  const auto renamed = [](const ir::Kernel&) { return ir::Kernel{{"ran"}}; };
  EXPECT_EQ(passes.run_optional("unroll", {}, renamed).name, "ran");
  EXPECT_EQ(passes.run_optional("promote", {}, renamed).name, "");
  EXPECT_EQ(passes.run("simplify", {}, renamed).name, "ran");
  EXPECT_THROW(passes.run_optional("simplify", {}, renamed), std::logic_error);
  EXPECT_THROW(passes.run("no-such-pass", {}, renamed), std::logic_error);
  EXPECT_THROW(passes.is_enabled("no-such-pass"), std::logic_error);
}

}  // namespace
}  // namespace qc::pass_tests
