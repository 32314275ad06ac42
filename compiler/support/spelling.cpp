#include "compiler/support/spelling.h"

#include <algorithm>
#include <cctype>
#include <vector>

namespace qc {
namespace {

constexpr size_t longest_name = 64;

bool same_letter(unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); }

// A letter too many, too few or swapped with its neighbour is a likelier slip than another letter, which
// more often makes another word.
constexpr size_t slip_cost = 2;
constexpr size_t other_letter_cost = 3;

// A change of case is free.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> before(b.size() + 1), previous(b.size() + 1), row(b.size() + 1);
  for (size_t j = 0; j <= b.size(); ++j) row[j] = j * slip_cost;
  for (size_t i = 1; i <= a.size(); ++i) {
    before.swap(previous);
    previous.swap(row);
    row[0] = i * slip_cost;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({previous[j] + slip_cost, row[j - 1] + slip_cost,
                         previous[j - 1] + (same_letter(a[i - 1], b[j - 1]) ? 0 : other_letter_cost)});
      if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
        row[j] = std::min(row[j], before[j - 2] + slip_cost);
    }
  }
  return row.back();
}

// One slip in a name of three letters, another letter in one of five, and two slips in one of eight.
size_t most_distance(size_t length) {
  return length < 3    ? 0
         : length < 5  ? slip_cost
         : length < 8  ? other_letter_cost
         : length < 12 ? 2 * slip_cost
                       : 2 * other_letter_cost;
}

}  // namespace

std::string nearest_name(std::string_view name, std::span<const std::string> candidates) {
  if (name.size() > longest_name) return {};
  std::string nearest;
  size_t least = most_distance(name.size()) + 1;
  for (const std::string& candidate : candidates) {
    if (candidate == name || candidate.size() > longest_name) continue;
    if (size_t distance = edit_distance(name, candidate); distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

std::string did_you_mean(std::string_view name, std::span<const std::string> candidates) {
  std::string nearest = nearest_name(name, candidates);
  return nearest.empty() ? nearest : "did you mean `" + nearest + "`?";
}

std::string lower_case(std::string text) {
  for (char& c : text) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return text;
}

std::string upper_case(std::string text) {
  for (char& c : text) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return text;
}

}  // namespace qc
