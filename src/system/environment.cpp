#include "system/environment.h"

#include <unistd.h>

namespace bridle {

Environment Environment::of_this_process() {
  Words entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return Environment(std::move(entries));
}

std::string Environment::get(StringRef name, StringRef otherwise) const {
  for (StringRef entry : entries_) {
    if (entry.consume_front(name) && entry.consume_front("="))
      return (entry.empty() ? otherwise : entry).str();
  }
  return otherwise.str();
}

Environment Environment::with(const EnvironmentChanges& changes) const {
  Words entries;
  for (const std::string& entry : entries_) {
    if (!changes.contains(StringRef(entry).split('=').first.str())) entries.push_back(entry);
  }
  for (const auto& [name, value] : changes) {
    if (value) entries.push_back(name + "=" + *value);
  }
  return Environment(std::move(entries));
}

}  // namespace bridle
