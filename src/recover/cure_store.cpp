#include "recover/cure_store.h"

#include <fcntl.h>
#include <llvm/Support/xxhash.h>

#include "system/byte_lock.h"
#include "system/files.h"
#include "system/process.h"

namespace bridle {
namespace {

constexpr size_t max_records = 2000;

std::string write_cure_record(const CureRecord& record) {
  std::string text = format("format = 1\nsource = {0}\ncompiler = {1}\nversion = {2}\nfailure = {3}\n",
                            toml_quote(record.source), toml_quote(record.compiler),
                            toml_quote(record.version), toml_quote(record.failure));
  for (const CureStep& step : record.cure.steps) {
    if (!step.edits() || !step.standing_remedy.empty()) continue;
    text += format("\n[[step]]\nlevel = \"{0}\"\nsummary = {1}\ncost = {2}\n{3}",
                   level_names()[static_cast<size_t>(step.level)], toml_quote(step.summary),
                   toml_quote(step.cost.text), write_actions(step.actions));
  }
  return text;
}

std::optional<CureRecord> read_cure_record(const std::string& path) {
  CureRecord record;
  Error problem = read_toml(read_start(path), path, [&](TableReader& file) {
    const TomlNode* version = file.find("format");
    if (version == nullptr || version->text != "1") file.complain("format", "another format");
    record = {file.text("source"), file.text("compiler"), file.text("version"), file.text("failure"), {}};
    file.each_table("step", [&](TableReader& step) {
      record.cure.steps.push_back({read_actions(step), step.choice<Level>("level", level_names()),
                                   step.text("summary"), Cost::of(step.text("cost"))});
    });
  });
  if (!succeeds(std::move(problem)) || record.cure.steps.empty()) return std::nullopt;
  return record;
}

}  // namespace

std::optional<CureRecord> CureStore::find(StringRef failure_key) const {
  return read_cure_record(format("{0}/cures/{1}.toml", folder_, short_hash(failure_key)));
}

void CureStore::remember(StringRef failure_key, const CureRecord& record) const {
  const auto is_kept = [](const CureStep& step) { return step.edits() && step.standing_remedy.empty(); };
  if (llvm::none_of(record.cure.steps, is_kept)) return;
  const auto store = [&](const std::string& folder, const std::string& name) {
    drop_error(replace_file(format("{0}/{1}.toml", folder, short_hash(name)), write_cure_record(record)));
    keep_newest(folder, max_records);
  };
  if (record.cure.level() > Level::retry) store(folder_ + "/cures", failure_key.str());
  if (!record.source.empty()) store(folder_ + "/cured", record.source + failure_key.str());
}

std::vector<CureRecord> CureStore::for_all_sources() const {
  std::vector<CureRecord> records;
  for (const std::string& path : find_paths(escape_glob(folder_) + "/cured/*.toml")) {
    if (auto record = read_cure_record(path)) records.push_back(std::move(*record));
  }
  llvm::stable_sort(records,
                    [](const CureRecord& one, const CureRecord& other) { return one.source < other.source; });
  return records;
}

Descriptor CureStore::wait_for_search(StringRef failure_key, Signals& signals) const {
  if (!node_folder_) return {};
  return take_turn(*node_folder_ + "/searches", failure_key, [&] { return signals.pause(Milliseconds(50)); });
}

}  // namespace bridle
