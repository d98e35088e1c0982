#include "exec/guarded_workspace.h"

#include "system/process_limits.h"

namespace bridle {
namespace {

/// A guardian must not take the last place from the compiler.
constexpr int processes_to_spare = 6;

}  // namespace

GuardedWorkspace::GuardedWorkspace(const Graph& graph, std::string object_folder,
                                   std::optional<std::string> node_folder)
    : steps_(graph.steps.size()),
      object_folder_(std::move(object_folder)),
      node_folder_(std::move(node_folder)),
      workspace_(graph) {}

Error GuardedWorkspace::open() {
  if (is_open_) return Error::success();
  if (!guardian_ && ProcessLimits().room(processes_to_spare) >= processes_to_spare)
    guardian_.emplace(workspace_.list(object_folder_), steps_);
  if (!leftovers_ && node_folder_) {
    remove_leftovers(*node_folder_);
    leftovers_.emplace(*node_folder_, workspace_.temporary_paths(object_folder_));
  }
  TRY(workspace_.prepare());
  is_open_ = true;
  return Error::success();
}

std::atomic<pid_t>* GuardedWorkspace::group_of(size_t step) const {
  return guardian_ ? &guardian_->group_of(step) : nullptr;
}

void GuardedWorkspace::forget_group(size_t step) const {
  if (guardian_) guardian_->group_of(step) = 0;
}

}  // namespace bridle
