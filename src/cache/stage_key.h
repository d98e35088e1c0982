#pragma once

#include "cache/entry.h"
#include "graph/graph.h"

namespace bridle {

/// What is known of a step before it runs.
struct StageKey {
  /// Of its command and of the files that other steps have made for it, with a parameter in the place of each
  /// value that seldom reaches a result.
  std::string hash;
  Parameters parameters;
  /// The path of each output, by its parameter.
  Parameters outputs;
  /// The inputs that are preprocessed text, and count without the folders in their line markers.
  Words texts;
  /// False where an input could not be read, so that the hash stands for nothing.
  bool is_whole = true;
};

inline constexpr const char* file_parameter = "file ";
inline constexpr const char* output_parameter = "output ";
inline constexpr const char* folder_parameter = "folder ";
/// The exact digests of `StageKey::texts`.
inline constexpr const char* markers_parameter = "line markers";
/// The digest of the late input. Absent while that is not there.
inline constexpr const char* late_parameter = "late input";
/// The terminal, and the variables that change how messages look.
inline constexpr const char* display_parameter = "display";

/// Whether the file is text that a front end or the host compiler reads.
bool is_preprocessed_text(StringRef path);

std::string describe_display(const Environment& environment);

/// It looks at no file: `digests_of` answers for the step's inputs and its source.
StageKey key_of_step(const Graph& graph, const Step& step, const Environment& environment,
                     bool has_late_input, llvm::function_ref<FileDigests(const std::string&)> digests_of);

/// The key of a compiler's listing for the one step of `whole`.
std::string key_of_listing(const Graph& whole, const Environment& environment);

}  // namespace bridle
