#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/Support/Allocator.h>
#include <sys/stat.h>

#include "observe/record.h"
#include "system/faults.h"
#include "system/shared_table.h"

namespace bridle {

/// Answers the questions of a record as things stand now. It looks at each path once, so it serves one
/// moment.
class Inspector {
 public:
  /// With `digests`, a file is known by its contents, and that table spares reading it. Without, by its
  /// stamp. Both arguments must outlive the inspector.
  Inspector(const Environment& environment, const SharedTable* digests);

  /// Gives the record's inputs their lasting values. Fails where one has changed since the program saw it.
  Expected<Observations> seal(const Observations& inputs);
  /// Adds the observation of twins, which must come last.
  void add_twins(Observations& observations);
  /// The first of the packed observations that no longer holds, in words; empty where all do.
  std::string first_change(StringRef packed);

  std::string answer(Observation::Kind kind, StringRef subject);
  /// The outermost folder of an absent path that is absent too, or else the path.
  StringRef outermost_absent(StringRef path);

 private:
  struct Entry {
    char kind = 0;
    bool is_link = false;
    struct stat status{};
    std::optional<std::string> contents;
    std::optional<std::string> real_path;
  };

  bool has_met_no_fault(const FaultWatch& watch);
  Entry& entry_for(StringRef path);
  const std::string& contents_of(StringRef path);
  const std::string& real_path_of(StringRef path);
  std::string search(StringRef variable, StringRef name, char least_kind);
  std::string twins_among(ArrayRef<std::pair<Observation::Kind, StringRef>> questions);

  const Environment& environment_;
  const SharedTable* digests_;
  llvm::StringMap<Entry, llvm::BumpPtrAllocator> entries_;
  bool has_met_fault_ = false;
};

/// Of the variables that can change what a program writes.
std::string digest_of_environment(const Environment& environment);

}  // namespace bridle
