#pragma once

#include "render/plan.h"

namespace bridle {

/// Turns a rewritten command into processes. Reads files, but writes none.
Expected<Plan> render(const Command& command, const Context& context, std::string scratch);

/// The same command, changed to write to `list` the files that it reads, and nothing else.
Command dependency_listing(const Command& command, const std::string& list);

/// Where each argument ends up, in a few words.
Words destinations_of(const Command& command, const Context& context);

}  // namespace bridle
