#pragma once

#include "run/journal.h"
#include "run/supervisor.h"

namespace bridle {

/// How to run a command, apart from what it says.
struct Setup {
  Claim claim = Claim::usual;
  /// The least that admission is to predict.
  Bytes least_memory = 0;
  /// Which of the usable temporary folders to take.
  size_t temporary_folder = 0;
  std::optional<double> time_limit;
  /// Idle cores may go to the command's architectures.
  bool may_add_threads = false;
  /// As in Supervision, for a run on this machine.
  std::optional<double> stall_limit;

  bool operator==(const Setup&) const = default;
};

/// Takes a command through render, admit and run.
class Runner {
 public:
  Runner(Signals& signals, std::string object_folder)
      : signals_(signals), object_folder_(std::move(object_folder)) {}

  /// Waits for a lease, and queues again whenever the command has to give way.
  Expected<Outcome> run(const Command& command, const Context& context, const Setup& setup);
  /// The same for a plan that was rendered already.
  Expected<Outcome> run(const Plan& plan, const Command& command, const Context& context, const Setup& setup);

  Signals& signals() const { return signals_; }
  /// Gathers every run, until it is taken for the journal.
  JobRecord& record() { return record_; }
  /// A folder that lasts as long as this call of bridle, made on first use.
  const std::string& object_folder() const;

 private:
  Signals& signals_;
  std::string object_folder_;
  JobRecord record_;
};

/// A fresh path in the temporary folder of that rank, or in the last one where there are fewer.
std::string scratch_path_for(const Context& context, size_t rank = 0);

/// The source of a command, or else its output, for messages.
std::string job_name(const Command& command);

}  // namespace bridle
