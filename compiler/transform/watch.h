// What the schedules share to end a launch soon after one of its positions has failed. Earlier positions must
// still finish, since one of them may fail too and is then the one to report.
#pragma once

#include "compiler/ir/rewriter.h"

namespace qc::transform {

// An element of a buffer that other threads change. It is an update that changes nothing, so that no pass
// moves or shares it.
ir::Value fresh_read(ir::Builder& b, int buffer, ir::Value offset = ir::integer(0));
bool is_fresh_read(const ir::Inst& inst);

// Of a position that need not be the current one; see ir::position_rank.
ir::Value rank_of(ir::Builder& b, const ir::Values& position);

bool is_long_loop(const ir::Kernel& kernel, const ir::Inst& inst);
bool has_long_loop(const ir::Kernel& kernel);

// A position that leaves a loop early goes on with wrong values. This says whether those could mislead other
// positions or an 'unchecked access, in which case only the failed position may leave. `kernel` is not flat.
bool relies_on_values(const ir::Kernel& kernel);

// Emits a long loop so that `goes_on` decides whether it continues: after each round of a While, and after
// each few thousand rounds of a For, whose inner loop stays as it was. `again` is the loop's own answer, and
// `is_due` holds once in a few thousand rounds.
using GoesOn = std::function<ir::Value(ir::Value again, ir::Value is_due)>;
ir::Values watch_loop(ir::Rewriter& r, const ir::Inst& loop, const GoesOn& goes_on);

}  // namespace qc::transform
