#pragma once

#include "exec/journal.h"
#include "exec/step_result.h"
#include "graph/graph.h"

namespace bridle {

/// Adds what a step that has just succeeded shows of its headers and its kernels.
void add_code_sizes(const Graph& graph, const Step& step, const StepResult& result, CodeSizes& sizes);

}  // namespace bridle
