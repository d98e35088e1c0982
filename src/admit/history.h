#pragma once

#include "admit/course.h"
#include "system/descriptor.h"
#include "toolchain/call.h"

namespace bridle {

struct Prediction {
  Bytes peak = 0;
  /// Nothing like this job has run before.
  bool is_guess = true;
};

/// What a job is remembered by, from its own source and flags to the folder that it shares with others.
struct JobKeys {
  std::uint64_t own = 0;
  std::uint64_t same_includes = 0;
  std::uint64_t same_folder = 0;
  /// For a job with no history at all.
  Bytes first_guess = 0;
  bool has_device_code = false;

  static JobKeys of(const Command& command, const Toolchain& toolchain);
};

/// The peak memory of past jobs, in a hash table of fixed size. Each record carries its own check and is
/// written in one call, so writers need no lock, on NFS either: a clash or a torn write only forgets a job.
class History {
 public:
  explicit History(const std::string& folder);

  Prediction predict(const JobKeys& keys) const;
  /// A job that did not finish needs at least what it had reached.
  void record(const JobKeys& keys, Bytes peak, bool finished);

  /// How the job's memory went when it last finished.
  Course course(const JobKeys& keys) const;
  void record_course(const JobKeys& keys, const Course& course, Bytes peak);

  /// How long the job took. Kept only where it could run on another node, which a short one does not.
  std::optional<double> seconds(const JobKeys& keys) const;
  void record_seconds(const JobKeys& keys, double seconds);

 private:
  std::optional<Bytes> find(std::uint64_t key) const;
  void store(std::uint64_t key, Bytes peak);

  Descriptor file_;
};

}  // namespace bridle
