#pragma once

#include <llvm/Support/VersionTuple.h>

#include "system/basics.h"

namespace bridle {

using Version = llvm::VersionTuple;

/// Reads the leading numbers of "12.4.131" or "6.2.41134-65d174c3e"; empty where there are none.
Version parse_version(StringRef text);

/// Bounds such as ">=12.1, <12.4". A bound compares as many parts as it has, so "12.4" holds 12.4.131.
class VersionRange {
 public:
  static Expected<VersionRange> parse(StringRef text);

  bool is_unbounded() const { return bounds_.empty(); }
  /// An unknown (empty) version lies outside every bound.
  bool holds(const Version& version) const;

 private:
  struct Bound {
    Version version;
    bool below, equal, above;
  };
  std::vector<Bound> bounds_;
};

}  // namespace bridle
