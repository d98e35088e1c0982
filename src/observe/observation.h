#pragma once

#include "system/basics.h"

namespace bridle {

/// One question that a program asked of its surroundings, and the answer.
struct Observation {
  enum class Kind : char {
    contents = 'R',   ///< of a file: its stamp, or its digest
    path_kind = 'T',  ///< a letter of `PathKind`
    size_and_time = 'Z',
    real_path = 'P',  ///< empty where the path leads through no link
    link = 'K',
    entries = 'D',  ///< of a folder
    program = 'Q',  ///< where PATH leads for a name
    library = 'L',  ///< the same for LD_LIBRARY_PATH
    variable = 'V',
    script_variables = 'M',  ///< those whose names stand in a script
    environment = 'E',       ///< all variables but those of the login and the batch job
    working_folder = 'C',
    logical_folder = 'G',  ///< PWD, where it leads to the working folder
    processor = 'N',
    twins = 'Y',  ///< which of the paths before it are one file, as #pragma once sees it
  };

  Kind kind;
  std::string subject;
  std::string value;

  bool operator==(const Observation&) const = default;
};
using Observations = std::vector<Observation>;

/// The subject of a working folder that a program has met only in the real path of a relative one.
inline constexpr const char* path_was_resolved = "resolved";

/// The value of an observation that `path` resolves to `resolved`, in the working folder `folder`.
StringRef unless_plain(StringRef path, StringRef resolved, StringRef folder);

std::string pack_observations(const Observations& observations);
/// Calls `visit` on each, until that returns false. False also after damage.
bool for_each_packed(StringRef packed,
                     llvm::function_ref<bool(Observation::Kind, StringRef, StringRef)> visit);

}  // namespace bridle
