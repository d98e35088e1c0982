#pragma once

#include "exec/journal.h"
#include "exec/outcome.h"
#include "run/comparison.h"

namespace bridle {

/// Reads the files that the graph has just written.
Expected<CompileResult> result_of_graph(const Graph& graph, const Outcome& outcome);

/// nvcc does not always repeat itself, so a difference counts only if the compiler gives one result this
/// many times. On some files cicc gives one of two results by chance, and then few runs often agree.
inline constexpr size_t runs_to_be_sure = 10;

/// What the compiler's own runs so far say of bridle's result. Nothing where it must be asked again.
std::optional<Verification> judge(const CompileResult& own, ArrayRef<CompileResult> compilers,
                                  bool uses_time);

/// Saves both results, and tells the user how they differ.
void report_difference(const CompileResult& own, const CompileResult& compilers, const std::string& job,
                       const StateFolders& state);

}  // namespace bridle
