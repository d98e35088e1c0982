#pragma once

#include "run/runner.h"

namespace bridle {

/// Whether a compile goes through nvcc or to the host compiler alone, and why.
struct Way {
  /// The command for the host compiler. It fails wherever the file turns out to need nvcc after all.
  std::optional<Command> without_nvcc;
  /// Finishes "..., because".
  std::string why;
};

/// Whether the command is of the one kind that can skip nvcc: a wrapper's compile of one CUDA source.
bool is_wrapped_compile(const Command& command, const Toolchain& toolchain);

/// Where the command and the source's own text leave it open, this preprocesses the source.
Way choose_way(const Command& command, const Context& context, Runner& runner);

}  // namespace bridle
