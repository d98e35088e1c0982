#pragma once

#include <deque>

#include "cache/folder.h"
#include "cache/stage_key.h"
#include "observe/inspector.h"

namespace bridle {

/// What a step did, apart from writing files.
struct StepMessages {
  std::string output;
  std::string errors;
  double cpu_seconds = 0;
};

/// The results of one graph's steps. Any trouble only means that a step runs.
class StageCache {
 public:
  /// `environment` is what the steps get. All three must outlive the cache. `before_writing` is called
  /// before a hit writes a file.
  StageCache(CacheFolder& folder, const Graph& graph, const Environment& environment,
             std::function<Error()> before_writing);
  StageCache(const StageCache&) = delete;
  StageCache& operator=(const StageCache&) = delete;
  ~StageCache();

  struct Finding {
    std::optional<StepMessages> hit;
    /// There may be a hit once the late input is there.
    bool needs_late_input = false;
  };
  /// After a hit, later steps know the outputs by their digests, and the files are not written yet.
  Finding look_up(const Step& step, bool has_late_input);
  /// Writes those files: all of them before a process starts, or at the end only the command's own.
  Error write_outputs(bool with_scratch_files);

  /// For a step that has succeeded. `inputs` is its sealed record. The error is the reason that the result is
  /// not kept.
  Error store(const Step& step, const Record& record, Observations inputs, const StepMessages& messages);
  /// Seals a record of this machine's.
  Expected<Observations> seal(const Record& record);
  /// A step has ended, with success or not, and time has passed.
  void note_run(const Step& step);
  /// Compressing takes time, so entries are written when a later step has been started.
  Error write_entries();

  /// Of an output of a step that has succeeded, whether or not it is written yet.
  Bytes size_of(const std::string& path) const;
  /// The files beside its outputs that hits have written.
  const Words& further_files() const { return further_files_; }

 private:
  struct UnwrittenEntry {
    std::string stage;
    std::string key;
    Entry entry;
    /// Copies, since a helper may edit an output.
    std::deque<std::string> contents;
  };

  StageKey key_of(const Step& step, bool has_late_input);
  FileDigests digests_of_file(const std::string& path);
  Error restore(const Entry& entry, const StageKey& key);
  Expected<std::string> adapted(const Entry& entry, const StageKey& key, const StoredFile& file,
                                const Words& marker_paths);
  Error write_stored(const std::string& path, StringRef contents, bool is_executable);
  Inspector& inspector();

  CacheFolder& folder_;
  const Graph& graph_;
  const Environment& environment_;
  std::function<Error()> before_writing_;
  std::optional<Inspector> inspector_;
  std::map<std::string, FileDigests> digests_;
  std::map<std::string, StoredFile> unwritten_files_;
  std::vector<UnwrittenEntry> unwritten_entries_;
  Words further_files_;
  CacheCounts counts_;
};

/// The name under which listings and helpers' results are kept.
inline constexpr const char* other_entries = "other";

}  // namespace bridle
