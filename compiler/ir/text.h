// The IR as text. print(), which ir.h declares, writes all of a kernel but its source locations, and parse()
// reads it back. Values are numbered as they appear, so equal kernels print equally.
//
//   kernel smooth grid [$n] {
//     param $n: i32 in 1..4096
//     global @x: f32[$n] read
//     output ^total: f32 by add
//     site 0: bounds "x" buffer=@x rank=1
//     %pos.0:i32 = position 0
//     %1:f32 = for 0, 2, 0.0 { |%2:i32, %3:f32|
//       %4:i32 = add %pos.0, %2
//       %5:f32 = load @x[%4] 'checked site=0
//       %6:f32 = add %3, %5
//       yield %6
//     }
//     reduce ^total, %1
//   }
//
// Whatever has its default is left out. A constant is an i32, f32 or bool unless it says otherwise, as in
// `1:i64` and `0.5:f32x8`. An access with no mode is flat. A value has the range that derived_ranges.h gives
// it unless it states another, as in `%thread:i32 in 0..127`.
//
// Text written by hand may also give values any names, leave out the types that follow from the operands,
// leave out `read` and `written`, and have // comments.
#pragma once

#include "compiler/ir/ir.h"

namespace qc::ir {

// For a kernel that is not valid: without the ranges of values, and with a mark beside `culprit`.
std::string print_invalid(const Kernel& kernel, const Inst* culprit);

// Nothing is folded or moved. A mistake in the text is an Error, and a kernel that fails verify() a
// std::logic_error; both name the line.
Kernel parse(std::string_view text, int first_line = 1);

// As verify(), and the kernel's text must read back as a kernel with the same text.
void verify_with_text(const Kernel& kernel);

}  // namespace qc::ir
