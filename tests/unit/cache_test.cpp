#include "cache/conditions.h"
#include "cache/preprocessed.h"
#include "cache/stage_key.h"
#include "observe/rules.h"
#include "snapshot/shared_text.h"
#include "support.h"
#include "system/packing.h"

namespace bridle::test {
namespace {

TEST_CASE("a record with any byte changed or cut off is refused") {
  const Words fields{"", "two\n3 lines", std::string(3, '\0')};
  const std::string record = pack_words(fields);
  CHECK(if_possible(unpack_words(record)) == fields);
  for (size_t place = 0; place < record.size(); ++place) {
    std::string changed = record;
    changed[place] ^= 1;
    CHECK_FALSE(if_possible(unpack_words(changed)));
    CHECK_FALSE(if_possible(unpack_words(record.substr(0, place))));
  }
}

/// cicc, as nvcc lists it. Each member is something that two compiles can differ in.
struct FrontEnd {
  std::string scratch = "/tmp/one";
  std::string stem = "k";
  std::string source = "/home/a/k.cu";
  std::string flag = "-O3";
  std::string text = "# 1 \"/home/a/k.cu\"\nint a;\n";
  std::string module_id = "_1_k";

  StageKey key(bool has_late_input = true) const {
    Graph graph;
    graph.scratch = scratch;
    const std::string start = scratch + "/" + stem;
    const Step step{.kind = Step::Kind::stage,
                    .command = {"cicc", flag, "--orig_src_path_name", source, "--module_id_file_name",
                                start + ".module_id", start + ".ii", "-o", start + ".ptx"},
                    .stage = StageRules::get().named("cicc"),
                    .inputs = {start + ".ii", start + ".module_id"},
                    .outputs = {start + ".ptx"},
                    .late_input = start + ".module_id"};
    return key_of_step(graph, step, Environment(), has_late_input, [&](const std::string& path) {
      return digests_of(path.ends_with(".ii") ? text : module_id, is_preprocessed_text(path));
    });
  }
};

TEST_CASE("a key follows the flags and the code") {
  CHECK(FrontEnd{.flag = "-O2"}.key().hash != FrontEnd{}.key().hash);
  CHECK(FrontEnd{.text = "# 1 \"/home/a/k.cu\"\nint b;\n"}.key().hash != FrontEnd{}.key().hash);
  CHECK(FrontEnd{.text = "# 2 \"/home/a/k.cu\"\nint a;\n"}.key().hash != FrontEnd{}.key().hash);
}

TEST_CASE("a key leaves names and places to its parameters") {
  const StageKey key = FrontEnd{}.key();
  CHECK(FrontEnd{.scratch = "/var/tmp/two"}.key().parameters == key.parameters);
  for (const FrontEnd& other :
       {FrontEnd{.stem = "other"}, FrontEnd{.source = "/home/b/k.cu"}, FrontEnd{.module_id = "_2_k"},
        FrontEnd{.text = "# 1 \"/home/b/k.cu\"\nint a;\n"}}) {
    CHECK(other.key().hash == key.hash);
    CHECK(other.key().parameters != key.parameters);
  }
  CHECK(FrontEnd{}.key(false).hash == key.hash);
  CHECK_FALSE(FrontEnd{}.key(false).parameters.contains(late_parameter));
}

TEST_CASE("a command is known to build for the processor that it runs on") {
  const auto is_native = [](const Words& command) {
    return ObserveRules::get().builds_for_own_processor(command);
  };
  CHECK(is_native({"g++", "-march=native"}));
  CHECK(is_native({"nvcc", "-Xcompiler", "-O2,-mcpu=native+sve"}));
  CHECK(is_native({"/opt/bin/nvc++", "-O2"}));
  CHECK(is_native({"nvcc", "-ccbin=nvc++"}));
  CHECK(is_native({"nvc++", "-tp", "host"}));
  CHECK(!is_native({"nvc++", "-tp=zen3"}));
  CHECK(!is_native({"g++", "-march=x86-64-v3", "-DMODE=native", "native.cpp"}));
}

TEST_CASE("a path in the code is no line marker") {
  const auto portable = [](const char* folder) {
    return digests_of(format("const char* s = \"{0}/k.cu\";\n", folder), true).portable;
  };
  CHECK(portable("/home/a") != portable("/home/b"));
}

TEST_CASE("an entry comes back as it was written, and never when it is damaged") {
  const std::string frame = compress("object");
  const std::string text =
      write_entry({.inputs = "inputs",
                   .conditions = {{"role", "value"}},
                   .errors = "warning",
                   .cpu_seconds = 1.5,
                   .files = {{.place = "output 0", .is_executable = true, .frame = frame}}});
  CHECK(write_entry(must(read_entry(text))) == text);
  CHECK(must(decompress(must(read_entry(text)).files.at(0).frame)) == "object");
  for (size_t place = 0; place < text.size(); ++place) {
    std::string changed = text;
    changed[place] ^= 4;
    CHECK_FALSE(if_possible(read_entry(changed)));
  }
}

TEST_CASE("a record stops holding when a header changes, or another comes to shadow it") {
  const Sandbox box;
  const SharedTable digests(box.root + "/digests", mebibyte);
  const std::string header = box.write("second/a.h", "one");
  const std::string packed =
      pack_observations(must(Inspector(box.environment, &digests)
                                 .seal({{Observation::Kind::path_kind, "first/a.h", "-"},
                                        {Observation::Kind::contents, "second/a.h", file_stamp(header)}})));
  const auto change = [&] { return Inspector(box.environment, &digests).first_change(packed); };
  box.write("second/a.h", "one");
  CHECK(change().empty());
  box.write("second/a.h", "two");
  CHECK(change() == "second/a.h");
  box.write("first/a.h", "one");
  CHECK(change() == "first/a.h");
}

TEST_CASE("texts that reach the same headers by other ways share their stops, and keep their code") {
  std::string header;
  for (int line = 0; line < 20'000; ++line) header += format("int name_{0};\n", line);
  const std::string one = "# 1 \"one.cu\"\n# 1 \"between.h\" 1\n\n# 1 \"a.h\" 1\n" + header + "int one;\n";
  const std::string two = "# 1 \"two.cu\"\n# 1 \"a.h\" 1\n" + header + "int two;\n";
  const SharedText first = SharedText::of_preprocessed(one, "source", "seed");
  const SharedText second = SharedText::of_preprocessed(two, "source", "seed");
  REQUIRE(first.stops().size() > 3);
  CHECK(first.stops().back().digest == second.stops().back().digest);
  CHECK(first.stops().back().digest !=
        SharedText::of_preprocessed(two, "source", "other seed").stops().back().digest);
  CHECK(StringRef(first.through(first.stops()[2])).ends_with(header + "int one;\n"));
}

}  // namespace
}  // namespace bridle::test
