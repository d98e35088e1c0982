#include "support.h"
#include "system/process.h"

namespace bridle::test {
namespace {

TEST_CASE("the table has every option of nvcc --help, with its shape and both its names") {
  const auto ask_nvcc = [](StringRef option) {
    return must(ask({need("nvcc"), option.str()}, Environment::of_this_process()));
  };
  const std::string help = ask_nvcc("--help").output;
  const auto table = must(OptionTable::load({"gcc", "nvcc"}));
  size_t count = 0;
  for (const StringRef line : llvm::split(help, '\n')) {
    if (!line.starts_with("--")) continue;
    CAPTURE(line.str());
    const auto [long_name, rest] = llvm::getToken(line);
    const OptionTable::Match match = table->match(long_name);
    REQUIRE(match.spelling_length == long_name.size());
    // The help leaves some values out, so nvcc is asked.
    const bool takes_value =
        rest.find_first_of("<{") != StringRef::npos || has(ask_nvcc(long_name).errors, "argument expected");
    CHECK((match.option->shape != Shape::flag) == takes_value);
    const StringRef short_name = rest.rsplit("(").second.split(')').first;
    if (!short_name.empty()) CHECK(table->match(short_name).option->id == match.option->id);
    ++count;
  }
  CHECK(count > 100);
}

// The macros hold string literals, which the program prints.
TEST_CASE("random text reaches the program byte for byte, through nvcc and its shell") {
  need("nvcc");
  const Sandbox box;
  Dice dice(5);
  Words line{"bridle-nvcc", "-c", "m.cpp"};
  std::string source = "#include <cstring>\n__global__ void k() {}\n";
  for (int number = 0; number < 120; ++number) {
    std::string text = dice.text("ab ,\\\"'$`#*~;=(){}&|<>!", 10);
    // "\," stands for a comma, as it does for nvcc.
    while (has(text, "\\,")) text.erase(text.find("\\,"), 1);
    const std::string literal = "\"" + escape_each(text, "\\\"") + "\"";
    const std::string macro = format("-DM{0}={1}", number, literal);
    append(line, number % 2 == 0 ? Words{macro} : Words{"-Xcompiler", join_nvcc_list({macro})});
    source += format("static_assert(same(M{0}, {1}), \"{0}\");\n", number, literal);
  }
  box.write("m.cpp",
            "constexpr bool same(const char* a, const char* b) {\n"
            "  return *a == *b && (*a == 0 || same(a + 1, b + 1));\n}\n" +
                source);
  const Answer answer = must(ask(box.step(join_shell_words(line)), box.environment));
  CHECK_MESSAGE(answer.succeeded, answer.errors);
}

}  // namespace
}  // namespace bridle::test
