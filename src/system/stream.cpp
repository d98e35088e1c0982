#include "system/stream.h"

#include <fcntl.h>
#include <pty.h>

#include <array>
#include <cstring>

namespace bridle {

Stream::Stream(int reader, int writer) : reader_(reader), writer_(writer) {
  ::fcntl(reader, F_SETFD, FD_CLOEXEC);
  ::fcntl(writer, F_SETFD, FD_CLOEXEC);
  ::fcntl(reader, F_SETFL, O_NONBLOCK);
}

Expected<Stream> Stream::pipe() {
  std::array<int, 2> ends{};
  if (::pipe(ends.data()) != 0) return fail("cannot make a pipe: {0}", std::strerror(errno));
  return Stream(ends[0], ends[1]);
}

Expected<Stream> Stream::like(int original) {
  termios modes{};
  if (::tcgetattr(original, &modes) != 0) return pipe();
  ::cfmakeraw(&modes);
  winsize size{};
  ::ioctl(original, TIOCGWINSZ, &size);
  int reader = -1;
  int writer = -1;
  if (::openpty(&reader, &writer, nullptr, &modes, &size) != 0) return pipe();
  return Stream(reader, writer);
}

void Stream::drain(std::string& text) {
  std::array<char, 64 * kibibyte> block;
  while (reader_) {
    const ssize_t count = ::read(reader_.get(), block.data(), block.size());
    if (count > 0) {
      text.append(block.data(), count);
    } else if (count < 0 && errno == EAGAIN) {
      return;
    } else {
      reader_.close();
    }
  }
}

}  // namespace bridle
