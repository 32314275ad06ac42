#include "runtime/cli/vocabulary.h"

#include <algorithm>

#include "compiler/sema/library_index.h"
#include "runtime/interp/known_names.h"

namespace qc::cli {

std::span<const Word> keywords() {
  static constexpr Word words[] = {
      {"__device__", "Marks a function that kernels call."},
      {"__kernel__", "Marks a function that `parallel_do` runs at each position of a grid."},
      {"break", "Leaves the innermost loop."},
      {"catch", "`catch message` starts what runs after an error in the `try`."},
      {"class",
       "`type name : class` groups the lines `field : type` that follow. Its instances cannot change."},
      {"continue", "Goes on with the next round of the innermost loop."},
      {"else", "Starts what runs if no condition above it holds."},
      {"elseif", "Tests a further condition, if none above it holds."},
      {"end", "Closes a block, a function or a class."},
      {"for", "`for i = first..last` includes both ends. qc runs it in parallel if the result is the same."},
      {"function", "`function [a, b] = name(x, y : type = default)` defines a function."},
      {"if", "Runs its block if the condition is not 0."},
      {"import", "`import \"name.q\"` gives the functions and variables of another file."},
      {"match", "`match x with` runs the first arm `| value -> ...` that fits. `_` fits anything."},
      {"mutable", "The instances of a `mutable class` can change, and are shared as arrays are."},
      {"nullptr", "A reference to no instance."},
      {"repeat", "Runs its block until the condition after `until` holds, and at least once."},
      {"return", "Leaves the function, whose results are as they were last assigned."},
      {"syncthreads", "Waits for all the positions of a kernel's block."},
      {"try", "Runs its block, and after an error the one after `catch`. It is for host code."},
      {"type", "`type name : class` defines a class, and `type pixel : uint8` gives a type a second name."},
      {"until", "Ends a `repeat`, which stops once the condition holds."},
      {"while", "Repeats its block as long as the condition is not 0."},
      {"with", "Ends the first line of a `match`."}};
  return words;
}

std::span<const Word> modifiers() {
  static constexpr Word words[] = {
      {"safe", "Outside the array, a read gives 0 and a write does nothing. It is the default in kernels."},
      {"mirror", "Reflects about the outermost elements: `1 2 3` goes on as `3 2 | 1 2 3 | 2 1`."},
      {"symmetric", "Reflects, and repeats the outermost elements: `1 2 3` goes on as `2 1 | 1 2 3 | 3 2`."},
      {"circular", "Wraps around: `1 2 3` goes on as `2 3 | 1 2 3 | 1 2`."},
      {"clamped", "Repeats the outermost elements: `1 2 3` goes on as `1 1 | 1 2 3 | 3 3`."},
      {"checked", "An index outside the array is an error. It is the default in host code."},
      {"unchecked", "Promises that no index is outside the array. `qc --check` tests that."},
      {"linear", "A read between elements interpolates from 2 of them along each dimension."},
      {"cubic", "A read between elements interpolates from 4 of them along each dimension."},
      {"const", "Forbids writes."}};
  return words;
}

std::span<const Word> launch_parameters() {
  static constexpr Word words[] = {{"pos", "The position in the grid, which the launch fills in."},
                                   {"blkpos", "The position in the block, which the launch fills in."},
                                   {"blkdim", "The size of a block, which the launch fills in."},
                                   {"blkidx", "The index of the block, which the launch fills in."},
                                   {"blkcnt", "The number of blocks, which the launch fills in."}};
  return words;
}

const Word* find_word(std::span<const Word> words, std::string_view name) {
  const auto found = std::ranges::find(words, name, &Word::name);
  return found == words.end() ? nullptr : &*found;
}

std::vector<std::string> library_names() {
  std::vector<std::string> names = library_function_names();
  for (const auto& [name, arity] : interp::builtin_arities()) names.push_back(name);
  return names;
}

}  // namespace qc::cli
