#pragma once

#include <map>

#include "cache/stage_key.h"

namespace bridle {

/// The contents of a step's outputs, by their places in its entry.
using OutputContents = std::map<std::string, StringRef>;

/// Looks for a value in all that a step has given. Finding it shows that it has reached the result. Not
/// finding it proves nothing, since a program can hash it.
class OutputSearch {
 public:
  /// All three must outlive it. `entry` has its messages already.
  OutputSearch(const Entry& entry, const StageKey& key, const OutputContents& outputs);

  bool shows(StringRef value) const;
  /// The same, less the line markers of preprocessed text.
  bool shows_in_code(StringRef value) const;
  /// Only where it could not be replaced: in binary files, lists of bytes, messages, and the names of further
  /// files.
  bool shows_for_good(StringRef value) const;

  bool has_messages() const { return !entry_.output.empty() || !entry_.errors.empty(); }
  bool has_text() const { return !texts_.empty(); }
  /// An output is compressed, or of an unknown format.
  bool is_opaque() const { return is_opaque_; }
  bool has_debug_information() const { return has_debug_information_; }
  /// Empty where the step has made none.
  StringRef module_id() const { return module_id_; }

 private:
  void add_binary(StringRef contents);

  const Entry& entry_;
  std::vector<StringRef> binaries_;
  std::vector<StringRef> texts_;
  Words code_;
  std::string further_paths_;
  std::string listed_bytes_;
  StringRef module_id_;
  bool is_opaque_ = false;
  bool has_debug_information_ = false;
};

}  // namespace bridle
