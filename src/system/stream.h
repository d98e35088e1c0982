#pragma once

#include "system/basics.h"
#include "system/descriptor.h"

namespace bridle {

/// Collects what a child process writes.
class Stream {
 public:
  Stream() = default;
  static Expected<Stream> pipe();
  /// A terminal where `original` is one, so that a compiler keeps its colours and line width.
  static Expected<Stream> like(int original);

  int writer() const { return writer_.get(); }
  /// Negative once the last writer has gone.
  int reader() const { return reader_.get(); }
  void close_writer() { writer_.close(); }
  /// Appends what has arrived, without waiting.
  void drain(std::string& text);

 private:
  Stream(int reader, int writer);

  Descriptor reader_;
  Descriptor writer_;
};

}  // namespace bridle
