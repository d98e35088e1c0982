#pragma once

#include "toolchain/call.h"

namespace bridle {

/// A file that bridle makes in the scratch folder before the steps run.
struct ScratchFile {
  std::string path;
  /// The text, or what a link points to.
  std::string contents;
  bool is_link = false;
};

/// The processes that carry out one command.
struct Plan {
  /// A folder for this plan alone, which is also the compiler's TMPDIR.
  std::string scratch;
  std::vector<ScratchFile> files;
  /// Argument vectors, run in order until one fails.
  std::vector<Words> steps;
  EnvironmentChanges environment;
  /// What must not outlive a failure.
  Words outputs;
  bool larger_stack = false;
  /// The last step runs through a cache, which may start a server that outlives the scratch folder.
  bool is_cached = false;

  /// The path of a scratch file that a step will write.
  std::string scratch_path(const std::string& name);
  std::string add_file(const std::string& name, std::string contents);
  std::string add_link(const std::string& name, std::string target);
  /// Adds a step of a GCC-like driver, moving the arguments to a response file where they are too long.
  void add_driver_step(const Words& program, const Words& arguments);
  /// Adds a step in which bridle itself does a small job; see commands/helpers.h.
  void add_helper_step(const Words& arguments);

  bool needs_scratch() const { return scratch_is_named_; }

 private:
  bool scratch_is_named_ = false;
};

/// The first argument of a helper step.
inline constexpr const char* helper_flag = "--bridle-helper";
/// Tells a link to bridle in a folder of this name to stand between nvcc and the host compiler.
inline constexpr const char* stand_in_folder = "bridle-stand-in";
inline constexpr const char* stand_in_variable = "BRIDLE_STAND_IN";

size_t total_size(ArrayRef<std::string> words);

/// Shell commands that do what the plans do. `folders` are made first and removed last.
std::string as_script(ArrayRef<Plan> plans, Words folders);

}  // namespace bridle
