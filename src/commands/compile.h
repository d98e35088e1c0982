#pragma once

#include "render/plan.h"
#include "rewrite/rewriter.h"

namespace bridle {

/// A call taken as far as it goes without side effects: split, rewritten and rendered.
struct Work {
  Rewriter rewriter;
  std::vector<Command> commands;
  std::vector<Plan> plans;
  /// Holds the objects between the compiles and the link of one call.
  std::string object_folder;
  bool uses_object_folder = false;
  /// What quirks and settings have to tell the user.
  Words notices;

  /// `context` must outlive the work.
  static Expected<Work> prepare(Command command, const Context& context);

  /// Shell commands that do the same.
  std::string script() const;
};

/// Acts as the compiler, and returns its exit status.
Expected<int> compile(Call call);

/// Reads "COMPILER ARGS..." after a subcommand. There "hipcc" and "nvcc_wrapper" mean bridle's own roles, and
/// "bridle COMPILER" means the launcher.
Expected<Call> understand_quoted_call(const Words& words, StringRef subcommand,
                                      const Environment& environment);

}  // namespace bridle
