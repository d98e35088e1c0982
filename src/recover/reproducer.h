#pragma once

#include "recover/trials.h"

namespace bridle {

/// Writes an archive with the command's inputs, the headers that are not the system's, and a script that
/// fails the same way from wherever it is unpacked. Returns its path.
Expected<std::string> write_reproducer(const Command& command, const Trial& failed, Trials& trials,
                                       const std::string& name);

}  // namespace bridle
