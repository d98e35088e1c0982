#pragma once

#include "recover/trials.h"

namespace bridle {

/// "cicc crashed".
std::string describe(const Failure& failure, const Context& context);

/// What the user can do about a failure that nothing cured. It takes more trials, and writes a reproducer
/// called `name`.
Words diagnose(const Command& command, const Trial& failed, const RemedyBook& book, Trials& trials,
               const std::string& name);

}  // namespace bridle
