#include "observe/observation.h"

#include <llvm/Support/Path.h>

namespace bridle {

StringRef unless_plain(StringRef path, StringRef resolved, StringRef folder) {
  llvm::SmallString<256> plain(path.starts_with("/") ? "" : folder);
  llvm::sys::path::append(plain, path);
  if (plain != resolved) llvm::sys::path::remove_dots(plain, true);
  return plain == resolved ? "" : resolved;
}

// As the observer writes its events: a letter, and two texts that end in NUL.
std::string pack_observations(const Observations& observations) {
  std::string packed;
  for (const Observation& each : observations) {
    packed.push_back(static_cast<char>(each.kind));
    packed.append(each.subject).push_back('\0');
    packed.append(each.value).push_back('\0');
  }
  return packed;
}

bool for_each_packed(StringRef packed,
                     llvm::function_ref<bool(Observation::Kind, StringRef, StringRef)> visit) {
  while (!packed.empty()) {
    const size_t middle = packed.find('\0', 1);
    if (middle == StringRef::npos) return false;
    const size_t end = packed.find('\0', middle + 1);
    if (end == StringRef::npos) return false;
    if (!visit(static_cast<Observation::Kind>(packed.front()), packed.slice(1, middle),
               packed.slice(middle + 1, end)))
      return false;
    packed = packed.drop_front(end + 1);
  }
  return true;
}

}  // namespace bridle
