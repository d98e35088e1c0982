#include "remote/wire.h"
#include "support.h"

namespace bridle::test {
namespace {

std::string any_bytes(Dice& dice) { return dice.text(StringRef("ab \n\"\\{[\0\xff", 10), 40); }

TEST_CASE("a request comes through with any bytes in it") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    Dice dice(seed);
    WorkRequest request{.folder = any_bytes(dice),
                        .options = {.time_limit = 1.5},
                        .programs = {{Observation::Kind::contents, any_bytes(dice), "digest"}}};
    request.graph.steps.push_back(
        {.command = {any_bytes(dice), any_bytes(dice)}, .stage = StageRules::get().named("cicc")});
    request.graph.files.push_back({any_bytes(dice), any_bytes(dice), false});
    request.graph.environment = {{"SET", any_bytes(dice)}, {"UNSET", std::nullopt}};
    const WorkRequest read = must(read_request(write_request(request)));
    REQUIRE(write_request(read) == write_request(request));
    CHECK(read.graph.steps.front().command == request.graph.steps.front().command);
    CHECK(read.graph.environment == request.graph.environment);
    CHECK(read.options.time_limit == 1.5);
  }
}

TEST_CASE("a request of another version is told from a damaged one") {
  CHECK(has(problem_of(read_request("\nbridle-remote-2 {}\n")), "another version"));
  std::string text = write_request({});
  text[text.size() - 3] ^= 1;
  CHECK(has(problem_of(read_request(text)), "damaged"));
}

TEST_CASE("replies are found among a site's lines, however the text arrives") {
  StepReport report{
      3, {.errors = Spool("\x1b[31mred\n"), .status = 2}, {{"a.o", "\nbridle-remote-4 5\n", false}}};
  const std::string text = "Welcome" + write_reply({Reply::Kind::started, "one"}) + "quota: 91%\n" +
                           write_reply({Reply::Kind::done, "", 0, {report}});
  for (unsigned seed = 0; seed < 50; ++seed) {
    Dice dice(seed);
    std::vector<Reply> replies;
    std::string heard;
    for (StringRef rest = text; !rest.empty();) {
      const StringRef piece = rest.take_front(1 + dice.below(60));
      rest = rest.drop_front(piece.size());
      for (Reply& reply : take_replies(heard += piece)) replies.push_back(std::move(reply));
    }
    REQUIRE(replies.size() == 2);
    CHECK(replies[0].text == "one");
    CHECK(replies[1].reports.at(0).result.errors.text() == "\x1b[31mred\n");
    CHECK(replies[1].reports.at(0).files.at(0).contents == report.files[0].contents);
  }
}

TEST_CASE("text travels compressed") {
  const std::string contents(1'000'000, 'x');
  std::string text = write_reply({Reply::Kind::done, "", 0, {{0, {}, {{"a.ii", contents, false}}}}});
  CHECK(text.size() < 2000);
  CHECK(take_replies(text).at(0).reports.at(0).files.at(0).contents == contents);
}

TEST_CASE("a damaged file never arrives") {
  std::string text = write_reply({Reply::Kind::done, "", 0, {{0, {}, {{"a.o", "object code", false}}}}});
  text[text.find("object code")] = 'O';
  CHECK(take_replies(text).empty());
}

}  // namespace

}  // namespace bridle::test
