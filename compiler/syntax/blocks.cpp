// Matches each block with its end. When one is missing, the indentation tells which.
#include <algorithm>
#include <optional>

#include "compiler/syntax/layout.h"
#include "compiler/syntax/source_limits.h"

namespace qc::syntax {
namespace {

struct Block {
  const Token* opener;
  int indent;
  bool follows_else = false;         // `else if`, usually meant as `elseif`
  const Token* last_part = nullptr;  // Its `else` or `catch`.
  int elseifs = 0;                   // With those of the blocks around it.
};

// A block that was given an `end` indented less than itself, so probably one meant for a block around it.
struct Suspect {
  Block block;
  const Token* end;
};

bool belongs_to(const Token& word, const Token& opener) {
  switch (word.type) {
    case ELSE:
    case ELSEIF: return opener.is(IF);
    case CATCH: return opener.is(TRY);
    case BAR: return opener.is(MATCH);
    case UNTIL: return opener.is(REPEAT);
    default:
      return opener.opens_block() && !opener.is(REPEAT) &&
             (word.text == "end" || word.text.substr(3) == opener.text);
  }
}

std::string_view opener_for(const Token& word) {
  switch (word.type) {
    case CATCH: return "try";
    case BAR: return "match";
    case UNTIL: return "repeat";
    case END: return word.text.substr(3);
    default: return "if";
  }
}

// The blocks of Quasar and MATLAB that qc lacks, which would otherwise give an error for each of their lines.
std::optional<Diagnostic> refuse_foreign_block(const Token* word) {
  if (!word->is(NAME) || !(word[1].is_atom() || (word->text == "switch" && word[1].opens()))) return {};
  if (word->text == "type" || word->text == "classdef")
    return Diagnostic{
        word->location,
        word[2].is(OPEN_BRACKET) ? "a class cannot be generic" : "this is not how a class starts",
        "write `type name : class` or `type name : mutable class`, then `field : type` on each line"};
  if (word->text == "switch")
    return Diagnostic{word->location, "there is no `switch`",
                      "write `match x with | 1 -> ... | _ -> ... end`"};
  return {};
}

class Balancer {
 public:
  explicit Balancer(ErrorList& errors) : errors_(errors) {}

  Tokens run(const Tokens& tokens) {
    out_.reserve(tokens.size());
    for (const Token* token = tokens.data(); token != tokens.data() + tokens.size(); ++token) {
      if (token->location.line != line_) {
        line_ = token->location.line;
        indent_ = token->location.column;
      }
      if (at_statement_start() && (token = skip_foreign_block(token))->opens_block()) open(*token);
      if (token->ends_block() && at_statement_start()) {
        if (!continue_block(*token)) token = skip_line(token);
        if (token->is(END) && !token[1].is(SEPARATOR)) token = reject_after_end(token);
      }
      track_brackets(*token);
      if (token->is(PARALLEL_FOR, SERIAL_FOR) && !token[1].is(FOR)) {
        errors_.add(token->location,
                    fmt::format("`{}` must stand directly before a `for` loop", token->text));
        continue;
      }
      if (token->is(END_OF_FILE)) {
        errors_.ended_in_block = !blocks_.empty();
        close_down_to(0);
      }
      if (!token->is(SEPARATOR) || out_.empty() || !out_.back().is(SEPARATOR)) out_.push_back(*token);
    }
    return std::move(out_);
  }

 private:
  bool at_statement_start() const {
    return out_.empty() ||
           out_.back().is(SEPARATOR, BLOCK_OPEN, ARROW, ELSE, TRY, REPEAT, PARALLEL_FOR, SERIAL_FOR);
  }

  void open(const Token& opener) {
    blocks_.push_back({&opener, indent_, opener.is(IF) && !out_.empty() && out_.back().is(ELSE), nullptr,
                       blocks_.empty() ? 0 : blocks_.back().elseifs});
    if (blocks_.size() > max_nesting)
      fail(opener.location, "blocks are nested too deeply: the limit is {} levels", max_nesting);
  }

  // Blocks do not reach across brackets.
  void track_brackets(const Token& token) {
    if (token.opens()) floors_.push_back(blocks_.size());
    if (!token.closes()) return;
    close_down_to(floors_.back());
    floors_.pop_back();
  }

  // False if `word` belongs to no open block.
  bool continue_block(const Token& word) {
    size_t owners = blocks_.size();
    while (owners > floors_.back() && !belongs_to(word, *blocks_[owners - 1].opener)) --owners;
    if (owners == floors_.back()) return reject(word);
    close_down_to(owners);
    Block& block = blocks_.back();
    if (word.is(END, UNTIL)) {
      bool is_outdented = word.location.column == indent_ && indent_ < block.indent;
      if (!suspect_ && word.text == "end" && (is_outdented || block.follows_else)) suspect_ = {block, &word};
      blocks_.pop_back();
      if (blocks_.empty()) suspect_.reset();
    } else if (block.last_part) {
      errors_.add({word.location,
                   fmt::format("`{}` cannot follow `{}`", word.text, block.last_part->text),
                   {},
                   {{block.last_part->location, "the last part of the block starts here"}}});
      return false;
    } else if (word.is(ELSE, CATCH)) {
      block.last_part = &word;
    } else if (word.is(ELSEIF) && ++block.elseifs > max_elseifs) {
      fail(word.location, "`elseif` branches are nested too deeply: the limit is {}", max_elseifs);
    }
    return true;
  }

  bool reject(const Token& word) {
    if (word.is(END) && blocks_.size() > floors_.back()) {
      const Token& opener = *blocks_.back().opener;
      errors_.add(
          {word.location,
           fmt::format("`{}` cannot close `{}`", word.text, opener.text),
           opener.is(REPEAT) ? "write `until condition`" : fmt::format("write `end{}` or `end`", opener.text),
           {{opener.location, "the block starts here"}}});
      insert_end();
    } else if (word.text == "end") {
      errors_.add(word.location, "this `end` closes no block");
    } else {
      errors_.add(word.location, fmt::format("this `{}` belongs to no `{}`", word.text, opener_for(word)));
    }
    return false;
  }

  const Token* reject_after_end(const Token* end) {
    const Token& next = end[1];
    errors_.add(next.location, fmt::format("unexpected `{}` after `{}`", next.text, end->text),
                next.opens_block() && !next.is(REPEAT) ? fmt::format("write `end{}` or `end`", next.text)
                                                       : "start a new line, or put `;` between statements");
    out_.push_back(*end);
    return skip_line(end);
  }

  void close_down_to(size_t count) {
    while (blocks_.size() > count) {
      report_unclosed(suspect_ ? suspect_->block : blocks_.back());
      suspect_.reset();
      insert_end();
    }
  }

  void report_unclosed(const Block& block) {
    const Token& opener = *block.opener;
    std::string_view end = opener.is(REPEAT) ? "until" : "end";
    Diagnostic error{opener.location, fmt::format("this `{}` has no `{}`", opener.text, end),
                     block.follows_else ? "write `elseif` as one word: `else if` opens another block"
                                        : fmt::format("add `{}` where the block stops", end)};
    if (suspect_ && !block.follows_else)
      error.notes.push_back(
          {suspect_->end->location, "by its indentation, this `end` belongs to an outer block"});
    errors_.add(std::move(error));
  }

  void insert_end() {
    Location location = blocks_.back().opener->location;
    if (blocks_.back().opener->is(REPEAT))
      out_.insert(out_.end(), {{UNTIL, {}, location}, {INVALID, {}, location}});
    else
      out_.push_back({END, {}, location});
    out_.push_back({SEPARATOR, {}, location});
    blocks_.pop_back();
  }

  // To the separator that ends the statement, or the bracket that it stands in.
  static const Token* skip_line(const Token* token) {
    for (int depth = 0; depth > 0 || !(token->is(SEPARATOR) || token->closes()); ++token)
      depth += token->opens() - token->closes();
    return token;
  }

  const Token* skip_foreign_block(const Token* token) {
    std::optional<Diagnostic> refusal = refuse_foreign_block(token);
    if (!refusal) return token;
    errors_.add(std::move(*refusal));
    const Token* header_end = skip_line(token);
    if (token->text == "type" && header_end[-1].text != "class") return header_end;
    int depth = 1;
    for (token = header_end; token->is(SEPARATOR) && !token[1].is(END_OF_FILE) && depth > 0;
         token = skip_line(token + 1)) {
      const Token& first = token[1];
      depth += first.opens_block() -
               (first.is(END, UNTIL) || first.text == "endtype" || first.text == "endswitch");
    }
    return token;
  }

  ErrorList& errors_;
  Tokens out_;
  std::vector<Block> blocks_;
  std::vector<size_t> floors_{0};  // How many blocks were open at each open bracket.
  std::optional<Suspect> suspect_;
  int line_ = 0;
  int indent_ = 0;
};

}  // namespace

Tokens balance_blocks(const Tokens& tokens, ErrorList& errors) { return Balancer(errors).run(tokens); }

}  // namespace qc::syntax
