// What a parked compiler does: it forks for each client. protocol.h has the messages.
#pragma once

#include <stddef.h>

/// The descriptors that a client has sent.
struct ForkRequest {
  int output;
  int errors;
  int folder;
  int texts;
};

/// SIGCHLD and SIGTERM must be blocked. Returns only in a child, which has none of the server's descriptors.
/// The server ends when it has been idle for `idle_seconds`, gets SIGTERM, or misses the file
/// `proof_of_life`.
struct ForkRequest serve_forks(size_t idle_seconds, const char* proof_of_life);
