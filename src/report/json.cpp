#include <llvm/Support/JSON.h>

#include "report/forms.h"
#include "system/files.h"

namespace bridle {
namespace {

namespace json = llvm::json;

json::Value job_as_json(const JobTotals& job) {
  const JobRecord& record = *job.record;
  json::Value recovery = nullptr;
  if (!record.failure.empty()) {
    recovery = json::Object{
        {"failure", record.failure},
        {"cure", record.cure},
        {"cost", record.cost},
        {"trials", record.attempts.size() - std::min(record.first_trial, record.attempts.size())},
        {"seconds", job.recovering}};
  }
  return json::Object{{"name", record.name},
                      {"status", record.status},
                      {"seconds", job.ran},
                      {"waited_seconds", job.waited},
                      {"given_up_seconds", job.given_up},
                      {"peak_bytes", job.peak},
                      {"skipped_nvcc", record.skipped_nvcc},
                      {"node", job.node},
                      {"quirks", record.quirks},
                      {"recovery", std::move(recovery)}};
}

}  // namespace

std::string report_as_json(const BuildSummary& build) {
  json::Object quirks;
  for (const auto& [id, jobs] : build.quirks) quirks[id] = jobs;
  const json::Value report = json::Object{{"format", 1},
                                          {"folder", build.folder},
                                          {"started_unix_ms", build.start},
                                          {"seconds", build.seconds()},
                                          {"waited_seconds", build.total(&JobTotals::waited)},
                                          {"budget_bytes", build.budget},
                                          {"peak_bytes", build.peak()},
                                          {"quirks", std::move(quirks)},
                                          {"jobs", json::Array(llvm::map_range(build.jobs, job_as_json))}};
  return format("{0:2}\n", report);
}

std::string report_as_trace(const BuildSummary& build) {
  const auto microseconds = [&](std::int64_t time) { return (time - build.start) * 1000; };
  json::Array events;
  for (const Bar& bar : timeline_of(build)) {
    const Attempt& attempt = *bar.attempt;
    events.emplace_back(json::Object{{"ph", "X"},
                                     {"name", name_of(bar.record->name)},
                                     {"cat", bar.kind},
                                     {"pid", 1},
                                     {"tid", bar.row + 1},
                                     {"ts", microseconds(attempt.started)},
                                     {"dur", (attempt.ended - attempt.started) * 1000},
                                     {"args", json::Object{{"source", bar.record->name},
                                                           {"peak_mib", attempt.peak / mebibyte},
                                                           {"waited_ms", attempt.started - attempt.queued},
                                                           {"node", attempt.node}}}});
  }
  for (const auto& [time, used] : build.memory) {
    events.emplace_back(
        json::Object{{"ph", "C"},
                     {"name", "memory (MiB)"},
                     {"pid", 1},
                     {"ts", microseconds(time)},
                     {"args", json::Object{{"used", used}, {"budget", build.budget / mebibyte}}}});
  }
  return format("{0}\n", json::Value(json::Object{{"traceEvents", std::move(events)}}));
}

}  // namespace bridle
