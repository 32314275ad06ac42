// Cuts a graph into groups, each of which will run as one. Inlining, strips and tiles all group in this way,
// and differ only in the price that they put on a group.
#pragma once

#include <cmath>

#include "compiler/pipeline/graph.h"

namespace qc::pipeline {

struct Price {
  double cost = INFINITY;
  std::string_view obstacle;  // Why it cannot be done, if so. It completes "not fused, as ...".
};
using Pricing = std::function<Price(const Group&)>;

// A result that goes through memory from one group to another.
struct Seam {
  int producer;
  int consumer;
  std::string_view reason;
};

struct Grouping {
  std::vector<Group> groups;  // In an order in which they may run.
  std::vector<Seam> seams;
};

// With `joins_siblings`, stages that only read the same array may join too, if they are equally
// deep. Others would tie the start of one chain of stencils to the end of another.
Grouping find_groups(const Graph& graph, const Pricing& price, bool joins_siblings = false);

}  // namespace qc::pipeline
