// What a file's stamp proves, by its file system. Both C and C++ read this.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#ifdef __cplusplus
extern "C" {
#endif

// Inode, size, and the times of the last write and the last change.
#define STAMP_FORMAT "%lu %ld %ld.%ld %ld.%ld"
// After a stamp that proves too little: the `quick_hash` of the contents.
static const char hash_separator = '#';

/// When an unchanged stamp proves that a file's contents are unchanged.
enum StampProof {
  /// A local file system: its kernel sets the time of change at each write.
  proof_always,
  /// A file server does that too, but its client answers stat() from memory, and asks only on open().
  proof_after_open,
  /// An image may have fixed times, so its next release can have the same stamps.
  proof_while_mounted,
  /// FUSE, and whatever is not known.
  proof_never,
};

/// For the file system of an open file.
enum StampProof stamp_proof_of(int descriptor);

/// Whether the file's last change is so long ago that another would give it a new stamp.
bool has_settled(const struct stat* status, enum StampProof proof);

/// Of all that the descriptor's file holds; zero after an error. It tells a change, and is no match for an
/// attacker.
uint64_t quick_hash(int descriptor);

#ifdef __cplusplus
}
#endif
