#include "remote/wire.h"

#include <sys/stat.h>

namespace bridle {
namespace {

constexpr StringRef marker = "bridle-remote-1 ";

/// Hands out words in order, and empty ones past the end.
class WordReader {
 public:
  explicit WordReader(ArrayRef<std::string> words) : rest_(words) {}

  std::string text() { return rest_.empty() ? "" : std::exchange(rest_, rest_.drop_front()).front(); }
  std::int64_t number() { return std::strtoll(text().c_str(), nullptr, 10); }
  size_t count() { return std::min<size_t>(number(), rest_.size()); }
  Words list() {
    Words words(count());
    for (std::string& word : words) word = text();
    return words;
  }

 private:
  ArrayRef<std::string> rest_;
};

void add_number(Words& words, auto number) {
  words.push_back(std::to_string(static_cast<std::int64_t>(number)));
}

void add_list(Words& words, const Words& list) {
  add_number(words, list.size());
  append(words, list);
}

}  // namespace

std::string sight_of(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return "";
  // A folder's times change all through a build, and another node learns of that late.
  return S_ISDIR(status.st_mode) ? format("folder {0}", status.st_ino)
                                 : format("{0} {1}", status.st_size, status.st_mtim.tv_sec);
}

std::string write_message(const Message& message) {
  std::string line = marker.str() + message.kind;
  for (const std::string& word : message.words) line += " " + llvm::toHex(word);
  return line + "\n";
}

std::vector<Message> take_messages(std::string& text) {
  const size_t whole = text.rfind('\n') + 1;
  std::vector<Message> messages;
  for (StringRef line : llvm::split(StringRef(text).take_front(whole), '\n')) {
    if (!line.contains(marker)) continue;
    llvm::SmallVector<StringRef> parts;
    line.split(marker).second.split(parts, ' ');
    Message message{parts.front().str(), Words(parts.size() - 1)};
    const auto decodes = [&](auto pair) { return llvm::tryGetFromHex(std::get<0>(pair), std::get<1>(pair)); };
    if (llvm::all_of(llvm::zip(llvm::drop_begin(parts), message.words), decodes))
      messages.push_back(std::move(message));
  }
  text.erase(0, whole);
  return messages;
}

Words words_of_order(const Order& order) {
  const Plan& plan = order.plan;
  Words words{order.folder, order.object_folder, plan.scratch};
  add_number(words, order.time_limit.value_or(0) * 1000);
  for (const bool flag : {plan.larger_stack, plan.is_cached}) add_number(words, flag);
  add_list(words, plan.outputs);
  add_number(words, plan.steps.size());
  for (const Words& step : plan.steps) add_list(words, step);
  add_number(words, plan.files.size());
  for (const ScratchFile& file : plan.files)
    append(words, {file.path, file.contents, file.is_link ? "1" : "0"});
  add_number(words, plan.environment.size());
  for (const auto& [name, value] : plan.environment)
    append(words, {name, value ? "1" : "0", value.value_or("")});
  add_number(words, order.sights.size());
  for (const auto& [path, sight] : order.sights) append(words, {path, sight});
  return words;
}

Order order_from(const Words& words) {
  WordReader in(words);
  Order order;
  Plan& plan = order.plan;
  for (std::string* text : {&order.folder, &order.object_folder, &plan.scratch}) *text = in.text();
  if (const std::int64_t limit = in.number(); limit > 0) order.time_limit = static_cast<double>(limit) / 1000;
  for (bool* flag : {&plan.larger_stack, &plan.is_cached}) *flag = in.number() != 0;
  plan.outputs = in.list();
  plan.steps.resize(in.count());
  for (Words& step : plan.steps) step = in.list();
  plan.files.resize(in.count());
  for (ScratchFile& file : plan.files) file = {in.text(), in.text(), in.number() != 0};
  for (size_t left = in.count(); left > 0; --left) {
    const std::string name = in.text();
    const bool is_set = in.number() != 0;
    const std::string value = in.text();
    plan.environment[name] = is_set ? std::optional(value) : std::nullopt;
  }
  order.sights.resize(in.count());
  for (auto& sight : order.sights) sight = {in.text(), in.text()};
  return order;
}

Words words_of_outcome(const Outcome& outcome) {
  Words words{outcome.output, outcome.errors, outcome.stage};
  for (const bool flag : {outcome.hung, outcome.disk_full}) add_number(words, flag);
  for (const Bytes amount : {outcome.peak, outcome.peak_address_space}) add_number(words, amount);
  add_number(words, outcome.status);
  add_number(words, outcome.seconds * 1000);
  return words;
}

Outcome outcome_from(const Words& words) {
  WordReader in(words);
  Outcome outcome;
  for (std::string* text : {&outcome.output, &outcome.errors, &outcome.stage}) *text = in.text();
  for (bool* flag : {&outcome.hung, &outcome.disk_full}) *flag = in.number() != 0;
  for (Bytes* amount : {&outcome.peak, &outcome.peak_address_space}) *amount = in.number();
  outcome.status = static_cast<int>(in.number());
  outcome.seconds = static_cast<double>(in.number()) / 1000;
  return outcome;
}

}  // namespace bridle
