#include "system/readiness.h"

#include <poll.h>

#include <thread>

namespace bridle {

void wait_until_readable(ArrayRef<int> descriptors, std::chrono::steady_clock::duration patience) {
  using std::chrono::milliseconds;
  std::vector<pollfd> sources;
  for (const int descriptor : descriptors) sources.push_back({.fd = descriptor, .events = POLLIN});
  const auto time = std::clamp<std::int64_t>(std::chrono::ceil<milliseconds>(patience).count(), 0, INT32_MAX);
  // Callers look for themselves afterwards, so a refusal only makes them poll.
  if (::poll(sources.data(), sources.size(), static_cast<int>(time)) < 0 && errno != EINTR)
    std::this_thread::sleep_for(milliseconds(5));
}

}  // namespace bridle
