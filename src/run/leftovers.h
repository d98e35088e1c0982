#pragma once

#include "render/plan.h"

namespace bridle {

/// Makes a plan's scratch folder, and knows how to undo what the plan writes.
class Leftovers {
 public:
  explicit Leftovers(const Plan& plan);
  Leftovers(const Leftovers&) = delete;
  Leftovers& operator=(const Leftovers&) = delete;
  ~Leftovers();

  /// False where the plan can do without the folder, and it could not be made.
  Expected<bool> make_scratch();
  bool scratch_is_full() const;
  /// Only those that changed: a failed command may have named as its output a file that the user wants.
  void remove_outputs() const;

  /// For another process to remove: the scratch folder, `object_folder`, and each output with its old stamp.
  Words list(const std::string& object_folder) const;
  static void remove_listed(ArrayRef<std::string> list);

 private:
  const Plan& plan_;
  Words stamps_;
  bool made_ = false;
};

}  // namespace bridle
