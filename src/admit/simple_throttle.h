#pragma once

#include "admit/machine.h"
#include "system/descriptor.h"
#include "system/process_facts.h"

namespace bridle {

/// Bounds compiles on a node where no folder can hold a ledger. The memory is cut into one share for each
/// core, and a job holds as many shares as its prediction needs. A share is the name of an abstract socket,
/// which needs no file and is freed when its holder ends. There is no order, and no eviction.
class MemoryShares {
 public:
  /// Takes all that `predicted` needs, or nothing. Jobs with the same `queue` compete.
  bool try_to_take(Bytes predicted, const Machine& machine, std::uint64_t queue);

 private:
  std::vector<Descriptor> held_;
};

/// Tells the user that compiles are bounded so, unless another call in the same build has.
void say_once_that_ledger_is_missing(const ProcessFacts& build, const Words& folders_tried);

}  // namespace bridle
