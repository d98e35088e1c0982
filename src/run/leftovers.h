#pragma once

#include <sys/types.h>

#include "render/plan.h"
#include "system/descriptor.h"

namespace bridle {

/// Makes a plan's scratch folder, and knows how to undo what the plan writes.
class Leftovers {
 public:
  explicit Leftovers(const Plan& plan);
  Leftovers(const Leftovers&) = delete;
  Leftovers& operator=(const Leftovers&) = delete;
  ~Leftovers() { remove_scratch(); }

  /// False where the plan can do without the folder, and it could not be made.
  Expected<bool> make_scratch();
  bool scratch_is_full() const;
  void remove_scratch() const;
  /// Only those that changed: a failed command may have named as its output a file that the user wants.
  void remove_outputs() const;

 private:
  const Plan& plan_;
  Words stamps_;
  bool made_ = false;
};

/// A process that does nothing unless bridle is killed outright. Then it ends the compiler's group and tidies
/// up. It starts before the compiler, so that there is no moment without it.
class Guardian {
 public:
  Guardian(const Leftovers& leftovers, const std::string& object_folder);
  Guardian(const Guardian&) = delete;
  Guardian& operator=(const Guardian&) = delete;
  ~Guardian();

  /// For `SpawnOptions::group_report`.
  int lifeline() const { return lifeline_.get(); }

 private:
  pid_t process_ = -1;
  Descriptor lifeline_;
};

}  // namespace bridle
