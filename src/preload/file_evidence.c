#include "file_evidence.h"

#include <string.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

// As statfs(2) lists them; older headers lack some.
enum {
  ext_magic = 0xef53,
  xfs_magic = 0x58465342,
  tmpfs_magic = 0x01021994,
  zfs_magic = 0x2fc12fc1,
  nfs_magic = 0x6969,
  lustre_magic = 0x0bd00bd0,
  gpfs_magic = 0x47504653,
  squashfs_magic = 0x73717368,
  overlay_magic = 0x794c7630,
};
static const uint32_t btrfs_magic = 0x9123683e;
static const uint32_t erofs_magic = 0xe0f5e1e2;

enum StampProof stamp_proof_of(int descriptor) {
  struct statfs system;
  if (fstatfs(descriptor, &system) != 0) return proof_never;
  const uint32_t type = (uint32_t)system.f_type;
  if (type == ext_magic || type == xfs_magic || type == btrfs_magic || type == tmpfs_magic ||
      type == zfs_magic)
    return (system.f_flags & ST_RDONLY) != 0 ? proof_while_mounted : proof_always;
  if (type == nfs_magic || type == lustre_magic || type == gpfs_magic) return proof_after_open;
  if (type == squashfs_magic || type == erofs_magic || type == overlay_magic) return proof_while_mounted;
  return proof_never;
}

bool has_settled(const struct stat* status, enum StampProof proof) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  const int64_t milliseconds = ((int64_t)(now.tv_sec - status->st_ctim.tv_sec) * 1000) +
                               ((now.tv_nsec - status->st_ctim.tv_nsec) / 1000000);
  // A server's clock may be minutes behind this one.
  if (proof == proof_after_open) return milliseconds > 300000;
  // Times come in ticks of up to 10 ms, or in whole seconds.
  return milliseconds > (status->st_ctim.tv_nsec == 0 ? 2000 : 20);
}

uint64_t quick_hash(int descriptor) {
  uint64_t block[2048];
  uint64_t hash = 1;
  for (off_t position = 0;;) {
    const ssize_t count = pread(descriptor, block, sizeof block, position);
    if (count < 0) return 0;
    if (count == 0) return hash | 1;
    position += count;
    const size_t words = ((size_t)count + sizeof *block - 1) / sizeof *block;
    memset((char*)block + count, 0, (words * sizeof *block) - (size_t)count);
    for (size_t index = 0; index < words; ++index) {
      hash = (hash ^ block[index]) * 0x9e3779b97f4a7c15;
      hash ^= hash >> 29;
    }
  }
}
