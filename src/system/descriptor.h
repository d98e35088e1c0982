#pragma once

#include <unistd.h>

#include <initializer_list>
#include <utility>

namespace bridle {

/// Owns a file descriptor; negative means none.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() { close(); }

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }
  /// False where a file server has refused what was written.
  bool close() { return number_ < 0 || ::close(std::exchange(number_, -1)) == 0; }

 private:
  int number_ = -1;
};

/// For a process that stays behind its call: a build waits until its pipes and its jobserver are closed.
void close_all_descriptors_but(std::initializer_list<int> kept);

}  // namespace bridle
