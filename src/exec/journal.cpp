#include "exec/journal.h"

#include <fcntl.h>
#include <llvm/Support/JSON.h>

#include <chrono>

#include "system/descriptor.h"
#include "system/files.h"
#include "system/json_text.h"

namespace bridle {
namespace json = llvm::json;

namespace {

/// In the order of `Verification`.
constexpr std::array<StringRef, 4> verification_names{"", "same", "unsure", "differs"};

}  // namespace

// llvm::json finds these by argument-dependent lookup.
// NOLINTBEGIN(readability-identifier-naming, misc-use-anonymous-namespace)
static bool fromJSON(const json::Value& value, StageRun& run, json::Path path) {
  json::ObjectMapper fields(value, path);
  return fields && fields.map("name", run.name) && fields.map("target", run.target) &&
         fields.map("queued", run.queued) && fields.map("started", run.started) &&
         fields.map("ended", run.ended) && fields.map("cpu", run.cpu_seconds) &&
         fields.map("peak", run.peak) && fields.map("cached", run.was_cached) &&
         fields.map("saved", run.saved_seconds) && fields.mapOptional("snapshot", run.snapshot_seconds);
}

static bool fromJSON(const json::Value& value, Verification& verification, json::Path /*path*/) {
  const auto* const name = llvm::find(verification_names, value.getAsString().value_or(""));
  if (name != verification_names.end())
    verification = static_cast<Verification>(name - verification_names.begin());
  return true;
}

static bool fromJSON(const json::Value& value, NamedSize& cost, json::Path path) {
  json::ObjectMapper fields(value, path);
  return fields && fields.map("path", cost.path) && fields.map("bytes", cost.bytes);
}

static bool fromJSON(const json::Value& value, Attempt& attempt, json::Path path) {
  json::ObjectMapper fields(value, path);
  std::vector<std::int64_t> samples;
  const bool is_whole = fields && fields.map("queued", attempt.queued) &&
                        fields.map("started", attempt.started) && fields.map("ended", attempt.ended) &&
                        fields.map("peak", attempt.peak) && fields.map("status", attempt.status) &&
                        fields.map("gave_way", attempt.was_evicted) && fields.map("node", attempt.node) &&
                        fields.map("memory", samples) && fields.mapOptional("stages", attempt.stages);
  for (size_t index = 0; index + 1 < samples.size(); index += 2)
    attempt.memory.emplace_back(attempt.started + samples[index], samples[index + 1]);
  return is_whole;
}

static bool fromJSON(const json::Value& value, JournalEntry& record, json::Path path) {
  json::ObjectMapper fields(value, path);
  return fields && fields.map("build", record.build) && fields.map("folder", record.folder) &&
         fields.map("name", record.name) && fields.map("status", record.status) &&
         fields.map("skipped_nvcc", record.skipped_nvcc) && fields.map("budget", record.budget) &&
         fields.map("quirks", record.quirks) && fields.map("failure", record.failure) &&
         fields.map("cure", record.cure) && fields.map("cost", record.cost) &&
         fields.map("first_trial", record.first_trial) && fields.map("attempts", record.attempts) &&
         fields.mapOptional("why_nvcc", record.why_nvcc) &&
         fields.mapOptional("headers", record.code.headers) &&
         fields.mapOptional("kernels", record.code.kernels) &&
         fields.mapOptional("no_device_code", record.code.lacks_device_code) &&
         fields.mapOptional("own_cpu", record.own_cpu_seconds) &&
         fields.mapOptional("device_code", record.code.device_code_size) &&
         fields.mapOptional("call", record.call) && fields.mapOptional("why_uncached", record.why_uncached) &&
         fields.mapOptional("verdict", record.verification) &&
         fields.mapOptional("interrupted", record.was_interrupted) && !record.attempts.empty();
}
// NOLINTEND(readability-identifier-naming, misc-use-anonymous-namespace)

namespace {

constexpr size_t max_samples = 48;
/// A full journal becomes the one older file, so a node keeps at most twice this.
constexpr Bytes max_journal = 32 * mebibyte;
constexpr size_t max_journals = 32;

void write_seconds(StringRef key, double value, json::OStream& out) {
  out.attributeBegin(key);
  out.rawValue(format("{0:f3}", value));
  out.attributeEnd();
}

void write_stage_run(const StageRun& run, json::OStream& out) {
  out.attribute("name", run.name);
  out.attribute("target", as_utf8(run.target));
  out.attribute("queued", run.queued);
  out.attribute("started", run.started);
  out.attribute("ended", run.ended);
  write_seconds("cpu", run.cpu_seconds, out);
  out.attribute("peak", run.peak);
  out.attribute("cached", run.was_cached);
  write_seconds("saved", run.saved_seconds, out);
  if (run.snapshot_seconds) write_seconds("snapshot", *run.snapshot_seconds, out);
}

void write_attempt(const Attempt& attempt, json::OStream& out) {
  out.attribute("queued", attempt.queued);
  out.attribute("started", attempt.started);
  out.attribute("ended", attempt.ended);
  out.attribute("peak", attempt.peak);
  out.attribute("status", attempt.status);
  out.attribute("gave_way", attempt.was_evicted);
  out.attribute("node", as_utf8(attempt.node));
  out.attributeArray("stages", [&] {
    for (const StageRun& run : attempt.stages) out.object([&] { write_stage_run(run, out); });
  });
  out.attributeArray("memory", [&] {
    for (const auto& [time, used] : attempt.memory) {
      out.value(time - attempt.started);
      out.value(used);
    }
  });
}

}  // namespace

std::string journal_line(const JournalEntry& record) {
  std::string line;
  llvm::raw_string_ostream stream(line);
  json::OStream out(stream);
  out.object([&] {
    for (const auto& [key, text] : {std::pair("build", &record.build),
                                    {"folder", &record.folder},
                                    {"name", &record.name},
                                    {"failure", &record.failure},
                                    {"cure", &record.cure},
                                    {"cost", &record.cost},
                                    {"why_nvcc", &record.why_nvcc},
                                    {"why_uncached", &record.why_uncached}}) {
      out.attribute(key, as_utf8(*text));
    }
    out.attribute("verdict", verification_names[static_cast<size_t>(record.verification)]);
    out.attribute("status", record.status);
    if (record.was_interrupted) out.attribute("interrupted", true);
    out.attribute("skipped_nvcc", record.skipped_nvcc);
    out.attribute("budget", record.budget);
    out.attribute("first_trial", record.first_trial);
    out.attribute("quirks", json::Array(record.quirks));
    out.attribute("call", json::Array(llvm::map_range(record.call, as_utf8)));
    out.attribute("device_code", record.code.device_code_size);
    out.attribute("no_device_code", record.code.lacks_device_code);
    write_seconds("own_cpu", record.own_cpu_seconds, out);
    for (const auto& [key, sizes] :
         {std::pair("headers", &record.code.headers), {"kernels", &record.code.kernels}}) {
      out.attributeBegin(key);
      out.value(json::Array(llvm::map_range(*sizes, [](const NamedSize& size) -> json::Value {
        return json::Object{{"path", as_utf8(size.path)}, {"bytes", size.bytes}};
      })));
      out.attributeEnd();
    }
    out.attributeArray("attempts", [&] {
      for (const Attempt& attempt : record.attempts) out.object([&] { write_attempt(attempt, out); });
    });
  });
  return line + "\n";
}

void Attempt::add_sample(std::int64_t time, Bytes used) {
  const std::int64_t spacing = (time - started) / static_cast<std::int64_t>(max_samples);
  if (memory.size() > 1 && time - memory[memory.size() - 2].first < spacing) {
    memory.back() = {time, std::max(memory.back().second, used / mebibyte)};
    return;
  }
  memory.emplace_back(time, used / mebibyte);
  if (memory.size() <= max_samples) return;
  // Each pair keeps its higher value, so that no peak is lost.
  for (size_t index = 0; index < memory.size(); index += 2) {
    const auto later = memory[std::min(index + 1, memory.size() - 1)];
    memory[index / 2] = {later.first, std::max(memory[index].second, later.second)};
  }
  memory.resize((memory.size() + 1) / 2);
}

std::int64_t journal_time() {
  using std::chrono::milliseconds;
  return std::chrono::duration_cast<milliseconds>(std::chrono::system_clock::now().time_since_epoch())
      .count();
}

void append_to_journal(const JournalEntry& record, const StateFolders& state) {
  if (record.attempts.empty()) return;
  // One file for each node, as appending is atomic only there when the folder is on NFS.
  const std::string folder = state.lasting + "/journal-v1";
  const std::string path = folder + "/" + host_name();
  const auto open = [&] {
    return Descriptor(::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600));
  };
  Descriptor file = open();
  if (!file) {
    make_folders(folder);
    file = open();
  }
  const std::string line = journal_line(record);
  const ssize_t written = ::write(file.get(), line.data(), line.size());
  const off_t end = ::lseek(file.get(), 0, SEEK_CUR);
  // Only the writer that crosses the limit moves the file, and only the first writer tidies the folder.
  if (end >= max_journal && end - written < max_journal) ::rename(path.c_str(), (path + ".old").c_str());
  if (end == written) keep_newest(folder, max_journals);
}

std::vector<JournalEntry> read_journal_lines(StringRef text) {
  std::vector<JournalEntry> records;
  for (StringRef line : llvm::split(text, '\n')) {
    // A write that a full disk cut short has the next record on its line. The parser recurses on brackets.
    line = line.substr(line.rfind(R"({"build":)"));
    if (line.empty() || line.count('[') + line.count('{') > 5000) continue;
    if (std::optional<JournalEntry> record = if_possible(json::parse<JournalEntry>(line)))
      records.push_back(std::move(*record));
  }
  return records;
}

std::vector<JournalEntry> read_journal(const StateFolders& state, const std::string& folder) {
  std::vector<JournalEntry> records;
  const std::string top = as_utf8(folder);
  for (const std::string& path : find_paths(escape_glob(state.lasting) + "/journal-v1/*")) {
    for (JournalEntry& record : read_journal_lines(read_start(path, 2 * max_journal))) {
      if (is_within(record.folder, top)) records.push_back(std::move(record));
    }
  }
  return records;
}

}  // namespace bridle
