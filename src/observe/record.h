#pragma once

#include "system/environment.h"

namespace bridle {

/// One question that a program asked of its surroundings, and the answer.
struct Observation {
  enum class Kind : char {
    contents = 'R',   ///< of a file: its stamp, or its digest
    path_kind = 'T',  ///< a letter of `PathKind`
    real_path = 'P',  ///< empty where the path leads through no link
    link = 'K',
    entries = 'D',  ///< of a folder
    program = 'Q',  ///< where PATH leads for a name
    library = 'L',  ///< the same for LD_LIBRARY_PATH
    variable = 'V',
    environment = 'E',  ///< all variables that count
    working_folder = 'C',
    logical_folder = 'G',  ///< PWD, where it leads to the working folder
    processor = 'N',
    twins = 'Y',  ///< which of the paths before it are one file, as #pragma once sees it
  };

  Kind kind;
  std::string subject;
  std::string value;
};
/// The subject of a working folder that a program has met only in the real path of a relative one.
inline constexpr const char* path_was_resolved = "resolved";
using Observations = std::vector<Observation>;

/// What the processes of one step did. Files in its scratch folder are apart from the rest.
struct Record {
  /// The contents of a file are still its stamp, and only what concerns files has a value yet.
  Observations inputs;
  /// Scratch files that it read without having written them.
  Words scratch_reads;
  /// Files that it wrote from their start and left, in the scratch folder or not.
  Words written;
  Words appended;
  /// The real paths of files that it could not write whole, and the first reason.
  Words failed_writes;
  std::string write_problem;
  Words process_ids;
  bool has_formatted_time = false;
  bool has_script = false;
  /// Why it may have done more than this; empty where it has not.
  std::string gap;
};

/// The library that writes records, under a name that LD_PRELOAD can hold; empty where there is none.
const std::string& observer_library();
/// `library`, or a link to it where LD_PRELOAD cannot hold its path.
Expected<std::string> preloadable(const std::string& library);
/// The loader splits LD_PRELOAD at blanks and colons, and expands "$".
inline bool can_be_preloaded(StringRef path) { return path.find_first_of(" :$") == StringRef::npos; }
/// The libraries in LD_PRELOAD that are not bridle's.
Words foreign_preloads(const Environment& environment);

/// False for a program that is linked statically, which the library cannot enter.
bool can_observe(const std::string& program);
/// Makes an empty record at `path`, and returns the variables that make a program write to it.
Expected<EnvironmentChanges> start_record(const std::string& path, const Environment& environment);
/// `command` has run with `environment`.
Record read_record(const std::string& path, const Words& command, const Environment& environment);

/// The value of an observation that `path` resolves to `resolved`, in the working folder `folder`.
StringRef unless_plain(StringRef path, StringRef resolved, StringRef folder);

std::string pack_observations(const Observations& observations);
/// Calls `visit` on each, until that returns false. False also after damage.
bool for_each_packed(StringRef packed,
                     llvm::function_ref<bool(Observation::Kind, StringRef, StringRef)> visit);

}  // namespace bridle
