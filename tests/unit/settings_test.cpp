#include <sys/stat.h>

#include "support.h"

namespace bridle::test {
namespace {

TEST_CASE("each layer of settings beats those before it") {
  Sandbox box;
  const auto arch = [&](const Words& flags = {}) {
    return must(load_settings(box.environment, {"project/src/m.cpp"}, flags)).arch;
  };
  box.write("home/.config/bridle/bridle.toml", "arch = 'sm_70'");
  CHECK(arch() == Words{"sm_70"});
  box.write("project/bridle.toml", "arch = ['sm_75', 'sm_80']");
  CHECK(arch() == Words{"sm_75", "sm_80"});
  box.set("BRIDLE_CONFIG", box.write("more.toml", "arch = 'sm_86'"));
  CHECK(arch() == Words{"sm_86"});
  box.set("BRIDLE_ARCH", "sm_89,gfx90a:xnack+");
  CHECK(arch() == Words{"sm_89", "gfx90a:xnack+"});
  CHECK(arch({"--bridle-arch=sm_90"}) == Words{"sm_90"});
}

TEST_CASE("a file that searching found counts only if not everyone can write it") {
  const Sandbox box;
  ::chmod(box.write("bridle.toml", "arch = 'sm_70'").c_str(), 0666);
  const Settings settings = must(load_settings(box.environment));
  CHECK(settings.arch.empty());
  CHECK(has(settings.warnings.at(0), "anyone can write it"));
}

TEST_CASE("a file with CRLF, a byte order mark and accents reads like a clean one") {
  const Sandbox box;
  box.write("bridle.toml", "\xEF\xBB\xBF[[quirk]] \r\nid = \"caf\xc3\xa9\"\r\nadd = [ \"-DA\" ]\r\n");
  const Quirk quirk = must(load_settings(box.environment)).quirks.at(0);
  CHECK(quirk.id == "caf\xc3\xa9");
  CHECK(quirk.actions.add == Words{"-DA"});
}

TEST_CASE("a broken setting names its file, its line and its cause") {
  const Sandbox box;
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"\nmemory_limt = '1G'", ":2: unknown key 'memory_limt'; did you mean 'memory_limit'?"},
      {"memory_limit = 'lots'", ":1: memory_limit: 'lots' is not an amount"},
      {"recover = 'debug'", "is not one of off, retry"},
      {"arch = 'volta'", "not an architecture"},
      {"format = 2", "reads format 1, not 2"},
      {"arch = ", ":1: "},
      {"[[quirk]]\nadd = ['-g']", "'id' is missing"},
      {"[[quirk]]\nid = 'a'", "has no action"},
      {"[[quirk]]\nid = 'a'\nremoev = ['-g']", ":3: unknown key 'remoev'; did you mean 'remove'?"},
      {"[[quirk]]\nid = 'a'\nadd = [1]", "must be a string"},
      {"[[quirk]]\nid = 'a'\nadd = ['-g']\nwhen = { version = 'new' }", ":4: 'new' is not a version range"},
      {"[[quirk]]\nid = 'a'\nadd = ['-g']\nwhen = { compiler = 'nvc' }", "did you mean 'nvcc'?"},
      {"[[quirk]]\nid = 'a'\nadd = ['-g']\n[[quirk]]\nid = 'a'\nadd = ['-g']", "is used twice"},
      {"a = " + std::string(5000, '[') + std::string(5000, ']'), "nested"},
      {llvm::join(Words(50000, "a"), ".") + " = 1", "dotted parts"},
      {std::string(2 * mebibyte, '\n'), "larger than the limit of 1 MiB"}};
  for (const auto& [text, cause] : mistakes) {
    box.write("bridle.toml", text);
    const std::string message = problem_of(load_settings(box.environment));
    CHECK_MESSAGE((has(message, "bridle.toml") && has(message, cause)), message);
  }
}

TEST_CASE("amounts of memory") {
  CHECK(must(parse_memory_limit("1000M")).bytes == 1000 * mebibyte);
  CHECK(must(parse_memory_limit("1.5 GiB")).bytes == 1536 * mebibyte);
  CHECK(must(parse_memory_limit("75%")).share == 0.75);
  for (const char* text : {"1000", "0M", "-1G", "101%", "G", "1e99T"}) {
    CHECK(has(problem_of(parse_memory_limit(text)), "not an amount"));
  }
}

}  // namespace
}  // namespace bridle::test
