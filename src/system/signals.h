#pragma once

#include <chrono>
#include <csignal>

#include "system/descriptor.h"

namespace bridle {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::milliseconds;

/// While it lives, signals arrive through a descriptor, so that bridle can pass them on and tidy up first.
class Signals {
 public:
  /// Tells a waiting bridle to read the ledger again. Any other process ignores it.
  static constexpr int nudge = SIGURG;

  Signals();
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;
  /// Ends the process by the signal that asked for that, if one did.
  ~Signals();

  struct Arrived {
    bool nudge = false;
    bool suspend = false;
  };
  /// Reads what has arrived, waiting at most `patience` for the first.
  Arrived take(Milliseconds patience = {});

  /// Waits, and lets Ctrl-Z suspend bridle meanwhile. False where bridle must end.
  bool pause(Milliseconds time);
  /// The signal that asked bridle to end, or 0.
  int ending() const { return ending_; }
  int descriptor() const { return descriptor_.get(); }
  const sigset_t& original_mask() const { return original_; }

  /// Whether a signal that asks bridle to end waits to be taken.
  static bool is_end_pending();

  /// Stops as Ctrl-Z would have, and returns when continued.
  static void suspend_self();

 private:
  sigset_t handled_{};
  sigset_t original_{};
  Descriptor descriptor_;
  int ending_ = 0;
};

}  // namespace bridle
