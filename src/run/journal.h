#pragma once

#include "system/places.h"

namespace bridle {

/// One run of a compiler. Times are milliseconds since 1970.
struct Attempt {
  std::int64_t queued = 0;
  std::int64_t started = 0;
  std::int64_t ended = 0;
  Bytes peak = 0;
  int status = 0;
  bool gave_way = false;
  /// Empty for this node.
  std::string node;
  /// Pairs of a time and the MiB then in use, thinned out as they grow.
  std::vector<std::pair<std::int64_t, std::int64_t>> memory;

  void add_sample(std::int64_t time, Bytes used);
};

/// What happened to one compile or link, for `bridle report`.
struct JobRecord {
  /// The same for the jobs of one build.
  std::string build;
  std::string folder;
  std::string name;
  int status = 0;
  bool skipped_nvcc = false;
  /// Zero where the job never had to look.
  Bytes budget = 0;
  Words quirks;
  /// After a failure that was no ordinary error: "cicc crashed", "without -lineinfo", "has less debug
  /// information".
  std::string failure;
  std::string cure;
  std::string cost;
  /// The attempts from this one on were recovery's.
  size_t first_trial = 0;
  std::vector<Attempt> attempts;

  /// Fills in the build and the folder, once.
  void find_origin();
};

std::int64_t journal_time();

/// Adds a line to this node's journal. Trouble only loses the line.
void append_to_journal(JobRecord record, const StateFolders& state);

/// The jobs of every node's journal that ran in `folder` or below; what cannot be read is passed over.
std::vector<JobRecord> read_journal(const StateFolders& state, const std::string& folder);

}  // namespace bridle
