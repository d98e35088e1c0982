#pragma once

#include "toolchain/call.h"

namespace bridle {

/// How a compile for several architectures can build them at once.
struct Threading {
  /// The most threads that it can use.
  int most = 1;
  std::string flag;

  /// One thread where the command has one architecture, has chosen for itself, or its compiler has no such
  /// flag.
  static Threading of(const Command& command, const Context& context);

  Expected<Command> apply(Command command, int threads) const;
};

}  // namespace bridle
