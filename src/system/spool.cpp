#include "system/spool.h"

#include <fcntl.h>

#include <array>

#include "system/console.h"
#include "system/places.h"

namespace bridle {
namespace {

constexpr size_t max_in_memory = 16 * mebibyte;
constexpr Bytes end_size = 256 * kibibyte;

Descriptor unnamed_file() {
  const Words folders = temporary_folders(Environment::of_this_process(), 1);
  const std::string path = fresh_scratch_path(folders.empty() ? "." : folders.front());
  Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  ::unlink(path.c_str());
  return file;
}

}  // namespace

void Spool::append(StringRef text) {
  const StringRef fits = text.take_front(max_in_memory - start_.size());
  start_ += fits;
  const StringRef rest = text.drop_front(fits.size());
  if (rest.empty() || is_cut_short_) return;
  if (!overflow_) overflow_ = std::make_shared<Descriptor>(unnamed_file());
  const ssize_t written = ::pwrite(overflow_->get(), rest.data(), rest.size(), overflow_size_);
  overflow_size_ += std::max<ssize_t>(written, 0);
  is_cut_short_ = written != std::ssize(rest);
}

bool Spool::read_overflow(Bytes from, llvm::function_ref<bool(StringRef)> take) const {
  std::array<char, 64 * kibibyte> block;
  while (from < overflow_size_) {
    const ssize_t count =
        ::pread(overflow_->get(), block.data(), std::min(std::ssize(block), overflow_size_ - from), from);
    if (count <= 0 || !take(StringRef(block.data(), count))) return false;
    from += count;
  }
  return true;
}

void Spool::append(const Spool& other) {
  if (empty() && !is_cut_short_) {
    *this = other;
    return;
  }
  append(other.start_);
  const bool has_read_all = other.read_overflow(0, [this](StringRef block) {
    append(block);
    return true;
  });
  is_cut_short_ |= other.is_cut_short_ || !has_read_all;
}

bool Spool::write_to(int descriptor) const {
  const auto write_block = [&](StringRef block) { return write_all(descriptor, block); };
  if (!write_block(start_) || !read_overflow(0, write_block)) return false;
  if (is_cut_short_) errno = ENOSPC;
  return !is_cut_short_;
}

std::string Spool::start_and_end() const {
  std::string text = start_;
  if (overflow_size_ > end_size) text += '\n';
  read_overflow(std::max<Bytes>(overflow_size_ - end_size, 0), [&](StringRef block) {
    text += block;
    return true;
  });
  return text;
}

}  // namespace bridle
