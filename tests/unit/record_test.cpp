#include "observe/record.h"

#include "preload/protocol.h"
#include "support.h"

namespace bridle::test {
namespace {

using Kind = Observation::Kind;

struct ObservedEvent {
  RecordEvent event;
  std::string subject;
  std::string value;
};

Record record_of(const std::vector<ObservedEvent>& events, const Words& command = {"/bin/true"}) {
  Observations packed;
  for (const ObservedEvent& each : events)
    packed.push_back({static_cast<Kind>(each.event), each.subject, each.value});
  return parse_record(pack_observations(packed), "/scratch", command, Environment());
}

bool asks(const Record& record, Kind kind, StringRef subject) {
  return llvm::any_of(record.inputs, [&](const Observation& input) {
    return input.kind == kind && input.subject == subject;
  });
}

TEST_CASE("what a stage has written itself, or finds in its scratch folder, is no input") {
  const Record record = record_of({{event_write, "/absent/own.s"},
                                   {event_read, "/absent/own.s"},
                                   {event_read, "/scratch/a.ii"},
                                   {event_read, "/absent/a.h"}});
  CHECK(!asks(record, Kind::contents, "/absent/own.s"));
  CHECK(asks(record, Kind::contents, "/absent/a.h"));
  CHECK(record.scratch_reads == Words{"/scratch/a.ii"});
}

TEST_CASE("a size and a time count for a file that was not read, or with line information") {
  const std::vector<ObservedEvent> events{{event_status, "/absent/a.cu", "1 2.3"},
                                          {event_status, "/absent/b.cu", "1 2.3"},
                                          {event_read, "/absent/b.cu"}};
  CHECK(asks(record_of(events), Kind::size_and_time, "/absent/a.cu"));
  CHECK(!asks(record_of(events), Kind::size_and_time, "/absent/b.cu"));
  CHECK(
      asks(record_of(events, {"/kit/bin/cicc", "-generate-line-info"}), Kind::size_and_time, "/absent/b.cu"));
}

TEST_CASE("a file that a stage removes is kept apart from its temporary files") {
  const Record record = record_of(
      {{event_remove, "/absent/a.gcda"}, {event_write, "/absent/a.tmp"}, {event_remove, "/absent/a.tmp"}});
  CHECK(record.removed == Words{"/absent/a.gcda"});
  CHECK(record.written.empty());
}

TEST_CASE("the processor counts where any program of the stage was told to use its own") {
  CHECK(asks(record_of({{event_argument, "'-march=native'"}}), Kind::processor, ""));
  CHECK(!asks(record_of({{event_argument, "native.cpp"}}), Kind::processor, ""));
}

TEST_CASE("a record that is cut short has a gap") {
  CHECK(!parse_record(StringRef("R/a.h\0sta", 9), "/scratch", {"/bin/true"}, Environment()).gap.empty());
}

}  // namespace
}  // namespace bridle::test
