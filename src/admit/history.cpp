#include "admit/history.h"

#include <fcntl.h>
#include <llvm/Support/xxhash.h>

#include <array>

#include "system/files.h"

namespace bridle {
namespace {

constexpr size_t bucket_count = 32768;
constexpr Bytes guess_for_device_code = 1536 * mebibyte;
constexpr Bytes guess_for_host_code = 512 * mebibyte;
/// A course's tail is stored in these parts of the peak.
constexpr int tail_parts = 64;

struct Record {
  std::uint64_t key = 0;
  std::uint32_t mebibytes = 0;
  std::uint32_t check = 0;

  std::uint32_t expected_check() const { return ((key + mebibytes) * 0x9e3779b97f4a7c15 >> 32) | 1; }
  bool is_whole() const { return check == expected_check(); }
};
using Bucket = std::array<Record, 4>;

off_t bucket_position(std::uint64_t key) { return static_cast<off_t>(key % bucket_count * sizeof(Bucket)); }

Bucket read_bucket(int file, std::uint64_t key) {
  Bucket bucket{};
  return ::pread(file, bucket.data(), sizeof bucket, bucket_position(key)) < 0 ? Bucket{} : bucket;
}

// Files that include the same headers need much the same memory.
std::string includes_of(const std::string& source) {
  const std::string text = read_start(source, 16 * kibibyte);
  std::string includes;
  for (StringRef line : llvm::split(text, '\n')) {
    line = line.trim();
    if (line.consume_front("#") && line.ltrim().starts_with("include")) includes += line;
  }
  return includes;
}

bool moves_memory(const Argument& argument) {
  return llvm::any_of(std::array{"-O", "-G", "-t", "-arch", "-gencode", "--offload-arch=", "-dlto",
                                 "-split-compile", "--host-only"},
                      [&](const char* id) { return argument.is(id); }) ||
         argument.spelling.starts_with("-g") || argument.spelling.starts_with("-flto");
}

}  // namespace

JobKeys JobKeys::of(const Command& command, const Toolchain& toolchain) {
  const Words sources = command.sources();
  std::string kind = format("{0} {1}", toolchain.program, static_cast<int>(command.mode()));
  for (const Argument& argument : llvm::make_filter_range(command.arguments, moves_memory))
    kind += argument.text();
  // A link is known by its output's name alone, which another build folder shares.
  const std::string path = sources.empty() ? name_of(command.output()) : absolute_path(sources.front());
  const std::string includes = sources.empty() ? "" : includes_of(sources.front());
  const bool has_device_code =
      !command.has("--host-only") &&
      (command.has_language("cuda") || command.has_language("hip") || command.has("-dlink") ||
       command.has("-fgpu-rdc") || command.value_of("-rdc") == "true");
  return {llvm::xxh3_64bits(kind + " file " + path),
          llvm::xxh3_64bits(kind + " includes " + (includes.empty() ? path : folder_of(path) + includes)),
          llvm::xxh3_64bits(kind + " folder " + folder_of(path)),
          has_device_code ? guess_for_device_code : guess_for_host_code, has_device_code};
}

History::History(const std::string& folder) {
  const auto open = [&] {
    return Descriptor(::open((folder + "/history-v1").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  };
  file_ = open();
  if (file_) return;
  make_folders(folder);
  file_ = open();
}

std::optional<Bytes> History::find(std::uint64_t key) const {
  for (const Record& record : read_bucket(file_.get(), key)) {
    if (record.key == key && record.is_whole()) return record.mebibytes * mebibyte;
  }
  return std::nullopt;
}

void History::store(std::uint64_t key, Bytes peak) {
  Record fresh{key, static_cast<std::uint32_t>((peak + mebibyte - 1) / mebibyte), 0};
  fresh.check = fresh.expected_check();
  const Bucket bucket = read_bucket(file_.get(), key);
  const auto* place = llvm::find_if(bucket, [&](const Record& record) { return record.key == key; });
  if (place != bucket.end() && place->check == fresh.check) return;
  if (place == bucket.end())
    place = llvm::find_if(bucket, [](const Record& record) { return !record.is_whole(); });
  // A full bucket forgets its smallest job, whose loss is the least dangerous.
  if (place == bucket.end()) place = std::ranges::min_element(bucket, {}, &Record::mebibytes);
  const auto offset = static_cast<off_t>((place - bucket.begin()) * sizeof(Record));
  std::ignore = ::pwrite(file_.get(), &fresh, sizeof fresh, bucket_position(key) + offset);
}

Prediction History::predict(const JobKeys& keys) const {
  if (const auto own = find(keys.own)) return {*own, false};
  if (const auto alike = find(keys.same_includes)) return {*alike * 5 / 4, false};
  const auto neighbours = find(keys.same_folder);
  return {neighbours ? std::max(*neighbours * 3 / 2, keys.first_guess / 4) : keys.first_guess, true};
}

// A course has a record of its own, whose small number a full bucket forgets before any large job.
Course History::course(const JobKeys& keys) const {
  const auto number = static_cast<int>(find(keys.own + 1).value_or(0) / mebibyte);
  const Bytes peak = number == 0 ? 0 : find(keys.own).value_or(0);
  return peak == 0 ? Course{} : Course{number / tail_parts, peak * (number % tail_parts + 1) / tail_parts};
}

void History::record_course(const JobKeys& keys, const Course& course, Bytes peak) {
  if (course.crests == 0 && !find(keys.own + 1)) return;
  const auto parts_in_tail = static_cast<int>(course.tail * tail_parts / (peak + 1));
  store(keys.own + 1, (course.crests * tail_parts + parts_in_tail) * mebibyte);
}

// A duration has a record of its own, with tenths of a second in the place of MiB.
std::optional<double> History::seconds(const JobKeys& keys) const {
  const std::optional<Bytes> stored = find(~keys.own);
  return stored ? std::optional(static_cast<double>(*stored) / mebibyte / 10) : std::nullopt;
}

void History::record_seconds(const JobKeys& keys, double seconds) {
  store(~keys.own, static_cast<Bytes>(seconds * 10) * mebibyte);
}

void History::record(const JobKeys& keys, Bytes peak, bool finished) {
  if (!finished && peak <= predict(keys).peak) return;
  store(keys.own, peak);
  // A group remembers its largest member, and forgets it slowly.
  for (const std::uint64_t group : {keys.same_includes, keys.same_folder}) {
    const Bytes before = find(group).value_or(0);
    store(group, std::max(peak, before - (before / 16)));
  }
}

}  // namespace bridle
