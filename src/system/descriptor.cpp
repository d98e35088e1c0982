#include "system/descriptor.h"

#include "system/files.h"
#include "system/packing.h"

namespace bridle {

void close_all_descriptors_but(std::initializer_list<int> kept) {
  for (const std::string& path : find_paths("/proc/self/fd/*")) {
    const auto descriptor = static_cast<int>(number_in(name_of(path)));
    if (!llvm::is_contained(kept, descriptor)) ::close(descriptor);
  }
}

}  // namespace bridle
